"""Images are shown as a viewer shows them."""

import io

import numpy as np
import pytest
from helpers import ROOT
from PIL import Image

from keras_cbp.data.reading.domains import Domain
from keras_cbp.labelling.pictures import Pictures

pytestmark = pytest.mark.once


def shown(file, side):
    pictures = Pictures(Domain(None, [str(file)], [""], np.zeros(1)))
    return Image.open(io.BytesIO(pictures.jpeg(0, side)))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "avif"])
def test_a_turned_photo_is_upright_and_whole(tmp_path, suffix):
    pixels = np.zeros((40, 120, 3), "uint8")
    pixels[:, :12] = 255
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "a private note"
    Image.fromarray(pixels).save(file := tmp_path / f"a.{suffix}", exif=exif)
    image = shown(file, 60)
    assert image.size == (20, 60) and not image.getexif()
    assert np.asarray(image)[:4].min() > 200 and np.asarray(image)[9:].max() < 50
    assert shown(file, 500).size == (40, 120)


def test_heic_keeps_its_upright_shape():
    with Image.open(file := ROOT / "tests/data/files/turned.heic") as image:
        upright = np.asarray(image.convert("RGB"), int)
    assert upright.shape[0] != upright.shape[1]
    assert np.abs(np.asarray(shown(file, 5000)) - upright).mean() < 4
