# Tomato leaves, PlantVillage to Taiwan, for a GPU. Not measured.
#   keras-cbp fit plant_tomato
extends: office31_resnet50
source: data/plantvillage
target: data/taiwan_tomato
classes:
  Tomato___Bacterial_spot: bacterial spot
  Tomato___healthy: healthy
  Tomato___Late_blight: late blight
  Tomato___Leaf_Mold: mold
  Tomato___Septoria_leaf_spot: septoria spot
data_help: >-
  Get PlantVillage from https://github.com/spMohanty/PlantVillage-Dataset and put the class folders
  of raw/color in data/plantvillage/. Get the Taiwan leaves from
  https://data.mendeley.com/datasets/ngdgg79rzb and put them in data/taiwan_tomato/, in the folders
  bacterial spot, healthy, late blight, mold and septoria spot.
