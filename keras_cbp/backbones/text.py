"""SigLIP's text tower in NumPy. It holds one matrix at a time, and needs no Keras."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_cbp import progress
from keras_cbp.backbones.presets import Preset
from keras_cbp.backbones.tensors import Tensors
from keras_cbp.data import cache
from keras_cbp.errors import InputError
from keras_cbp.settings.backbone import Backbone

# A configuration names only what differs from the base model.
_BASE = {"num_hidden_layers": 12, "num_attention_heads": 12, "layer_norm_eps": 1e-6}
_TOWER = "text_model."
_TOKENS = "embeddings.token_embedding.weight"
_POSITIONS = "embeddings.position_embedding.weight"
_BATCH = 16


def has_text(settings: Backbone) -> bool:
    """Whether `embed` can place texts among this backbone's image features."""
    if not (settings.is_preset and settings.pretrained):
        return False
    preset = Preset(settings)
    if preset.is_siglip and preset.is_local:
        return bool(preset.find("tokenizer.json") and preset.tensors(_TOWER))
    return preset.is_siglip


def embed(settings: Backbone, texts: Sequence[str]) -> np.ndarray:
    """A float32 unit vector for each text, in the space of the frozen backbone's features.

    Raises:
        InputError: If there is no text tower, or a text's words cannot be downloaded.
    """
    if not has_text(settings):
        raise InputError(
            f"The backbone '{settings.name}' cannot read text. Use SigLIP with its text tower "
            "and tokenizer.json, such as google/siglip2-base-patch16-224."
        )
    preset = Preset(settings)
    tensors = preset.tensors(_TOWER)
    width = tensors.shape("head.weight")[0]
    about = f"texts for {settings.name}, weights {preset.stamp(with_tokenizer=True)}"
    stored = cache.CacheFolder("features", about, 4 * width)

    # The tower was trained on lower case. A file's name may hold bytes that are not text.
    texts = [text.lower().encode(errors="replace").decode() for text in texts]
    entries = {text: stored.read(cache.digest(text.encode())) for text in texts}
    vectors = {text: np.frombuffer(entry, "float32") for text, entry in entries.items() if entry}
    if missing := [text for text in entries if text not in vectors]:
        tokens = _tokenize(preset, missing, tensors)
        tensors.fetch("its text tower with the words of these class names", {_TOKENS: tokens})
        tower = _Tower(tensors, _BASE | preset.config.get("text_config", {}))
        with progress.bar("Class names", len(missing), transient=True) as advance:
            for start in range(0, len(missing), _BATCH):
                batch = tower.encode(tokens[start : start + _BATCH])
                for text, vector in zip(missing[start:], batch, strict=False):
                    vectors[text] = vector
                    stored.write(cache.digest(text.encode()), vector.tobytes())
                advance(len(batch))
    return np.array([vectors[text] for text in texts], "float32").reshape(-1, width)


def _tokenize(preset: Preset, texts: list[str], tensors: Tensors) -> np.ndarray:
    from tokenizers import Padding, Tokenizer, Truncation

    file = preset.find("tokenizer.json")
    # SigLIP pads with its end token, and SigLIP 2 with a token of its own.
    pad = preset.json("tokenizer_config.json").get("pad_token", "<pad>")
    length = tensors.shape(_POSITIONS)[0]
    try:
        tokenizer = Tokenizer.from_file(str(file)).compile()
        pad_id = tokenizer.token_to_id(pad["content"] if isinstance(pad, dict) else pad)
    except (ValueError, OSError) as error:
        raise InputError(f"The tokenizer of '{preset.name}' cannot be loaded: {error}") from error
    encoded = tokenizer.encode_batch(
        texts,
        padding=Padding(pad_id=pad_id or 0, length=length),
        truncation=Truncation(max_length=length),
    )
    tokens = np.array([each.ids for each in encoded])
    if tokens.max() >= tensors.shape(_TOKENS)[0]:
        raise InputError(f"The tokenizer of '{preset.name}' belongs to another model.")
    return tokens


class _Tower:
    """Padding is not masked, and the last position stands for the text."""

    def __init__(self, tensors: Tensors, config: dict[str, Any]) -> None:
        self._tensors, self._config = tensors, config

    def encode(self, tokens: np.ndarray) -> np.ndarray:
        values = self._tensors.rows(_TOKENS, tokens) + self._tensors[_POSITIONS]
        depth = self._config["num_hidden_layers"]
        for number in range(depth):
            block = f"encoder.layers.{number}"
            used = slice(-1 if number == depth - 1 else 0, None)
            normal = self._normalise(values, f"{block}.layer_norm1")
            values = values[:, used] + self._attend(normal[:, used], normal, f"{block}.self_attn")
            hidden = self._dense(
                self._normalise(values, f"{block}.layer_norm2"), f"{block}.mlp.fc1"
            )
            values += self._dense(_gelu(hidden), f"{block}.mlp.fc2")
        vectors = self._dense(self._normalise(values[:, -1], "final_layer_norm"), "head")
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _attend(self, asking: np.ndarray, context: np.ndarray, name: str) -> np.ndarray:
        def by_head(values: np.ndarray, part: str) -> np.ndarray:
            shape = (*values.shape[:2], self._config["num_attention_heads"], -1)
            return self._dense(values, f"{name}.{part}_proj").reshape(shape).swapaxes(1, 2)

        queries = by_head(asking, "q")
        scores = queries @ by_head(context, "k").swapaxes(2, 3) / queries.shape[-1] ** 0.5
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = weights @ by_head(context, "v") / weights.sum(axis=-1, keepdims=True)
        return self._dense(mixed.swapaxes(1, 2).reshape(asking.shape), f"{name}.out_proj")

    def _dense(self, values: np.ndarray, name: str) -> np.ndarray:
        outputs = values.reshape(-1, values.shape[-1]) @ self._tensors[f"{name}.weight"].T
        outputs += self._tensors[f"{name}.bias"]
        return outputs.reshape(*values.shape[:-1], -1)

    def _normalise(self, values: np.ndarray, name: str) -> np.ndarray:
        deviation = np.sqrt(values.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        scaled = (values - values.mean(axis=-1, keepdims=True)) / deviation
        return scaled * self._tensors[f"{name}.weight"] + self._tensors[f"{name}.bias"]


def _gelu(values: np.ndarray) -> np.ndarray:
    """The tanh form, in place and a text at a time, which stays in the processor's cache."""
    for x in values:
        x *= 0.5 + 0.5 * np.tanh(x * (0.7978845608 + 0.0356774081 * x * x))
    return values
