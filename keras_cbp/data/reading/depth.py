"""Images of more than 8 bits, whose files do not say which value is white."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import ExifTags, Image

_WHITES = (255, 1023, 4095, 16383, 65535)  # 8, 10, 12, 14 and 16 bits
_OUTLIERS = 0.001
_OVERSHOOT = 0.25  # Floats leave their range by this share after filtering.
_NO_DATA = -9999  # Maps mark missing values with this, or with less.
_DIMMEST = 32  # Floats that stay below this are not pixels from 0 to 255.
_SAMPLED_SIDE = 1024
_STRIP_ROWS = 64
_SEPARATE_PLANES = 2


def to_eight_bits(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """A conversion for any part of a grey image. Pillow's own clips at 255 instead of scaling."""
    black, white = value_range(_sample(image))
    return lambda part: Image.fromarray(_scaled(np.asarray(part), black, white))


def value_range(values: np.ndarray) -> tuple[float, float]:
    """The smallest usual range that holds all but a few outliers, or else the values' own."""
    are_floats = values.dtype.kind == "f"
    values = values[np.isfinite(values) & (values.astype("float32") > _NO_DATA)]
    if not values.size:
        return 0, 1
    if not are_floats and values.min() >= 0 and not (values.astype(int) % 257).any():
        return 0, 65535  # 8 bits spread over 16, however dark.
    ends = (
        np.quantile(values, _OUTLIERS, method="higher"),
        np.quantile(values, 1 - _OUTLIERS, method="lower"),
    )
    low, high = sorted(map(float, ends))
    slack = 1 + _OVERSHOOT * are_floats
    if are_floats and low >= -_OVERSHOOT and high <= slack:
        return 0, 1
    if low >= -_OVERSHOOT * high and (high >= _DIMMEST or not are_floats):
        for white in _WHITES:
            if high <= white * slack:
                return 0, white
    return (low, high) if low < high else (min(low, 0), max(high, 0))


def is_deep_colour(image: Any) -> bool:
    """Before loading: whether Pillow will keep only the high byte of 16-bit channels."""
    if image.mode not in ("RGB", "RGBA") or image.format not in ("PNG", "TIFF"):
        return False
    if image.format == "PNG":
        return any(";16" in _raw_mode(tile) for tile in image.tile)
    is_deep = 16 in image.tag_v2.get(ExifTags.Base.BitsPerSample, ())
    if is_deep and image.tag_v2.get(ExifTags.Base.PlanarConfiguration) == _SEPARATE_PLANES:
        # Pillow reads it as noise, or without its low bytes.
        raise ValueError("16-bit colour in separate planes; save it with interleaved channels")
    return is_deep


def brighten_colour(image: Image.Image, path: str) -> None:
    """Rescale a loaded image in place, if its 16-bit channels hold fewer bits."""
    high = _sample(image)[..., :3]
    if np.quantile(high, 1 - _OUTLIERS, method="lower") > _WHITES[-2] >> 8:
        return
    with Image.open(path) as low:
        # Read in the other byte order, the file gives its low bytes.
        low.tile = [_swapped(tile) for tile in low.tile]
        black, white = value_range(_joined(high, _sample(low)[..., :3]))
        if white == _WHITES[-1]:
            return
        for top in range(0, image.height, _STRIP_ROWS):
            box = (0, top, image.width, min(top + _STRIP_ROWS, image.height))
            values = _joined(np.asarray(image.crop(box)), np.asarray(low.crop(box)))
            image.paste(Image.fromarray(_scaled(values, black, white)), box)


def _raw_mode(tile: Any) -> str:
    return str(tile.args[0] if isinstance(tile.args, tuple) else tile.args)


def _swapped(tile: Any) -> Any:
    mode = _raw_mode(tile)
    mode = mode[:-1] + ("L" if mode.endswith("B") else "B")
    return tile._replace(args=(mode, *tile.args[1:]) if isinstance(tile.args, tuple) else mode)


def _joined(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    return high.astype("uint16") << 8 | low


def _sample(image: Image.Image) -> np.ndarray:
    size = min(image.width, _SAMPLED_SIDE), min(image.height, _SAMPLED_SIDE)
    return np.asarray(image.resize(size, Image.Resampling.NEAREST))


def _scaled(values: np.ndarray, black: float, white: float) -> np.ndarray:
    clipped = np.clip(np.nan_to_num(values.astype("float32"), nan=black), black, white)
    return ((clipped - black) / (white - black) * 255).round().astype("uint8")
