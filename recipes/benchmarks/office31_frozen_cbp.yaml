# The frozen_cbp recipe on the six Office-31 tasks.
#   keras-cbp sweep office31_frozen_cbp
extends: frozen_cbp
source: data/office31/amazon
target: data/office31/webcam
data_help: >-
  Get Office-31 from https://faculty.cc.gatech.edu/~judy/domainadapt/ and unpack it so that
  data/office31/ holds amazon/, dslr/ and webcam/.
outputs: {model: false, report: false}
sweep:
  data:
    A-W: {source: data/office31/amazon, target: data/office31/webcam}
    A-D: {source: data/office31/amazon, target: data/office31/dslr}
    W-A: {source: data/office31/webcam, target: data/office31/amazon}
    W-D: {source: data/office31/webcam, target: data/office31/dslr}
    D-A: {source: data/office31/dslr, target: data/office31/amazon}
    D-W: {source: data/office31/dslr, target: data/office31/webcam}
  train.seed: [0, 1, 2]
