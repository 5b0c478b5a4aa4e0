# Every method on two digit tasks, with a small CNN at 16 x 16.
#   keras-cbp sweep table_digits
# Each weight is the best of three that benchmarks/tune_methods.py tried.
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
