# The default recipe with DINOv2-base and its patch tokens: features take three times as long.
#   keras-cbp fit accurate --source lab/ --target field/
extends: default
backbone: {name: facebook/dinov2-base, tokens: class_and_patches}
