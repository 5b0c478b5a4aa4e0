"""The `backbone` section."""

import re
from os.path import exists
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from keras_cbp import storage
from keras_cbp.errors import suggest
from keras_cbp.settings.base import Natural, Settings

_SMALL = {"small_cnn": 16, "digit_cnn": 32, "minmax_cnn": 32}
# Of the first convolution, for one image: 256 MB.
_MOST_ACTIVATIONS = 2**26

# For the frozen features of SigLIP and DINOv2 on a CPU. The others are the backend's.
OPENVINO_PRECISIONS = ("int8", "int8_bfloat16", "openvino_float32")

# These can be built without a download.
UNTRAINED_RESNETS = {
    "resnet18": ("basic_block", [2, 2, 2, 2]),
    "resnet34": ("basic_block", [3, 4, 6, 3]),
    "resnet50": ("bottleneck_block", [3, 4, 6, 3]),
    "resnet101": ("bottleneck_block", [3, 4, 23, 3]),
}


class Backbone(Settings):
    name: str = "facebook/dinov2-small"
    frozen: bool | None = None
    pretrained: bool = True
    image_size: Annotated[int, Field(ge=8, le=2048)] | None = None
    frozen_stages: Natural = 0
    tokens: Literal["class", "class_and_patches"] = "class"
    filters: Annotated[int, Field(ge=1, le=512)] | None = None
    precision: Literal[
        "auto", "float32", "bfloat16", "int8", "int8_bfloat16", "openvino_float32"
    ] = "auto"

    @field_validator("name")
    @classmethod
    def _plausible(cls, name: str) -> str:
        if not (name in _SMALL or "/" in name or name.startswith("keras_cv:") or exists(name)):
            common = [*_SMALL, "facebook/dinov2-small", "facebook/dinov2-base"]
            common += ["google/siglip2-base-patch16-224", "google/vit-base-patch16-224"]
            common += ["timm/resnet18.a1_in1k", "timm/resnet50.tv_in1k"]
            common += ["timm/mobilenetv3_small_100.lamb_in1k"]
            raise ValueError(f"'backbone.name' cannot be '{name}'. {suggest(name, common)}")
        return name

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Backbone:
        if self.is_small and (self.filters or 32) * self.size**2 > _MOST_ACTIVATIONS:
            raise ValueError(
                "backbone.filters times the square of backbone.image_size must be at most "
                f"{_MOST_ACTIVATIONS:,}. Lower one of them."
            )
        return self

    @model_validator(mode="after")
    def _can_train(self) -> Backbone:
        if self.precision in OPENVINO_PRECISIONS and not self.resolved().frozen:
            raise ValueError(f"backbone.precision {self.precision} needs a frozen backbone.")
        return self

    def resolved(self) -> Backbone:
        """Unless told otherwise, pretrained weights are frozen and random ones trained."""
        frozen = (
            not (self.from_scratch or self.frozen_stages) if self.frozen is None else self.frozen
        )
        return self.model_copy(update={"frozen": frozen, "image_size": self.size})

    @property
    def is_small(self) -> bool:
        return self.name in _SMALL

    @property
    def from_scratch(self) -> bool:
        return self.is_small or not self.pretrained

    @property
    def is_preset(self) -> bool:
        """Whether the name is a folder or a Hugging Face repository."""
        name = self.name
        return not (self.is_small or name.endswith(".keras") or name.startswith("keras_cv:"))

    @property
    def untrained_resnet(self) -> tuple[str, list[int]] | None:
        """The blocks of a timm ResNet with random weights."""
        family = self.name.removeprefix("hf://").removeprefix("timm/").split(".")[0]
        return None if self.pretrained else UNTRAINED_RESNETS.get(family)

    @property
    def sees_whole_image(self) -> bool:
        """Whether it was trained on whole images, squashed, rather than on their centres."""
        if not self.is_preset:
            return False
        folder = Path(self.name)
        if not folder.is_dir():
            return bool(re.search(r"siglip|/vit-", self.name.lower()))
        if (file := folder / "preprocessor_config.json").is_file():
            config = _keys_in(file)
            crops = config.get("do_center_crop") or "shortest_edge" in str(config.get("size"))
            return not crops
        config = _keys_in(folder / "config.json") if (folder / "config.json").is_file() else {}
        return config.get("model_type", config.get("class_name")) in (
            "siglip",
            "vit",
            "ViTBackbone",
        )

    @property
    def size(self) -> int:
        return self.image_size or _SMALL.get(self.name, 224)

    @property
    def effective_precision(self) -> str:
        """The smallest network gains nothing from bfloat16, and depthwise convolutions lose."""
        config = Path(self.name, "config.json")
        family = str(_keys_in(config).get("architecture")) if config.is_file() else self.name
        plain = self.name == "small_cnn" or "mobilenet" in family.lower()
        return "float32" if plain and self.precision == "auto" else self.precision


def _keys_in(file: Path) -> dict[str, Any]:
    content = storage.read_json(file)
    return content if isinstance(content, dict) else {}
