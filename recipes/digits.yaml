# CBPUDA with consistency on two digit tasks, from scratch: about five minutes a run on one core.
#   keras-cbp sweep digits
extends: table_digits
source: data/digits/usps.npz
target: data/digits/mnist.npz
backbone: {name: digit_cnn}
method:
  name: cbp
  weight: 1.0
  head_weight: 0.05
  consistency_weight: 1.0
  optimizer: adam
  learning_rate: 0.002
  extractor_rate: 0.002
  averaging: 0.998
augment: {jitter: 0.15, colour: 0.8, invert: channels, texture: 1.0}
train: {steps: 10000}
outputs: {model: true, report: true}
sweep:
  data:
    USPS-MNIST: {source: data/digits/usps.npz, target: data/digits/mnist.npz}
    MNIST-MNIST-M: {source: data/digits/mnist.npz, target: data/digits/mnist_m.npz}
  train.seed: [0, 1, 2]
