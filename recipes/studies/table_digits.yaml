# Every method on two digit tasks, with a small CNN at 16 x 16.
#   keras-cbp sweep table_digits
# Each weight is the best of three that benchmarks/tune_methods.py tried; min shares minmax's.
source: data/digits/usps.npz
target: data/digits/mnist.npz
data_help: >-
  Put mnist.npz, usps.npz and mnist_m.npz in data/digits/, each with the uint8 arrays x_train,
  y_train, x_test and y_test. MNIST is by LeCun et al., USPS by Hull, MNIST-M by Ganin and Lempitsky.
backbone: {name: small_cnn, filters: 16}
method: {name: source_only}
augment: {jitter: 0.1}
train: {steps: 1000, baseline: false}
outputs: {model: false, report: false}
sweep:
  variant:
    source_only: {method.name: source_only}
    cbp: {method.name: cbp, method.weight: 0.3, method.head_weight: 0.1}
    minmax: {method.name: minmax, method.weight: 0.3}
    atm: {method.name: atm, method.weight: 1.0}
    bcdm: {method.name: bcdm, method.weight: 0.03}
    cdan: {method.name: cdan, method.weight: 3.0}
    coral: {method.name: coral, method.weight: 0.8}
    dan: {method.name: dan, method.weight: 3.0}
    dann: {method.name: dann, method.weight: 0.3}
    dfa: {method.name: dfa, method.weight: 0.15}
    dfcm: {method.name: dfcm, method.weight: 0.1}
    dsan: {method.name: dsan, method.weight: 0.5}
    mcc: {method.name: mcc, method.weight: 3.0}
    mcd: {method.name: mcd, method.weight: 9.0}
    mdd: {method.name: mdd, method.weight: 0.3}
    mran: {method.name: mran, method.weight: 3.0}
    star: {method.name: star, method.weight: 3.0}
    vada: {method.name: vada, method.weight: 0.03}
    min: {method.name: minmax, method.weight: 0.3, method.confusion: false}
  data:
    USPS-MNIST: {source: data/digits/usps.npz, target: data/digits/mnist.npz}
    MNIST-MNIST-M: {source: data/digits/mnist.npz, target: data/digits/mnist_m.npz}
  train.seed: [0, 1, 2]
