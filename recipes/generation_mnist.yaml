# A generator of MNIST digits by min-max alignment, small enough for a CPU.
#   keras-cbp fit generation_mnist
task: generation
source: tfds:mnist
method: {name: minmax, image_size: 32, filters: 16}
train: {steps: 4000, batch_size: 64}
