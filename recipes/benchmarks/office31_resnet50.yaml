# Office-31 with a fine-tuned ResNet-50, for a GPU.
#   keras-cbp fit office31_resnet50      amazon to webcam
#   keras-cbp sweep office31_resnet50    all six tasks
source: data/office31/amazon
target: data/office31/webcam
data_help: >-
  Get Office-31 from https://faculty.cc.gatech.edu/~judy/domainadapt/ and unpack it so that
  data/office31/ holds amazon/, dslr/ and webcam/.
backbone: {name: timm/resnet50.tv_in1k, frozen: false}
method: {name: cbp, temperature: 0.25}
augment: {keep_aspect: false}
train: {steps: 1500, batch_size: 36, seed: 0, balanced: false, baseline: false}
sweep:
  data:
    A-W: {source: data/office31/amazon, target: data/office31/webcam}
    A-D: {source: data/office31/amazon, target: data/office31/dslr}
    W-A: {source: data/office31/webcam, target: data/office31/amazon}
    W-D: {source: data/office31/webcam, target: data/office31/dslr}
    D-A: {source: data/office31/dslr, target: data/office31/amazon}
    D-W: {source: data/office31/dslr, target: data/office31/webcam}
