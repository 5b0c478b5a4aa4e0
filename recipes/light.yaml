# The solver on frozen DINOv2-small: a download of 88 MB, faster, and less accurate.
#   keras-cbp fit light --source lab/ --target field/
extends: default
backbone: {name: facebook/dinov2-small}
