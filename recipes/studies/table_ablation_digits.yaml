# What the contrastive discrepancy and consistency each add to a short run of the digits recipe.
#   keras-cbp sweep table_ablation_digits
extends: digits
method: {averaging: 0.99}
train: {steps: 2000}
outputs: {model: false, report: false}
sweep:
  variant:
    CD: {method.consistency_weight: 0}
    consistency: {method: {weight: 0, head_weight: 0}}
    consistency and CD: {}
  data:
    USPS-MNIST: {source: data/digits/usps.npz, target: data/digits/mnist.npz}
    MNIST-MNIST-M: {source: data/digits/mnist.npz, target: data/digits/mnist_m.npz}
  train.seed: [0, 1, 2]
