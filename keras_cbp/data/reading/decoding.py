"""One image file or array to the RGB pixels that a viewer shows."""

import io
import os

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from keras_cbp.settings.augmentation import Frame

Size = tuple[int, int]

MAX_PIXELS = 250_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "PPM", "GIF")
RESAMPLING = Image.Resampling.BICUBIC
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


class UnreadableImage(Exception):
    """Carries the reason, in words for the user."""


def decode(path: str, frame: Frame) -> np.ndarray:
    """Read a file as uint8 RGB, resized to `frame`."""
    try:
        if not os.path.isfile(path):
            raise UnreadableImage("no such file")
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            # JPEG decodes faster at a reduced size; the margin keeps the result sharp.
            image.draft(None, (3 * max(frame.size) // 2,) * 2)
            return _framed(_as_shown(_upright(image)), frame)
    except Image.DecompressionBombError:
        raise UnreadableImage(f"larger than {MAX_PIXELS // 10**6} megapixels") from None
    except Image.UnidentifiedImageError:
        raise UnreadableImage("not a JPEG, PNG, WebP, BMP, TIFF, PPM or GIF image") from None
    except (OSError, ValueError, SyntaxError, EOFError, ImageCms.PyCMSError) as error:
        raise UnreadableImage(str(error)) from None


def resize(pixels: np.ndarray, frame: Frame) -> np.ndarray:
    """Give a uint8 array of 1, 3 or 4 channels the treatment that a file gets."""
    if pixels.shape == (*frame.size, 3):
        return pixels
    return _framed(
        _as_shown(Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)), frame
    )


def _upright(image: Image.Image) -> Image.Image:
    """Pillow's `exif_transpose` also rewrites the other tags, and fails on a mistyped one."""
    image.load()  # This already turns a TIFF, and drops its tag.
    turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return image if turn is None else image.transpose(turn)


def _framed(image: Image.Image, frame: Frame) -> np.ndarray:
    size = frame.size[::-1]
    resized = (
        ImageOps.fit(image, size, RESAMPLING)
        if frame.keep_aspect
        else image.resize(size, RESAMPLING)
    )
    return np.asarray(resized.convert("RGB"))


def _as_shown(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow's conversion clips deep images at 255 instead of scaling them.
        values = np.asarray(image, "float32")
        white = 65535 if image.mode != "F" else 1 if values.max() <= 1 else 255
        return Image.fromarray((np.clip(values / white, 0, 1) * 255).round().astype("uint8"))
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        screen = ImageCms.createProfile("sRGB")
        shown = ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB")
        assert shown is not None
        return shown
    if image.has_transparency_data:
        page = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(page, image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("RGB", "L") else image.convert("RGB")
