# The min-max paper's four variants with its network, batch and moments, at a size for a CPU.
#   keras-cbp sweep study_minmax
extends: table_digits
source: data/digits/usps.npz
target: data/digits/mnist.npz
backbone: {name: minmax_cnn, image_size: 16, filters: 32}
method:
  name: minmax
  weight: 1e-2
  width: 0
  on_maps: true
  accumulation: 0.5
  ridge: 1e-3
  annealing: 0
augment: {jitter: 0}
train: {steps: 500, batch_size: 256}
sweep:
  variant:
    no alignment: {method: {weight: 0, confusion: false}}
    Min: {method.confusion: false}
    Min-Max: {}
    Min-Max+: {method.entropy_weight: 0.1}
  data:
    USPS-MNIST: {source: data/digits/usps.npz, target: data/digits/mnist.npz}
    MNIST-MNIST-M: {source: data/digits/mnist.npz, target: data/digits/mnist_m.npz}
  train.seed: [0, 1, 2]
