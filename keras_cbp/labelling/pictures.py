"""The images that the page may show. It knows them by number, since a path may tell the class."""

import io

import numpy as np
from PIL import ExifTags, Image

from keras_cbp.data.reading import decoding
from keras_cbp.data.reading.domains import Domain
from keras_cbp.deploy import evidence
from keras_cbp.settings.augmentation import Frame

SIDES = {"large": 1280, "small": 320}
_SIDEWAYS = (5, 6, 7, 8)


class Pictures:
    """The target's rows keep their numbers, and other images follow them."""

    def __init__(self, target: Domain) -> None:
        self._places = [(target, row) for row in range(len(target))]

    def add(self, domain: Domain, row: int) -> int:
        self._places.append((domain, row))
        return len(self._places) - 1

    def jpeg(self, number: int, side: int) -> bytes:
        """Whole and upright, with no metadata. Raises `UnreadableImage` if the file has gone."""
        domain, row = self._places[number]
        if evidence.is_file(name := domain.names[row]):
            pixels = decoding.decode(name, _whole(name, side))
        else:
            pixels = domain.images[np.array([row])][0]
        content = io.BytesIO()
        Image.fromarray(pixels).save(content, "JPEG", quality=92, subsampling=0)
        return content.getvalue()


def _whole(path: str, side: int) -> Frame:
    """The frame that has the upright image's shape, and no side longer than `side`."""
    try:
        with Image.open(path, formats=decoding.FORMATS) as image:
            width, height = image.size
            # A TIFF states its upright size, though it still has the tag.
            is_turned = image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
            if is_turned and image.format != "TIFF":
                width, height = height, width
    except OSError as error:
        raise decoding.UnreadableImage(str(error)) from None
    scale = min(side / max(width, height), 1)
    return Frame((max(round(height * scale), 1), max(round(width * scale), 1)))
