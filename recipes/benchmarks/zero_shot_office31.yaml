# Zero-shot learning on Office-31's Amazon photos: 24 classes seen and 7 not, drawn by the seed.
#   keras-cbp sweep zero_shot_office31
extends: zero_shot
source: data/office31/amazon
attributes: data/office31_class_embeddings.csv
unseen: 7
data_help: >-
  Get Office-31 from https://faculty.cc.gatech.edu/~judy/domainadapt/ and unpack it in
  data/office31/. The CSV file has a row per class: its name, then the name's embedding by
  sentence-transformers/all-MiniLM-L6-v2.
sweep:
  variant:
    Min-Max: {}
    Min: {method.confusion: false}
    f-CLSWGAN: {method.name: f_clswgan}
    SAE: {method.name: sae, train.steps: 1}
  train.seed: [0, 1, 2, 3, 4]
