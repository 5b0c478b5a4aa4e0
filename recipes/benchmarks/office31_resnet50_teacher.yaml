# Office-31 with a fine-tuned ResNet-50 that a second model, frozen SigLIP 2, teaches. For a GPU.
#   keras-cbp sweep office31_default             the teachers, which use no target labels
#   keras-cbp sweep office31_resnet50_teacher
# The teacher picks each target image's positive prototype, and adds a cross-entropy.
extends: office31_resnet50
teacher: saved_models/office31_default-sweep/data=A-W
data_help: >-
  First make the teachers, with 'keras-cbp sweep office31_default'. That says where to get
  Office-31.
sweep:
  data:
    A-W:
      source: data/office31/amazon
      target: data/office31/webcam
      teacher: saved_models/office31_default-sweep/data=A-W
    A-D:
      source: data/office31/amazon
      target: data/office31/dslr
      teacher: saved_models/office31_default-sweep/data=A-D
    W-A:
      source: data/office31/webcam
      target: data/office31/amazon
      teacher: saved_models/office31_default-sweep/data=W-A
    W-D:
      source: data/office31/webcam
      target: data/office31/dslr
      teacher: saved_models/office31_default-sweep/data=W-D
    D-A:
      source: data/office31/dslr
      target: data/office31/amazon
      teacher: saved_models/office31_default-sweep/data=D-A
    D-W:
      source: data/office31/dslr
      target: data/office31/webcam
      teacher: saved_models/office31_default-sweep/data=D-W
