# Every method on the six Office-31 tasks, with frozen ResNet-50 features.
#   keras-cbp sweep table_office31
# Each weight is the best of three that benchmarks/tune_methods.py tried. MRAN needs feature maps.
extends: office31_resnet50
backbone: {frozen: true, precision: bfloat16}
method: {name: source_only}
train: {steps: 400, balanced: true}
outputs: {model: false, report: false}
