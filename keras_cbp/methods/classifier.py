"""Games that end in a classifier."""

from typing import Any

import keras
from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.engine.game import Game


class ClassifierGame(Game):
    """`predict` gives probabilities, and `evaluate` takes class numbers."""

    num_classes: int
    # A compiled `inspect`, which a run keeps with the model so that it is compiled once.
    inspector: Any = None

    def compile(
        self,
        optimizer: Any = None,
        loss: Any = "sparse_categorical_crossentropy",
        metrics: Any = ("accuracy",),
        **kwargs: Any,
    ) -> None:
        """`loss` and `metrics` serve `evaluate` alone; the phases define training."""
        super().compile(optimizer, loss=loss, metrics=list(metrics or ()) or None, **kwargs)
        # Keras would build these from the first training batch, which has no place for them.
        labels, guesses = ops.zeros((1,), "int32"), ops.ones((1, self.num_classes))
        self.compute_loss(y=labels, y_pred=guesses)
        self.compute_metrics(None, labels, guesses)
        self.reset_metrics()

    def inspect(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Probabilities and embeddings, from one pass."""
        return self(inputs, training=False), inputs

    def classifier(self) -> keras.Model:
        """A float32 copy of stock layers, which loads without this package."""
        raise NotImplementedError
