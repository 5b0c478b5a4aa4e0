# Four methods that reward confidence, on MNIST-M: without their loss, and with it from the start.
#   keras-cbp sweep study_lock_in    table_digits has them as they ship, ramped up
extends: table_digits
source: data/digits/mnist.npz
target: data/digits/mnist_m.npz
sweep:
  variant:
    bcdm off: {method: {name: bcdm, weight: 0}}
    bcdm at once: {method: {name: bcdm, weight: 0.03, ramp: 0}}
    dfa off: {method: {name: dfa, weight: 0, entropy_weight: 0}}
    dfa at once: {method: {name: dfa, weight: 0.15, ramp: 0, terms_ramp: 0}}
    mcc off: {method: {name: mcc, weight: 0}}
    mcc at once: {method: {name: mcc, weight: 3.0, ramp: 0}}
    mcd off: {method: {name: mcd, weight: 0}}
    mcd at once: {method: {name: mcd, weight: 9.0, ramp: 0}}
  train.seed: [0, 1, 2]
