# A generator of MNIST digits by min-max alignment, small enough for a CPU.
#   keras-cbp fit generation_mnist
task: generation
source: tfds:mnist
method: {name: minmax, image_size: 28, filters: 16, hidden: 256, noise_width: 24, averaging: 0.99}
train: {steps: 9000, batch_size: 64}
