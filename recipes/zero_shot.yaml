# Your own class folders, plus attributes for them and for classes that have no images.
#   keras-cbp fit zero_shot --source photos/ --set attributes=attributes.csv
task: zero_shot
backbone: {name: facebook/dinov2-small}
method: {name: minmax}
train: {steps: 600, batch_size: 128}
