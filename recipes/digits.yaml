# The most accurate small CNN here, on two digit tasks.
#   keras-cbp sweep digits
extends: table_digits
backbone: {filters: 24}
method: {name: cbp, vote_weight: 1, mcc_weight: 1, vote_memory: 2048, learning_rate: 2e-2, extractor_rate: 3e-2}
augment: {jitter: 0.15, colour: 0.6, invert: true}
train: {steps: 3000}
sweep:
  data:
    USPS-MNIST: {source: data/digits/usps.npz, target: data/digits/mnist.npz}
    MNIST-MNIST-M: {source: data/digits/mnist.npz, target: data/digits/mnist_m.npz}
  train.seed: [0, 1, 2]
