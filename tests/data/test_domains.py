import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import write_classes

from keras_cbp import InputError
from keras_cbp.data import cache
from keras_cbp.data.reading import domains
from keras_cbp.data.reading.decoding import resize
from keras_cbp.settings.augmentation import Frame

pytestmark = pytest.mark.once
FRAME = Frame((8, 8))


def source(*folders, classes=None):
    listings, found = domains.list_source([str(each) for each in folders], classes)
    return domains.load_source(listings, found, FRAME), found


def target(place, classes):
    return domains.load_target([domains.list_images(str(place), "target", classes)], classes, FRAME)


def named(domain, classes):
    """Each image's folder, with the class that it was given."""
    given = [classes.names[label] if label >= 0 else None for label in domain.labels]
    return {
        (Path(name).parent.name, label) for name, label in zip(domain.names, given, strict=True)
    }


@pytest.mark.parametrize("layout", [["."], ["images"], ["a/b"], ["train", "test"]])
def test_wrapping_levels_are_no_classes(tmp_path, layout):
    for level in layout:
        write_classes(tmp_path / level, ["rust", "葉"])
    domain, classes = source(tmp_path)
    assert named(domain, classes) == {("rust", "rust"), ("葉", "葉")}


def test_classes_match_by_name_and_never_by_position(tmp_path):
    _, classes = source(write_classes(tmp_path / "lab", ["back_pack", "bike", "mug"]))
    field = write_classes(tmp_path / "field" / "images", ["Back Pack", "MUG", "unsorted"])
    assert named(target(field.parent, classes), classes) == {
        ("Back Pack", "back_pack"), ("MUG", "mug"), ("unsorted", None),
    }  # fmt: skip


def test_other_folders_are_searched_as_unlabelled(tmp_path):
    _, classes = source(write_classes(tmp_path / "lab", ["a", "b"]))
    found = target(write_classes(tmp_path / "field", ["monday", "tuesday/noon"]), classes)
    assert len(found) == 8 and not found.has_labels


def test_a_recipe_chooses_and_renames_classes(tmp_path):
    lab = write_classes(tmp_path / "lab", ["Apple___healthy", "Apple___scab", "Corn"])
    domain, classes = source(lab, classes={"Apple___scab": "scab", "Apple___healthy": "healthy"})
    assert classes.names == ["scab", "healthy"]
    assert named(domain, classes) == {("Apple___healthy", "healthy"), ("Apple___scab", "scab")}
    field = target(write_classes(tmp_path / "field", ["healthy", "multiple"]), classes)
    assert named(field, classes) == {("healthy", "healthy")}


def test_several_sources_merge(tmp_path):
    first = write_classes(tmp_path / "1", ["a", "b"])
    second = write_classes(tmp_path / "2", ["B", "c"], seed=1)
    domain, classes = source(first, second)
    assert np.bincount(domain.labels).tolist() == [4, 8, 4]
    for row, name in enumerate(domain.names):
        alone = target(name, classes)
        assert np.array_equal(domain.images[np.array([row])], alone.images[np.array([0])])


def test_clutter_is_passed_over_and_unreadable_images_are_listed(tmp_path):
    write_classes(tmp_path, ["a", "b"])
    (tmp_path / "__MACOSX").mkdir()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    for name in (
        ".DS_Store",
        "a/._0.png",
        "a/Thumbs.db",
        "__MACOSX/x.png",
        "a/bad.jpg",
        "b/p.HEIC",
    ):
        (tmp_path / name).write_bytes(b"junk")
    shutil.copy(tmp_path / "a" / "0_0.png", tmp_path / "loose.png")
    domain, classes = source(tmp_path)
    assert len(domain) == 8 and classes.names == ["a", "b"]
    assert {Path(path).name for path in domain.skipped} == {"bad.jpg", "p.HEIC", "loose.png"}


def test_order_does_not_depend_on_folders(photos):
    _, classes = source(photos / "lab")
    assert target(photos / "field", classes).digests == target(photos / "flat", classes).digests


def test_mistakes_are_named(tmp_path, photos):
    (tmp_path / "empty").mkdir()
    (tmp_path / "photos.zip").touch()
    broken = write_classes(tmp_path / "broken", ["a", "b"], 1)
    (broken / "b" / "0_1.png").write_text("no")
    for place, message in {
        tmp_path / "missing": "does not exist",
        tmp_path / "empty": "holds no images",
        tmp_path / "photos.zip": "Unpack",
        write_classes(tmp_path / "one", ["a"]): "single class",
        photos / "flat": "no labels",
        broken: "no readable image of 'b'",
    }.items():
        with pytest.raises(InputError, match=message):
            source(place)
    with pytest.raises(InputError, match="Did you mean 'rust'"):
        source(photos / "lab", classes={"healthy": "healthy", "rusty": "rusty"})


