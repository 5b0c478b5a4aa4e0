# The CBPUDA paper's second study: the taus with t-SNE, on Office-Home A-C.
#   keras-cbp sweep study_embeddings
extends: office_home_resnet50
outputs: {model: false, report: false}
sweep:
  method.temperature: [0.25, 0.5, 0.75, 1.0]
