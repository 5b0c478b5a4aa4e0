task: adaptation
source: HERE/images.npz
target: HERE/images.npz
test: null
classes: null
target_shares: null
attributes: null
unseen: 0
data_help: ''
backbone:
  name: small_cnn
  frozen: false
  pretrained: true
  image_size: 16
  frozen_stages: 0
  tokens: class
  filters: 2
  precision: auto
method:
  name: cbp
  optimizer: sgd
  learning_rate: 0.005
  extractor_rate: 0.01
  momentum: 0.9
  weight_decay: 0.001
  annealing: 10.0
  averaging: 0.0
  weight: 0.1
  ramp: 3.0
  mcc_weight: 1.0
  mcc_temperature: 2.5
  im_weight: 0.0
  entropy_weight: 0.0
  vote_weight: 1.0
  vote_memory: 16
  target_shares: null
  terms_ramp: 0.0
  head_weight: 0.03
  temperature: 0.25
  logit_temperature: 0.05
  width: 4
  negatives: 16
  loss: full
  gradient_scaling: true
  epsilon: 0.1
  scale: 0.001
  simultaneous: false
augment:
  keep_aspect: false
  min_area: 1.0
  flip: false
  jitter: 0.0
  colour: 0.0
  invert: false
  keras_cv: {}
train:
  steps: 40
  batch_size: 8
  seed: 0
  balanced: true
  baseline: false
  distributed: false
outputs:
  model: true
  report: false
score:
  classifier: null
  count: 10000
