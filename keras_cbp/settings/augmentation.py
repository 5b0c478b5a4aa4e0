"""The `augment` section."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, field_validator

from keras_cbp.errors import suggest
from keras_cbp.settings.base import Fraction, Settings, Weight

# Photos are stored larger than the backbone's input, and tested on their centre.
CENTRE = 7 / 8

# Those that treat each image by itself and keep its size and label.
KERAS_CV_LAYERS = (
    "AugMix", "AutoContrast", "ChannelShuffle", "Equalization", "GridMask", "Posterization",
    "RandAugment", "RandomBrightness", "RandomChannelShift", "RandomColorDegeneration",
    "RandomColorJitter", "RandomContrast", "RandomCutout", "RandomGaussianBlur", "RandomHue",
    "RandomRotation", "RandomSaturation", "RandomSharpness", "RandomShear", "Solarization",
)  # fmt: skip


class Frame(NamedTuple):
    """What every image is resized to: squashed, or with its aspect kept and its ends cut off."""

    size: tuple[int, int]
    keep_aspect: bool = False


class Augmentation(Settings):
    keep_aspect: bool = False
    min_area: Annotated[float, Field(gt=0, le=1)] = 1.0
    flip: bool = False
    jitter: Annotated[float, Field(ge=0, lt=0.4)] = 0.0
    colour: Fraction = 0.0
    invert: bool | Literal["channels"] = False
    texture: Weight = 0.0
    keras_cv: dict[str, dict[str, Any]] = {}

    @field_validator("keras_cv")
    @classmethod
    def _known_layers(cls, layers: dict[str, Any]) -> dict[str, Any]:
        for name in layers.keys() - set(KERAS_CV_LAYERS):
            raise ValueError(
                f"'augment.keras_cv' has no '{name}'. {suggest(name, KERAS_CV_LAYERS)}"
            )
        return layers

    @property
    def draws_views(self) -> bool:
        return bool(self.min_area < 1 or self.flip or self.jitter or self.colour or self.invert)

    def frame(self, input_size: tuple[int, int]) -> Frame:
        return Frame(with_margin(input_size) if self.min_area < 1 else input_size, self.keep_aspect)


def with_margin(size: tuple[int, int]) -> tuple[int, int]:
    return round(size[0] / CENTRE), round(size[1] / CENTRE)


PHOTOS = Augmentation(keep_aspect=True, min_area=0.3, flip=True)
