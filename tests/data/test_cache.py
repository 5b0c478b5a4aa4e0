import os
from unittest import mock

import numpy as np
import pytest
from helpers import invoke, write_classes
from PIL import Image

from keras_cbp.data import cache
from keras_cbp.data.reading import images
from keras_cbp.settings.augmentation import Frame

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("empty_cache")]


def load(folder):
    """The pixels, and how many files were decoded for them."""
    with mock.patch.object(images, "decode", wraps=images.decode) as decode:
        files = images.FileImages(sorted(map(str, folder.glob("*/*"))), Frame((8, 8)))
        return files[np.arange(len(files))], decode.call_count


def test_only_changed_files_are_decoded_again(tmp_path):
    folder = write_classes(tmp_path / "d", "ab", suffix="bmp")
    assert [load(folder)[1], load(folder)[1]] == [8, 0]
    file = folder / "a" / "0_0.bmp"
    before = file.stat()
    Image.new("RGB", (24, 24), "red").save(file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    pixels, decoded = load(folder)
    assert decoded == 1 and (pixels[0] == (255, 0, 0)).all()


def test_a_damaged_entry_is_only_a_miss(tmp_path):
    folder = write_classes(tmp_path / "d", "ab")
    expected, _ = load(folder)
    for entry in cache.usage()[0].folder.glob("?" * 32):
        entry.write_bytes(entry.read_bytes()[:100])
    assert np.array_equal(load(folder)[0], expected)


def test_beyond_the_budget_images_stream_and_old_shelves_go(tmp_path, monkeypatch):
    old, new = (write_classes(tmp_path / name, "ab") for name in ("old", "new"))
    expected, _ = load(old)
    monkeypatch.setattr(cache, "_in_use", set())
    monkeypatch.setenv("KERAS_CBP_CACHE_GB", "1.2e-6")
    pixels, decoded = load(new)
    assert np.array_equal(pixels, expected) and 8 < decoded < 16
    (shelf,) = cache.usage()
    assert str(new) in shelf.about and shelf.size <= 1200


def test_users_see_and_clear_it(tmp_path):
    load(write_classes(tmp_path / "d", "ab"))
    (cache.root() / "mine.txt").touch()
    assert "at 8 x 8" in invoke("cache")
    assert "at 8 x 8" not in invoke("cache", "--clear")
    assert (cache.root() / "mine.txt").exists()
