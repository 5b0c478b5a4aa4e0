# CBPUDA with class confusion and the neighbour vote, on frozen DINOv2-small.
#   keras-cbp fit frozen_cbp --source lab/ --target field/
backbone: {name: facebook/dinov2-small}
method:
  name: cbp
  weight: 0.1
  head_weight: 0.03
  logit_temperature: 0.05
  mcc_weight: 1.0
  vote_weight: 1.0
train: {steps: 1000}
