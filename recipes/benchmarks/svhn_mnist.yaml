# SVHN to MNIST, with the min-max paper's network, for a GPU. Not measured.
#   keras-cbp fit svhn_mnist
extends: mnist_svhn
source: tfds:svhn_cropped
target: tfds:mnist
