import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from keras_cbp.data.reading.decoding import UnreadableImage, decode
from keras_cbp.settings.augmentation import Frame

pytestmark = pytest.mark.once
ORANGE = (200, 100, 50)


def decoded(tmp_path, image, name="a.png", **options):
    image.save(tmp_path / name, **options)
    return decode(str(tmp_path / name), Frame((8, 8))).astype(int)


@pytest.mark.parametrize(
    "name", ["a.JPG", "a.png", "a.WebP", "a.bmp", "a.TIFF", "a.avif", "葉 ü.jpeg"]
)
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


@pytest.mark.parametrize(
    ("size", "reason"),
    [((60_000, 60_000), "250 mega"), ((15_000, 15_000), "100 mega"), ((1, 10**7), "longer than")],
)
def test_the_pixel_limit_is_applied_to_the_header(tmp_path, size, reason):
    file = io.BytesIO()
    Image.new("L", (1, 1)).save(file, "PNG")
    png = bytearray(file.getvalue())
    png[16:24] = struct.pack(">II", *size)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    with pytest.raises(UnreadableImage, match=reason):
        decode(str(tmp_path / "huge.png"), Frame((8, 8)))


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "BMP", "TIFF", "AVIF"]),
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


def test_a_turned_heic():
    pixels = decode(str(Path(__file__).parent / "files" / "turned.heic"), Frame((8, 8))).astype(int)
    assert np.abs(pixels[:2] - ORANGE).max() <= 4 and pixels[6:].max() <= 4


RAMP = np.linspace(0, 1, 64).reshape(8, 8)


@pytest.mark.parametrize(
    ("white", "dtype", "name"),
    [
        *((white, "float32", "a.tif") for white in (1, 255, 4095, 65535)),
        *((white, "uint16", "a.png") for white in (255, 1023, 4095, 16383, 65535)),
        (4095, ">u2", "a.tif"),
        (4095, "int32", "a.tif"),
    ],
)
def test_deep_images_are_scaled_whatever_one_pixel_holds(tmp_path, white, dtype, name):
    values = (0.8 * RAMP * white).astype(dtype)
    odd = [1.001, np.nan, np.inf, -np.inf, 1e30, -9999, -1] if dtype == "float32" else [65535]
    for values[0, 0] in [0, *odd]:
        pixels = decoded(tmp_path, Image.fromarray(values), name)[..., 0]
        assert np.abs(pixels - 0.8 * 255 * RAMP).ravel()[1:].max() <= 1


def test_other_ranges_are_stretched_and_dark_images_stay_dark(tmp_path):
    for values in (RAMP * 6 - 3, RAMP * 5, RAMP * 10**6):
        pixels = decoded(tmp_path, Image.fromarray(values.astype("float32")), "a.tif")
        assert np.abs(pixels[..., 0] - 255 * RAMP).max() <= 5
    dark = (RAMP * 12).round().astype("uint16")
    assert np.array_equal(decoded(tmp_path, Image.fromarray(dark * 257))[..., 0], dark)


@pytest.mark.parametrize("white", [1023, 4095, 65535])
def test_deep_colour(tmp_path, white):
    """Pillow cannot write such a file."""
    shares = np.stack([RAMP, 1 - RAMP, RAMP / 2], -1)
    rows = b"".join(b"\0" + row.tobytes() for row in (shares * white).round().astype(">u2"))
    header = struct.pack(">IIBBBBB", 8, 8, 16, 2, 0, 0, 0)
    png = b"\x89PNG\r\n\x1a\n"
    for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"):
        png += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    (tmp_path / "a.png").write_bytes(png)
    assert np.abs(decode(str(tmp_path / "a.png"), Frame((8, 8))) - shares * 255).max() <= 1


def test_deep_colour_in_separate_planes_is_refused(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.tif")
    planar = struct.pack("<HHI", 284, 3, 1)
    tiff = (tmp_path / "a.tif").read_bytes().replace(b"\x08\0" * 3, b"\x10\0" * 3)
    (tmp_path / "a.tif").write_bytes(tiff.replace(planar + b"\1", planar + b"\2"))
    with pytest.raises(UnreadableImage, match="separate planes"):
        decode(str(tmp_path / "a.tif"), Frame((8, 8)))


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# Columns are the primaries in XYZ, at the profiles' white of D50.
P3_XYZ = np.array([[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]])
SRGB_XYZ = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])


def profile(space, tags):
    start = 132 + 12 * len(tags)
    table, body = b"", b""
    for name, content in tags.items():
        table += name + struct.pack(">II", start + len(body), len(content))
        body += content
    header = struct.pack(">I", start + len(body)) + SRGB[4:16] + space + SRGB[20:128]
    return header + struct.pack(">I", len(tags)) + table + body


def fixed(*numbers):
    return struct.pack(f">{len(numbers)}i", *(round(each * 65536) for each in numbers))


def rgb_profile(primaries):
    curve = b"para\0\0\0\0\0\3\0\0" + fixed(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    tags = {}
    for letter, primary in zip((b"r", b"g", b"b"), primaries.T, strict=True):
        tags |= {letter + b"XYZ": b"XYZ \0\0\0\0" + fixed(*primary), letter + b"TRC": curve}
    return profile(b"RGB ", tags)


def encoded(linear):
    return 255 * (1.055 * linear ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.webp", "a.avif"])
def test_display_p3(tmp_path, name):
    linear = ((np.array(ORANGE) / 255 + 0.055) / 1.055) ** 2.4
    expected = encoded(np.linalg.solve(SRGB_XYZ, P3_XYZ @ linear))
    image = Image.new("RGB", (16, 16), ORANGE)
    pixels = decoded(tmp_path, image, name, icc_profile=rgb_profile(P3_XYZ), quality=100)
    assert np.abs(pixels - expected).max() <= 4 < np.abs(expected - ORANGE).max() / 3


def test_a_grey_profile(tmp_path):
    linear = profile(b"GRAY", {b"kTRC": b"para" + bytes(8) + fixed(1)})
    pixels = decoded(tmp_path, Image.new("L", (8, 8), 51), icc_profile=linear)
    assert np.abs(pixels - encoded(0.2)).max() <= 1
    assert (decoded(tmp_path, Image.new("RGB", (8, 8), ORANGE), icc_profile=linear) == ORANGE).all()


@pytest.mark.parametrize("icc", [SRGB, rgb_profile(SRGB_XYZ), b"junk", SRGB[:200]], ids=len)
def test_srgb_and_damaged_profiles_change_no_pixel(tmp_path, icc):
    pixels = np.random.default_rng(0).integers(0, 256, (8, 8, 3), "uint8")
    assert np.array_equal(decoded(tmp_path, Image.fromarray(pixels), icc_profile=icc), pixels)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_the_largest_images_stay_under_a_gigabyte_on_any_number_of_threads(tmp_path):
    options = {"compress_level": 1, "exif": exif((274, 3, 1, b"\3"))}
    Image.new("LA", (10_000, 10_000), (9, 255)).save(tmp_path / "a.png", **options)
    code = (
        "from concurrent.futures import ThreadPoolExecutor as Pool\n"
        "from keras_cbp.data.reading.decoding import Frame, decode\n"
        f"results = Pool(2).map(decode, [{str(tmp_path / 'a.png')!r}] * 2, [Frame((8, 8))] * 2)\n"
        "assert [(each == 9).all() for each in results] == [True, True]\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT)) < 2**20
