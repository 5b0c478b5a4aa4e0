# The threshold of gradient scaling, from where it never acts to where it always does.
#   keras-cbp sweep study_epsilon    on a CPU, add --set backbone.frozen=true
extends: study_temperature
sweep:
  method.temperature: [0.1, 0.25]
  method.epsilon: [0.1, 1.0, 2.0, 4.0]
  train.seed: [0, 1, 2]
