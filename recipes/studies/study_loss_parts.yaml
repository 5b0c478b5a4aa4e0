# The CBPUDA paper's third study: the full loss against its parts, Gamma and Phi.
#   keras-cbp sweep study_loss_parts    on a CPU, add --set backbone.frozen=true
extends: study_temperature
sweep:
  method.loss: [full, gamma, phi]
  train.seed: [0, 1, 2]
