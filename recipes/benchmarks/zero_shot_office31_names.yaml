# The same draws of Amazon's classes, with SigLIP 2's features and its embeddings of their names.
#   keras-cbp sweep zero_shot_office31_names
extends: zero_shot_office31
attributes: null
backbone: {name: google/siglip2-base-patch16-224}
sweep:
  variant:
    Min-Max: {}
    Min: {method.confusion: false}
    f-CLSWGAN: {method.name: f_clswgan}
    SAE: {method.name: sae, train.steps: 1}
    SigLIP alone: {method.name: nearest, train.steps: 1}
  train.seed: [0, 1, 2, 3, 4]
