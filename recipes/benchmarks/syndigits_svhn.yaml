# SynDigits to SVHN, with the min-max paper's network, for a GPU. Not measured.
#   keras-cbp fit syndigits_svhn
extends: mnist_svhn
source: data/syndigits
target: tfds:svhn_cropped
data_help: >-
  Get SynDigits (SynNumbers) from its author, Yaroslav Ganin, and put the images in
  data/syndigits/0/ to data/syndigits/9/.
