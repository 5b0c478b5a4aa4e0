"""The Inception Score of Salimans et al. (2016), under any classifier."""

from collections.abc import Iterable
from pathlib import Path

import keras
import numpy as np
from keras import ops
from scipy.special import rel_entr, softmax

from keras_cbp.backbones import rewriting
from keras_cbp.backbones.batches import FunctionModel, Runner
from keras_cbp.backends import Tensor
from keras_cbp.deploy import stored
from keras_cbp.errors import InputError
from keras_cbp.layers.views import resized

_SPLITS = 10


def inception_score(probabilities: np.ndarray) -> tuple[float, float]:
    """The mean and deviation over ten splits of exp(mean KL(p(y|x) || p(y)))."""
    scores = [
        np.exp(rel_entr(split, split.mean(axis=0)).sum(axis=1).mean())
        for split in np.array_split(probabilities.astype("float64"), _SPLITS)
    ]
    return float(np.mean(scores)), float(np.std(scores))


class Judge:
    """`inception_v3`, a run folder, or a `.keras` classifier of images with values 0-255."""

    def __init__(self, name: str) -> None:
        if name == "inception_v3":
            model = _inception_v3()
        elif Path(name).is_dir():
            model = stored.open_model(name, generator=False).load()
        else:
            model = stored.load(Path(name))
        shape = rewriting.input_shape(model)
        if len(shape) not in (2, 3) or None in shape:
            raise InputError(f"score.classifier must take images of a fixed size, not {shape}.")
        height, width, *channels = shape

        def classify(model: keras.Model, images: Tensor) -> Tensor:
            images = resized(images, (height, width))
            if channels != [3]:
                images = ops.mean(images, axis=-1, keepdims=bool(channels))
            return model(ops.round(images), training=False)

        self._runner = Runner(FunctionModel(model, classify), (height, width, 3))

    def probabilities(self, batches: Iterable[np.ndarray]) -> np.ndarray:
        outputs = np.concatenate([each for batch in batches for each in self._runner.over(batch)])
        are_probabilities = outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 1, atol=1e-2)
        return outputs if are_probabilities else softmax(outputs, axis=1)


def _inception_v3() -> keras.Model:
    try:
        network = keras.applications.InceptionV3(weights="imagenet")
    except Exception as error:  # Keras reports a failed download as a bare Exception.
        raise InputError(
            "InceptionV3's weights could not be downloaded. Connect to the internet, or set "
            "score.classifier to a .keras file, a run folder or null."
        ) from error
    images = keras.Input((299, 299, 3))
    return keras.Model(images, network(keras.layers.Rescaling(1 / 127.5, -1)(images)))
