# Min-Max with its defaults on the quickstart, against Min and source-only.
#   keras-cbp sweep study_minmax_defaults
extends: quickstart
method: {name: minmax}
outputs: {model: false, report: false}
sweep:
  method.confusion: [true, false]
  train.seed: [0, 1, 2]
