# What each term adds to frozen_cbp, on the two Office-31 tasks that it was tuned on.
#   keras-cbp sweep table_ablation
extends: office31_frozen_cbp
method: {mcc_weight: 0, vote_weight: 0}
train: {baseline: false}
sweep:
  variant:
    heads alone: {method: {weight: 0, head_weight: 0}}
    CD: {}
    MCC: {method: {weight: 0, head_weight: 0, mcc_weight: 1}}
    MCC and CD: {method: {mcc_weight: 1}}
    vote: {method: {weight: 0, head_weight: 0, vote_weight: 1}}
    vote and CD: {method: {vote_weight: 1}}
    vote and MCC: {method: {weight: 0, head_weight: 0, mcc_weight: 1, vote_weight: 1}}
    all three: {method: {mcc_weight: 1, vote_weight: 1}}
  data:
    A-W: {source: data/office31/amazon, target: data/office31/webcam}
    D-A: {source: data/office31/dslr, target: data/office31/amazon}
  train.seed: [0, 1, 2]
