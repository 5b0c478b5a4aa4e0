"""The frozen backbone of a recipe."""

from importlib.util import find_spec
from pathlib import Path

import keras

from keras_cbp.backbones import loading, pooling, presets, rewriting
from keras_cbp.backbones.features import Extractor, FeatureKind
from keras_cbp.backends import adapter
from keras_cbp.settings.augmentation import Frame
from keras_cbp.settings.backbone import OPENVINO_PRECISIONS, Backbone


class FrozenBackbone(Extractor):
    """A run that goes on names the `precision` that it began with."""

    def __init__(self, settings: Backbone, frame: Frame, precision: str | None = None) -> None:
        self._settings, self.weights = settings, presets.weights_stamp(settings)
        precision = arithmetic = precision or _quickest(settings)
        if precision not in OPENVINO_PRECISIONS:
            arithmetic = rewriting.policy_for(
                settings.effective_precision if precision == "auto" else precision
            )
            precision = arithmetic.removeprefix("mixed_")
        # Random weights differ between backends.
        origin = f" on {keras.backend.backend()}" if settings.from_scratch else ""
        name = (
            f"{Path(settings.name).name} at {settings.size} of {frame.size[0]}, {settings.tokens} "
            f"tokens, {arithmetic}, weights {self.weights}{origin}"
        )
        with_patches = settings.tokens == "class_and_patches"
        kind = FeatureKind(name, precision, settings.size, frame.size[0], with_patches)
        super().__init__(kind, self._pooled)

    def _pooled(self) -> keras.Model:
        keras.utils.set_random_seed(0)  # An untrained backbone must match its cached features.
        backbone = loading.plain_backbone(self._settings)
        return keras.Model(backbone.input, pooling.features_of(backbone.output), name="backbone")


def _quickest(settings: Backbone) -> str:
    if settings.effective_precision != "auto" or settings.from_scratch or adapter().gpu():
        return settings.effective_precision
    if not find_spec("openvino"):  # As in an offline installation for a GPU.
        return "auto"
    from keras_cbp.backbones import openvino_runner

    return openvino_runner.precision_for(settings) or "auto"
