# What `shrink` trains: MobileNetV3, by CBPUDA with a teacher.
#   keras-cbp shrink run --out small    a download of 10 MB, then about a minute on two cores
data_help: >-
  If the teacher's images have moved, give --set source=FOLDER or --set target=FOLDER.
  With --set source=null the student does without the source.
backbone:
  name: timm/mobilenetv3_small_100.lamb_in1k
  image_size: 160
  frozen: false
  frozen_stages: 2
method:
  name: cbp
  weight: 1.0
  head_weight: 0.3
  width: 128
  optimizer: adam
  learning_rate: 0.002
  extractor_rate: 0.0004
  averaging: 0.97
train: {steps: 300, batch_size: 16, baseline: false}
