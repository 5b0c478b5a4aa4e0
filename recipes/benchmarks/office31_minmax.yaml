# Office-31 by min-max alignment, with ResNet-50 in place of AlexNet, for a GPU. Not measured.
#   keras-cbp sweep office31_minmax
extends: office31_resnet50
method: {name: minmax, weight: 1e-3, width: 256, accumulation: 0.5, ridge: 1e-2, annealing: 0}
train: {batch_size: 256}
