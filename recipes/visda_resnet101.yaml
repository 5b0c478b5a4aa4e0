# VisDA-2017, renders to photos, with a fine-tuned ResNet-101, for a GPU. Not measured.
#   keras-cbp fit visda_resnet101
# The benchmark's figure is mean_class_accuracy.
source: data/visda2017/train
target: data/visda2017/validation
data_help: >-
  Get train.tar and validation.tar from https://github.com/VisionLearningGroup/taskcv-2017-public
  and unpack them so that data/visda2017/ holds train/<class>/ and validation/<class>/.
backbone: {name: timm/resnet101.tv_in1k, frozen: false}
method: {name: cbp}
augment: {keep_aspect: false}
train: {steps: 10000, batch_size: 36, baseline: false}
