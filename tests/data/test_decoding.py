import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from keras_cbp.data.reading.decoding import UnreadableImage, decode
from keras_cbp.settings.augmentation import Frame

pytestmark = pytest.mark.once
ORANGE = (200, 100, 50)


def decoded(tmp_path, image, name="a.png", **options):
    image.save(tmp_path / name, **options)
    return decode(str(tmp_path / name), Frame((8, 8))).astype(int)


@pytest.mark.parametrize("name", ["a.JPG", "a.png", "a.WebP", "a.bmp", "a.TIFF", "葉 ü.jpeg"])
def test_formats(tmp_path, name):
    assert np.abs(decoded(tmp_path, Image.new("RGB", (40, 30), ORANGE), name) - ORANGE).max() <= 3


@pytest.mark.parametrize(
    ("image", "name", "shown"),
    [
        (Image.new("L", (9, 9), 70), "a.png", (70, 70, 70)),
        (Image.new("1", (9, 9), 1), "a.png", (255, 255, 255)),
        (Image.fromarray(np.full((9, 9), 70 * 257, "uint16")), "a.png", (70, 70, 70)),
        (Image.fromarray(np.full((9, 9), 70 * 257, "uint16")), "a.tif", (70, 70, 70)),
        (Image.fromarray(np.full((9, 9), 0.2, "float32")), "a.tif", (51, 51, 51)),
        (Image.new("RGB", (9, 9), ORANGE).quantize(), "a.png", ORANGE),
        (Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "a.png", (255, 255, 255)),
        (Image.new("LA", (9, 9), (0, 128)), "a.png", (127, 127, 127)),
        (Image.new("RGB", (9, 9), ORANGE).convert("CMYK"), "a.jpg", ORANGE),
    ],
)
def test_modes_give_what_a_viewer_shows(tmp_path, image, name, shown):
    assert np.abs(decoded(tmp_path, image, name) - shown).max() <= 2


def test_exif_rotation(tmp_path):
    upright = np.zeros((64, 32, 3), "uint8")
    upright[:32] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = Image.fromarray(upright).transpose(Image.Transpose.ROTATE_90)
    pixels = decoded(tmp_path, stored, "a.jpg", exif=exif)
    assert pixels[:3].min() > 240 and pixels[5:].max() < 15


def test_the_pixel_limit_is_applied_to_the_header(tmp_path):
    file = io.BytesIO()
    Image.new("L", (1, 1)).save(file, "PNG")
    png = bytearray(file.getvalue())
    png[16:24] = struct.pack(">II", 60_000, 60_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    with pytest.raises(UnreadableImage, match="250 megapixels"):
        decode(str(tmp_path / "huge.png"), Frame((8, 8)))


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "BMP", "TIFF"]),
    st.integers(0, 400),
    st.binary(max_size=4),
    st.booleans(),
)
def test_damaged_files_decode_or_give_a_reason(tmp_path_factory, form, place, junk, cut):
    file = io.BytesIO()
    Image.fromarray(np.arange(768, dtype="uint8").reshape(16, 16, 3)).save(file, form)
    whole = file.getvalue()
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(whole[:place] + junk + (b"" if cut else whole[place + len(junk) :]))
    try:
        assert decode(str(path), Frame((8, 8))).shape == (8, 8, 3)
    except UnreadableImage as reason:
        assert str(reason)


def test_keeping_the_aspect_cuts_off_the_ends(tmp_path):
    wide = np.zeros((16, 64, 3), "uint8")
    wide[:, 16:48] = 255
    assert decoded(tmp_path, Image.fromarray(wide)).min() == 0
    assert decode(str(tmp_path / "a.png"), Frame((8, 8), keep_aspect=True)).min() == 255


def exif(*tags):
    """From (number, type, count, four bytes), which may be what Pillow would refuse to write."""
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    return b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_even_beside_a_mistyped_tag(tmp_path, orientation):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (8, 8, 3), "uint8"))
    turned, resolution_as_text = (274, 3, 1, bytes([orientation])), (282, 2, 3, b"72")
    image.save(tmp_path / "clean.png", exif=exif(turned))
    expected = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "clean.png")))
    assert np.array_equal(decoded(tmp_path, image, exif=exif(turned, resolution_as_text)), expected)
    assert np.array_equal(decoded(tmp_path, image, "a.tif", exif=exif(turned)), expected)
