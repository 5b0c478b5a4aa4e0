# Generalised zero-shot learning on AWA1. Not measured.
#   keras-cbp fit zero_shot_awa1
task: zero_shot
source: data/xlsa17/data/AWA1
data_help: Unpack https://datasets.d2.mpi-inf.mpg.de/xian/xlsa17.zip in data/.
method: {name: minmax, weight: 0.1, width: 512, generated_ratio: 20}
train: {steps: 5000, batch_size: 256}
