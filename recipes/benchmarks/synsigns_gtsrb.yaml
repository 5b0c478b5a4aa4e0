# SynSigns to GTSRB, with the min-max paper's network, for a GPU. Not measured.
#   keras-cbp fit synsigns_gtsrb
extends: mnist_svhn
source: data/synsigns
target: data/gtsrb/train
test: data/gtsrb/test
data_help: >-
  Get GTSRB from https://benchmark.ini.rub.de and SynSigns from its authors, Moiseev et al. Put the
  images in one folder per class number, in data/synsigns/, data/gtsrb/train/ and data/gtsrb/test/.
