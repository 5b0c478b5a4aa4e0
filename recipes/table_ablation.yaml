# What each term adds to the default recipe, on the four Office-31 tasks that are not saturated.
#   keras-cbp sweep table_ablation
extends: office31_resnet50
backbone: {name: facebook/dinov2-small, frozen: true}
augment: {keep_aspect: true}
method: {weight: 0.1, head_weight: 0.03, logit_temperature: 0.05}
train: {steps: 1000, balanced: true}
outputs: {model: false, report: false}
sweep:
  variant:
    heads alone: {method: {weight: 0, head_weight: 0}}
    CD: {}
    MCC: {method: {weight: 0, head_weight: 0, mcc_weight: 1}}
    MCC and CD: {method: {mcc_weight: 1}}
    vote: {method: {weight: 0, head_weight: 0, vote_weight: 1}}
    vote and CD: {method: {vote_weight: 1}}
    vote and MCC: {method: {weight: 0, head_weight: 0, mcc_weight: 1, vote_weight: 1}}
    default: {method: {mcc_weight: 1, vote_weight: 1}}
  data:
    A-W: {source: data/office31/amazon, target: data/office31/webcam}
    A-D: {source: data/office31/amazon, target: data/office31/dslr}
    W-A: {source: data/office31/webcam, target: data/office31/amazon}
    D-A: {source: data/office31/dslr, target: data/office31/amazon}
  train.seed: [0, 1, 2]
