# STL-10 to CIFAR-10, with the min-max paper's network, for a GPU. Not measured.
#   keras-cbp fit stl_cifar
extends: mnist_svhn
source: tfds:stl10
target: tfds:cifar10
classes:
  airplane: airplane
  bird: bird
  cat: cat
  deer: deer
  dog: dog
  horse: horse
  ship: ship
  truck: truck
  automobile: car
backbone: {filters: 96}
method: {weight: 1e-4}
