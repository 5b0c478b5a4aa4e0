# MNIST to SVHN, with the min-max paper's network, for a GPU. Not measured.
#   keras-cbp fit mnist_svhn
# This is Min-Max. Min-Max+ is method.entropy_weight=0.1, and Min is method.confusion=false.
source: tfds:mnist
target: tfds:svhn_cropped
backbone: {name: minmax_cnn}
method:
  name: minmax
  weight: 1e-2
  width: 0
  on_maps: true
  accumulation: 0.5
  ridge: 1e-3
  annealing: 0
train: {steps: 5000, batch_size: 256, balanced: false}
