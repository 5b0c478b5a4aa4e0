# The four generators on MNIST, with the same networks, steps and judge.
#   python benchmarks/digit_judge.py data/digits/mnist.npz saved_models/digit_judge.keras
#   keras-cbp sweep table_generation
# Each turn of a critic sees 64 images.
task: generation
source: data/digits/mnist.npz
data_help: Put MNIST (LeCun et al.) in data/digits/mnist.npz, with the uint8 array x_train.
method: {name: minmax}
train: {steps: 2000, batch_size: 64}
score: {classifier: saved_models/digit_judge.keras}
outputs: {model: false, report: false}
sweep:
  variant:
    Min-Max:
      method: &networks {image_size: 28, filters: 16, hidden: 256, noise_width: 24, averaging: 0.99}
    WGAN:
      method: {<<: *networks, name: wgan, learning_rate: 1e-3}
      train.batch_size: 320
    MMD-GAN:
      method: {<<: *networks, name: mmd_gan, learning_rate: 1e-3, clip: 0.02, width: 16}
      train.batch_size: 320
    Improved GAN:
      method: {<<: *networks, name: improved_gan, learning_rate: 1e-3}
  train.seed: [0, 1, 2]
