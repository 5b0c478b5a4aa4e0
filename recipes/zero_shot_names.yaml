# Your own class folders, plus the names of classes that have no images.
#   keras-cbp fit zero_shot_names --source photos/ --set 'new_classes=[zebra, okapi]'
extends: zero_shot
backbone: {name: google/siglip2-base-patch16-224}
method: {name: nearest}
train: {steps: 1}
