"""One image file or array to the RGB pixels that a viewer shows."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps

from keras_cbp.data.reading import depth, profiles
from keras_cbp.settings.augmentation import Frame

Size = tuple[int, int]

VERSION = 2  # Raised whenever a file would decode to other pixels, which outdates the cache.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "PPM", "GIF", "AVIF", "HEIF")
RESAMPLING = Image.Resampling.BICUBIC
MAX_PIXELS = 250_000_000
MAX_SIDE = 65_535
# What can be decoded in under a gigabyte. Only plain JPEG is never held at its full size.
_MEGAPIXELS = {"WEBP": 52, "AVIF": 52, "HEIF": 52}
_OTHER_MEGAPIXELS = 100
_STRIP = 500_000  # pixels
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow's own limit refuses the photos of 200-megapixel phones.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
# Blocks this large go back to the system; smaller ones stay with the thread that freed them.
Image.core.set_block_size(64 * 2**20)
pi_heif.register_heif_opener()


class UnreadableImage(Exception):
    """Carries the reason, in words for the user."""


class _Memory:
    """Lets threads decode side by side only while their shares of the limit add up to one."""

    def __init__(self) -> None:
        self._shares: list[float] = []
        self._changed = threading.Condition()

    @contextmanager
    def reserved(self, share: float) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._shares or sum(self._shares) + share <= 1)
            self._shares.append(share)
        try:
            yield
        finally:
            with self._changed:
                self._shares.remove(share)
                self._changed.notify_all()


_memory = _Memory()


def decode(path: str, frame: Frame) -> np.ndarray:
    """Read a file as uint8 sRGB, resized to `frame`."""
    try:
        if not os.path.isfile(path):
            raise UnreadableImage("no such file")
        with Image.open(path, formats=FORMATS) as image:
            with _memory.reserved(_admit(image, frame)), closing(image):
                profile = image.info.get("icc_profile")
                pixels = _framed(_shown(image, path), frame)
            return profiles.to_srgb(pixels, profile, Image.getmodebase(image.mode) == "L")
    except Image.DecompressionBombError:
        raise UnreadableImage(f"larger than {MAX_PIXELS // 10**6} megapixels") from None
    except Image.UnidentifiedImageError:
        raise UnreadableImage(
            "not a readable JPEG, PNG, WebP, HEIC, AVIF, BMP, TIFF, PPM or GIF image"
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise UnreadableImage(str(error).strip() or "damaged") from None


def _admit(image: Image.Image, frame: Frame) -> float:
    """From the header alone: the image's share of the memory limit, or a refusal."""
    pixels = image.width * image.height
    if pixels > MAX_PIXELS:
        raise Image.DecompressionBombError
    if max(image.size) > MAX_SIDE:
        raise UnreadableImage(f"longer than {MAX_SIDE} pixels")
    # JPEG decodes faster at a reduced size; the margin keeps the result sharp.
    image.draft(None, (3 * max(frame.size) // 2,) * 2)
    if image.format in ("JPEG", "MPO") and not image.info.get("progressive"):
        pixels = image.width * image.height
    limit = _MEGAPIXELS.get(str(image.format), _OTHER_MEGAPIXELS)
    if pixels > limit * 10**6:
        raise UnreadableImage(f"larger than {limit} megapixels, the limit for its format")
    return pixels / (limit * 10**6)


def resize(pixels: np.ndarray, frame: Frame) -> np.ndarray:
    """Give a uint8 array of 1, 3 or 4 channels the treatment that a file gets."""
    if pixels.shape == (*frame.size, 3):
        return pixels
    return _framed(
        _opaque(Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)), frame
    )


def _shown(image: Image.Image, path: str) -> Image.Image:
    """Upright, opaque and of 8 bits, with no more than two copies in memory at a time."""
    is_deep_colour = depth.is_deep_colour(image)
    image.load()  # This already turns a TIFF, and drops its tag.
    # Pillow's `exif_transpose` also rewrites the other tags, and fails on a mistyped one.
    turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    if is_deep_colour:
        depth.brighten_colour(image, path)
    shown = image
    if image.mode.startswith("I") or image.mode == "F":
        shown = _in_strips(image, depth.to_eight_bits(image))
    elif image.mode not in ("RGB", "L") or image.has_transparency_data:
        shown = _in_strips(image, _opaque)
    if shown is not image:
        image.close()
    return shown if turn is None else shown.transpose(turn)


def _in_strips(image: Image.Image, convert: Callable[[Image.Image], Image.Image]) -> Image.Image:
    rows = max(_STRIP // image.width, 1)
    result = Image.new(convert(image.crop((0, 0, 1, 1))).mode, image.size)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        result.paste(convert(strip), (0, top))
    return result


def _framed(image: Image.Image, frame: Frame) -> np.ndarray:
    size = frame.size[::-1]
    resized = (
        ImageOps.fit(image, size, RESAMPLING)
        if frame.keep_aspect
        else image.resize(size, RESAMPLING)
    )
    return np.asarray(resized.convert("RGB"))


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode == "CMYK":
        return profiles.from_cmyk(image)
    if image.has_transparency_data:
        page = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(page, image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("RGB", "L") else image.convert("RGB")
