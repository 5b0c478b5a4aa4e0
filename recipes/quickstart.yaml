# Digits drawn from fonts to scikit-learn's handwritten digits, with no download.
#   keras-cbp fit quickstart    under a minute on two cores; docs/results-methods.md has its accuracy
source: digits:fonts
target: digits:handwritten
backbone: {name: small_cnn, filters: 16}
method: {name: cbp, weight: 1.0, head_weight: 0.3}
augment: {jitter: 0.1}
train: {steps: 1000}
