"""The min-max paper's toy: bend one cloud of points onto another, with and without confusion.

    python examples/minmax_toy.py docs/images/minmax_toy.png

Min can match only the mean and the covariance. A confusion network that hunts for the largest
remaining difference makes the shapes match too.
"""

import sys

import keras
import numpy as np
from keras import layers
from matplotlib.figure import Figure

import keras_cbp
from keras_cbp.engine.game import Game
from keras_cbp.layers.alignment import Alignment
from keras_cbp.layers.networks import chain
from keras_cbp.settings.methods import Aligned


class Toy(Game):
    Settings = Aligned

    def __init__(self, **settings):
        super().__init__(**settings)
        self.mapping = chain(2, layers.Dense(2, "tanh"), layers.Dense(2, "tanh"))
        if self.settings.confusion:
            self.alignment = Alignment(
                16,
                chain(
                    2, layers.Dense(16, bias_initializer="glorot_uniform"), layers.LeakyReLU(0.1)
                ),
            )
        else:
            self.alignment = Alignment(2, None)

    def players(self):
        return {"both": [self.mapping, self.alignment]}

    def phases(self):
        return [keras_cbp.Phase("kl", ("both",), self.divergence)]

    def divergence(self, features, batch):
        moved = self.mapping(batch["target"])
        return self.alignment.divergence(
            batch["source"], moved, self.tuned["accumulation"], self.tuned["ridge"]
        )

    def open(self, pair):
        pair.open(None)

    def call(self, points):
        return self.mapping(points)


def main(out, steps=3000):
    random = np.random.default_rng(0)
    along = random.uniform(-1, 1, (2, 1000))
    arc = np.stack([0.7 * along[0], 0.6 * np.tanh(4 * along[0])], 1) + random.normal(
        0, 0.03, (1000, 2)
    )
    line = np.stack([along[1], random.normal(0, 0.05, 1000)], 1)
    fixed, moving = arc.astype("float32"), line.astype("float32")
    figure = Figure((9, 3), layout="constrained")
    panels = {"Before": moving}
    for title, confusion in (("Min", False), ("Min-Max", True)):
        keras.utils.set_random_seed(0)
        model = Toy(confusion=confusion, learning_rate=1e-2)
        model.compile()
        model.fit(keras_cbp.pair(fixed, moving, 256), steps_per_epoch=int(steps), verbose=0)
        panels[title] = model.predict(moving, batch_size=len(moving), verbose=0)
    for axis, (title, points) in zip(
        figure.subplots(1, 3, sharex=True, sharey=True), panels.items(), strict=True
    ):
        axis.scatter(*fixed.T, s=3)
        axis.scatter(*points.T, s=3)
        axis.set_title(title)
    figure.savefig(out, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:] or ["minmax_toy.png"])
