import os
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from helpers import invoke, write_classes
from PIL import Image

from keras_cbp import InputError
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


def test_beyond_the_budget_images_stream_and_old_folders_go(tmp_path, monkeypatch):
    old, new = (write_classes(tmp_path / name, "ab") for name in ("old", "new"))
    expected, _ = load(old)
    monkeypatch.setattr(cache, "_in_use", set())
    monkeypatch.setenv("KERAS_CBP_CACHE_GB", "1.2e-6")
    pixels, decoded = load(new)
    assert np.array_equal(pixels, expected) and 8 < decoded < 16
    (kept,) = cache.usage()
    assert str(new) in kept.about and kept.size <= 1200


def test_users_see_and_clear_it(tmp_path):
    load(write_classes(tmp_path / "d", "ab"))
    (cache.root() / "mine.txt").touch()
    assert "at 8 x 8" in invoke("cache")
    assert "at 8 x 8" not in invoke("cache", "--clear")
    assert (cache.root() / "mine.txt").exists()


@pytest.mark.parametrize("place", [0, 5, 8, 40, 150, None])
def test_an_altered_or_zero_filled_entry_is_a_miss(place):
    entries = cache.CacheFolder("features", "some", 200)
    content = bytes(range(200))
    entries.write("key", content)
    assert entries.read("key") == content and entries.read("key", 10) == content[:10]
    file = entries.folder / "key"
    stored = bytearray(file.read_bytes())
    (entries.folder / "other").write_bytes(stored)
    assert entries.read("other") is None
    if place is None:
        stored = bytes(len(stored))
    else:
        stored[place] ^= 1
    file.write_bytes(stored)
    assert entries.read("key", 56 if place in (0, 40) else None) is None


def test_it_deletes_only_what_it_wrote(tmp_path, monkeypatch):
    mine = [
        "images/cat/1.jpg",
        "images/cat/about.txt",
        f"features/{'a' * 32}/about.txt",
        "compiled/x",
    ]
    earlier = f"images/{cache.digest('of release 0.1')}"
    for name in (*mine, f"{earlier}/about.txt", f"{earlier}/entry"):
        (cache.root() / name).parent.mkdir(parents=True, exist_ok=True)
        (cache.root() / name).write_text("of release 0.1")
    monkeypatch.setenv("KERAS_CBP_CACHE_GB", "0")
    load(write_classes(tmp_path / "d", "ab"))
    assert not (cache.root() / earlier).exists()
    cache.clear()
    left = [file for file in cache.root().rglob("*") if file.is_file()]
    assert sorted(left) == sorted(cache.root() / name for name in mine)


def test_writing_while_another_evicts():
    done = threading.Event()

    def evict():
        while not done.is_set():
            cache.clear()

    with ThreadPoolExecutor() as pool:
        others = [pool.submit(evict) for _ in range(2)]
        try:
            for number in range(100):
                entries = cache.CacheFolder("features", f"{number // 20}", 3)
                entries.write("key", b"abc")
                assert entries.read("key") in (None, b"abc")
        finally:
            done.set()
    assert [other.result() for other in others] == [None, None]
    cache.clear()
    entries.write("key", b"abc")
    assert entries.read("key") == b"abc" and len(cache.usage()) == 1


@pytest.mark.parametrize("budget", ["inf", "nan", "-1", "1e300", "much"])
def test_absurd_budgets(budget, monkeypatch):
    monkeypatch.setenv("KERAS_CBP_CACHE_GB", budget)
    with pytest.raises(InputError, match="KERAS_CBP_CACHE_GB must be"):
        cache.CacheFolder("images", "some")
