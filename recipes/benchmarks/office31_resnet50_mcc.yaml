# Office-31 with a fine-tuned ResNet-50 and minimum class confusion added, for a GPU.
#   keras-cbp sweep office31_resnet50_mcc
extends: office31_resnet50
method: {mcc_weight: 1.0, weight: 0.1, head_weight: 0.03, logit_temperature: 0.05, extractor_rate: 5e-4}
