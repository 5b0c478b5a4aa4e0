# A generator of CIFAR-10 images by min-max alignment, for a GPU. Not measured.
#   keras-cbp fit generation_cifar10
task: generation
source: tfds:cifar10
method: {name: minmax, image_size: 32, filters: 64}
train: {steps: 100000, batch_size: 128}
score: {classifier: inception_v3, count: 50000}
