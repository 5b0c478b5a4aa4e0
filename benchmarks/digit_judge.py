"""Trains the digit classifier that scores generated digits, apart from any generator.

python benchmarks/digit_judge.py data/digits/mnist.npz saved_models/digit_judge.keras
"""

import sys

import keras
import numpy as np
from keras import layers

from keras_cbp.reports.inception_score import inception_score


def main(mnist, out):
    data = np.load(mnist)
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((28, 28, 1)), layers.Rescaling(1 / 255)])
    for filters in (16, 32):
        model.add(layers.Conv2D(filters, 5, strides=2, activation="relu"))
    for layer in (layers.Flatten(), layers.Dense(128, "relu"), layers.Dense(10, "softmax")):
        model.add(layer)
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(data["x_train"][..., None], data["y_train"], batch_size=128, epochs=5, verbose=0)
    model.save(out)
    shares = model.predict(data["x_test"][..., None], batch_size=500, verbose=0)
    accuracy = np.mean(shares.argmax(1) == data["y_test"])
    print(
        f"On MNIST's test images: accuracy {accuracy:.1%}, score {inception_score(shares)[0]:.2f}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
