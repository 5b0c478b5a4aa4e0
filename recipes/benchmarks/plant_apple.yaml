# Apple leaves, PlantVillage to Plant Pathology 2020, for a GPU. Not measured.
#   keras-cbp fit plant_apple
extends: office31_resnet50
source: data/plantvillage
target: data/plant_pathology/train.csv
classes: {Apple___healthy: healthy, Apple___Cedar_apple_rust: rust, Apple___Apple_scab: scab}
data_help: >-
  Get PlantVillage from https://github.com/spMohanty/PlantVillage-Dataset and put the class folders
  of raw/color in data/plantvillage/. Get https://www.kaggle.com/c/plant-pathology-2020-fgvc7 and
  put its train.csv and images/ in data/plant_pathology/.
