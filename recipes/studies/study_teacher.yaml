# What a teacher adds to a fine-tuned ResNet-50, at a size for a CPU.
#   keras-cbp sweep office31_default    the teachers
#   keras-cbp sweep study_teacher
extends: office31_resnet50_teacher
backbone: {image_size: 112}
train: {steps: 400, batch_size: 24}
outputs: {model: false, report: false}
sweep:
  data:
    A-W:
      source: data/office31/amazon
      target: data/office31/webcam
      teacher: saved_models/office31_default-sweep/data=A-W
    D-A:
      source: data/office31/dslr
      target: data/office31/amazon
      teacher: saved_models/office31_default-sweep/data=D-A
  variant:
    CBPUDA: {teacher: null}
    with the teacher: {}
