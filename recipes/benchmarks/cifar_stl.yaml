# CIFAR-10 to STL-10, with the min-max paper's network, for a GPU. Not measured.
#   keras-cbp fit cifar_stl
extends: stl_cifar
source: tfds:cifar10
target: tfds:stl10
