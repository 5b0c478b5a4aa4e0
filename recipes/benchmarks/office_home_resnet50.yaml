# Office-Home with a fine-tuned ResNet-50, for a GPU. Not measured.
#   keras-cbp fit office_home_resnet50      Art to Clipart
#   keras-cbp sweep office_home_resnet50    all twelve tasks
extends: office31_resnet50
source: data/office_home/Art
target: data/office_home/Clipart
data_help: >-
  Get Office-Home from https://www.hemanthdv.org/officeHomeDataset.html and unpack it so that
  data/office_home/ holds Art/, Clipart/, Product/ and Real World/.
train: {steps: 5000}
sweep:
  data:
    A-C: {source: data/office_home/Art, target: data/office_home/Clipart}
    A-P: {source: data/office_home/Art, target: data/office_home/Product}
    A-R: {source: data/office_home/Art, target: data/office_home/Real World}
    C-A: {source: data/office_home/Clipart, target: data/office_home/Art}
    C-P: {source: data/office_home/Clipart, target: data/office_home/Product}
    C-R: {source: data/office_home/Clipart, target: data/office_home/Real World}
    P-A: {source: data/office_home/Product, target: data/office_home/Art}
    P-C: {source: data/office_home/Product, target: data/office_home/Clipart}
    P-R: {source: data/office_home/Product, target: data/office_home/Real World}
    R-A: {source: data/office_home/Real World, target: data/office_home/Art}
    R-C: {source: data/office_home/Real World, target: data/office_home/Clipart}
    R-P: {source: data/office_home/Real World, target: data/office_home/Product}