@pytest.mark.parametrize("scale", [1, 1 / 255])
def test_npz(tmp_path, scale):
    grey = np.arange(12, dtype="uint8")[:, None, None] * np.full((12, 5, 5), 20, "uint8")
    labels = np.arange(12)
    np.savez(
        tmp_path / "d.npz", x_train=grey * scale, y_train=labels, x_test=grey[:3], y_test=labels[:3]
    )
    domain, classes = source(tmp_path / "d.npz")
    assert classes.names == [str(label) for label in labels]
    assert np.array_equal(domain.images[np.arange(12)][:, 4, 4, 2], domain.labels * 20)
    assert sorted(target(f"{tmp_path}/d.npz:test", classes).labels) == [0, 1, 2]


def test_npz_mistakes(tmp_path):
    images = np.zeros((4, 5, 5))
    for number, (content, message) in enumerate(
        [
            ({"pictures": images}, "holds pictures"),
            ({"x": images, "y": np.arange(3)}, "4 images and labels"),
            ({"x": images, "y": np.arange(4) / 3}, "not whole numbers"),
            ({"x": images, "y": np.ones((4, 2))}, "several classes"),
            ({"x": images - 1}, "0 to 255"),
            ({"x": np.array([{}])}, "plain arrays"),
        ]
    ):
        np.savez(tmp_path / f"{number}.npz", **content)
        with pytest.raises(InputError, match=message):
            source(tmp_path / f"{number}.npz")


def test_npz_stays_on_disk_and_keeps_its_digests(tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (40, 100, 100, 3), "uint8")
    expected = sorted(cache.digest(f"{FRAME}{x.shape}".encode() + x.tobytes()) for x in images)
    for number, stored in enumerate([images, np.asfortranarray(images), images / 255]):
        np.savez_compressed(tmp_path / f"{number}.npz", x=stored, y=np.arange(40) % 2)
        tracemalloc.start()
        domain, _ = source(tmp_path / f"{number}.npz")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert domain.digests == expected and peak < 0.75 * images.nbytes


def test_tfds_names_through_a_real_builder(tmp_path, monkeypatch):
    import tensorflow_datasets as tfds

    random = np.random.default_rng(0)
    images = [random.integers(0, 256, (9 + number, 8, 3), "uint8") for number in range(6)]

    class TinyLeaves(tfds.core.GeneratorBasedBuilder):
        VERSION = tfds.core.Version("1.0.0")

        def _info(self):
            label = tfds.features.ClassLabel(names=["rust", "unknown"])
            features = tfds.features.FeaturesDict({"x": tfds.features.Image(), "y": label})
            keys = ("x", "y") if self.name == "tiny_leaves" else ("y", "y")
            return tfds.core.DatasetInfo(builder=self, features=features, supervised_keys=keys)

        def _split_generators(self, manager):
            return {"train": self._generate_examples(6), "test": self._generate_examples(2)}

        def _generate_examples(self, count):
            yield from ((row, {"x": images[row], "y": row % 2}) for row in range(count))

    class TinyTable(TinyLeaves):
        pass

    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(tfds.core.utils.gcs_utils, "_is_gcs_disabled", True)
    domain, classes = source("tfds:tiny_leaves")
    pixels = [image.tobytes() for image in domain.images[np.arange(6)]]
    assert classes.names == ["rust", "unknown"]
    assert dict(zip(pixels, domain.labels, strict=True)) == {
        resize(image, FRAME).tobytes(): row % 2 for row, image in enumerate(images)
    }
    assert len(target("tfds:tiny_leaves:test", classes)) == 2
    with pytest.raises(InputError, match="not a set of images"):
        source("tfds:tiny_table")
    with pytest.raises(InputError, match="could not provide 'no_such_set'"):
        source("tfds:no_such_set:train")


def test_typed_answers_are_not_corrected_by_folders(tmp_path):
    _, classes = source(write_classes(tmp_path, ["1", "3", "7"], 2))
    (tmp_path / "answers.csv").write_text("path,label\n1/0_0.png,7\n3/0_1.png,3\n")
    listing = domains.list_images(str(tmp_path / "answers.csv"), "labels", classes)
    assert list(listing.labels.values()) == ["7", "3"]
