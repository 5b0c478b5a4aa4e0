"""Colour profiles. As in a viewer, one that is damaged or does not fit its image is ignored."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_MODES = {"RGB": "RGB", "GRAY": "L", "CMYK": "CMYK"}
_ROUNDING = 2  # levels by which the many sRGB profiles differ


def to_srgb(pixels: np.ndarray, profile: object, is_grey: bool) -> np.ndarray:
    """RGB pixels that were stored under an RGB or grey `profile`."""
    transform = _transform(profile) if isinstance(profile, bytes) else None
    if transform is None or transform.input_mode not in ("RGB", "L" if is_grey else "RGB"):
        return pixels
    return _applied(transform, pixels)


def from_cmyk(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    transform = _transform(profile) if isinstance(profile, bytes) else None
    if transform is None or transform.input_mode != "CMYK":
        return image.convert("RGB")
    return transform.apply(image)


@lru_cache(maxsize=16)
def _transform(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """None where there is nothing to do, so that sRGB images keep their exact pixels."""
    try:
        stored = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = _MODES[stored.profile.xcolor_space.strip()]
        transform = ImageCms.buildTransform(stored, ImageCms.createProfile("sRGB"), mode, "RGB")
    except OSError, KeyError, ValueError, ImageCms.PyCMSError:
        return None
    if mode == "CMYK":
        return transform
    # Near black, rounding in a profile's primaries moves a channel by many levels.
    levels = np.linspace(32, 255, 8).astype("uint8")
    probe = np.stack(np.meshgrid(levels, levels, levels), -1).reshape(1, -1, 3)
    if mode == "L":
        probe = probe[..., :1].repeat(3, -1)
    change = np.abs(_applied(transform, probe).astype(int) - probe).max()
    return transform if change > _ROUNDING else None


def _applied(transform: ImageCms.ImageCmsTransform, pixels: np.ndarray) -> np.ndarray:
    return np.asarray(transform.apply(Image.fromarray(pixels).convert(transform.input_mode)))
