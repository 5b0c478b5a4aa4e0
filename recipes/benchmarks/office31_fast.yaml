# Office-31 with ResNet-50's last two stages tuned on smaller crops, for a GPU. Not measured.
#   keras-cbp sweep office31_fast
extends: office31_resnet50_mcc
backbone: {frozen_stages: 2, image_size: 192}
