"""A backbone's files, in a folder or on Hugging Face, found without Keras."""

from pathlib import Path
from typing import Any

from keras_cbp import storage
from keras_cbp.backbones import hub
from keras_cbp.backbones.tensors import Tensors
from keras_cbp.data import cache
from keras_cbp.errors import InputError
from keras_cbp.settings.backbone import Backbone

SUPPORTED = (
    "DINOv2, SigLIP of a fixed resolution, ViT, and timm's ResNets and MobileNetV3 are supported."
)

# What keras-hub can convert. Others are refused before their weights are downloaded.
_TRANSFORMERS = ("deit", "dinov2", "dinov2_with_registers", "dinov3_vit", "siglip", "swin", "vit")
_TIMM = ("csp", "dark", "densenet", "efficientnet", "hgnetv2", "mobilenet", "resnet", "vgg")
# Attention needs memory in the fourth power of the size.
_LARGEST_FOR_TRANSFORMERS = 1024
_WEIGHTS, _SHARDS = "model.safetensors", "model.safetensors.index.json"
_DECISIVE = ("config.json", "*_config.json", "image_converter.json", "*.safetensors", "*.h5")


class Preset:
    """A model in the layout of `transformers`, timm or keras-hub."""

    def __init__(self, settings: Backbone) -> None:
        self.name = name = settings.name
        self._repository = None if Path(name).is_dir() else hub.Repository(name)
        self.folder = self._repository.folder if self._repository else Path(name)
        self.config = self.json("config.json")
        if not self.config:
            raise InputError(f"The backbone '{name}' has no config.json. {SUPPORTED}")
        self.is_siglip = self.config.get("model_type") == "siglip"
        self._is_keras = "registered_name" in self.config
        family = str(self.config.get("model_type") or self.config.get("architecture"))
        known = family in _TRANSFORMERS if "model_type" in self.config else family.startswith(_TIMM)
        if not (known or self._is_keras):
            raise InputError(f"The backbone '{name}' is of the family '{family}'. {SUPPORTED}")
        if family in _TRANSFORMERS and settings.size > _LARGEST_FOR_TRANSFORMERS:
            raise InputError(
                f"backbone.image_size must be at most {_LARGEST_FOR_TRANSFORMERS} for '{name}'."
            )

    @property
    def is_local(self) -> bool:
        return self._repository is None

    def find(self, file: str) -> Path | None:
        if self._repository:
            return self._repository.find(file)
        return self.folder / file if (self.folder / file).is_file() else None

    def json(self, file: str) -> dict[str, Any]:
        """Empty if there is no such file."""
        path = self.find(file)
        content = storage.read_json(path) if path else {}
        if not isinstance(content, dict):
            raise InputError(f"{path} is damaged: it must hold keys and values.")
        return content

    def preprocessing(self) -> dict[str, Any]:
        """Only `transformers` keeps it in a file of its own."""
        has_own = self.is_local or "model_type" in self.config
        return self.json("preprocessor_config.json") if has_own else {}

    def fetch_image_weights(self) -> None:
        """Have on disk all that encoding images needs, or say why that cannot be."""
        self.preprocessing()
        if self.is_siglip:
            self.tensors("vision_model.").fetch("its image tower")
        elif not self._is_keras:
            Tensors(map(self._whole, self._weight_files()))
        elif self._repository:
            self._repository.download_all()

    def tensors(self, prefix: str) -> Tensors:
        """From whole files if they are on disk, else from pieces downloaded as they are read."""
        files = [
            hub.RemoteFile(self._repository, file)
            if self._repository and not (self.folder / file).exists()
            else self._whole(file)
            for file in self._weight_files()
        ]
        return Tensors(files, prefix)

    def stamp(self, with_tokenizer: bool = False) -> str:
        if self._repository:
            return self._repository.commit[:12]
        patterns = (*_DECISIVE, "tokenizer.json")
        files = {file for pattern in patterns for file in self.folder.glob(pattern)}
        facts = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns)
            for file in sorted(files)
            if with_tokenizer or not file.name.startswith("tokenizer")
        ]
        return cache.digest(str(facts))[:12]

    def _weight_files(self) -> list[str]:
        if not (self.folder / _SHARDS).exists() and (
            self._repository.offers(_WEIGHTS) if self._repository else self.find(_WEIGHTS)
        ):
            return [_WEIGHTS]
        if shards := self.json(_SHARDS).get("weight_map"):
            return sorted(set(shards.values()))
        raise InputError(
            f"The backbone '{self.name}' has no {_WEIGHTS}. Pickled weights, such as "
            "pytorch_model.bin, can run code and are not read. Convert them to safetensors in "
            "a folder, or name a revision that has them, as in owner/model@refs/pr/1."
        )

    def _whole(self, file: str) -> Path:
        if path := self.find(file):
            return path
        raise InputError(f"The backbone '{self.name}' has no {file}, which its index lists.")


def weights_stamp(settings: Backbone) -> str:
    """Changes when the weights do, without reading them. Those that are missing are downloaded.

    Random weights also depend on the backend and the seed, which the stamp does not cover.

    Raises:
        InputError: If the backbone cannot be had.
    """
    name = settings.name
    if name.endswith(".keras"):
        return storage.archive_stamp(name)
    if settings.is_small or name.startswith("keras_cv:") or settings.untrained_resnet:
        return f"{settings.filters} {settings.pretrained}"
    preset = Preset(settings)
    if not settings.pretrained:
        return f"random {preset.stamp()}"
    preset.fetch_image_weights()
    return preset.stamp()
