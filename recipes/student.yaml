# What `shrink` trains: MobileNetV3, by CBPUDA with a teacher.
#   keras-cbp shrink run --out small    a download of 10 MB, then about a minute on two cores
data_help: >-
  If the teacher's images have moved, give --set source=FOLDER or --set target=FOLDER.
  With --set source=null the student does without the source.
backbone: {name: timm/mobilenetv3_small_100.lamb_in1k, frozen: false, image_size: 160}
method:
  name: cbp
  optimizer: adam
  learning_rate: 0.001
  extractor_rate: 0.001
  width: 128
train: {steps: 300, batch_size: 16, baseline: false}
