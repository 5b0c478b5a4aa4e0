import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from helpers import write_classes
from hypothesis import given
from hypothesis import strategies as st

from keras_cbp import InputError, pair, progress
from keras_cbp.data.reading import domains, misreadings
from keras_cbp.data.reading.classes import Classes
from keras_cbp.settings.augmentation import Frame

pytestmark = pytest.mark.once
FRAME = Frame((8, 8))


@pytest.fixture
def said():
    with mock.patch.object(progress, "say") as say:
        yield lambda: "\n".join(call.args[0] for call in say.call_args_list)


def tree(root, layout):
    """Two empty images in each folder of a layout such as `{train,test}/{cat,dog} extra`."""
    for pattern in layout.split():
        folders = [root]
        for level in pattern.split("/"):
            names = level.strip("{}").replace("+", " ").split(",")
            folders = [folder / name for folder in folders for name in names]
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "1.jpg").touch()
            (folder / "2.jpg").touch()
    return root


def classes_of(place, chosen=None):
    return domains.list_source([str(place)], chosen and {name: name for name in chosen})[1].names


@pytest.mark.parametrize(
    "layout",
    [
        "{training_set,test_set}/{cat,dog}",
        "training_set/training_set/{cat,dog} test_set/test_set/{cat,dog}",
        "seg_train/seg_train/{cat,dog} seg_test/seg_test/{cat,dog} seg_pred/seg_pred",
        "{TrainData,testdata,Val2017}/{cat,dog}",
        "{fold1,fold2}/{cat,dog}",
        "train/images/{cat,dog} test/{cat,dog} samples",
        "train/{cat,dog} test/images val/all_classes",
        "{train,test}/{cat,dog} pets/{train,test}/{cat,dog}",
        "train/cat/old train/dog val/cat/young",
        "{cat,dog}/{train,test}",
        "{cat,dog}/images",
        "cat/{tabby,persian} dog/{pug,collie}",
        "{cat,dog,no_label}",
        "labelled/{cat,dog} Unlabeled/day1",
        "train/{cat,dog,_unlabelled,not+labeled}",
    ],
)
def test_only_classes_become_classes(tmp_path, layout):
    (listing,), classes = domains.list_source([str(tree(tmp_path, layout))])
    assert classes.names == ["cat", "dog"]
    for path, label in listing.labels.items():
        assert {label} - {None} == {"cat", "dog"} & set(Path(path).parts)


@pytest.mark.parametrize(
    "names",
    [
        "car,train", "invalid,valid", "bullet train,test tube,train", "background,none,other",
        "+,-,=", "-1,1", "A,B,a", "10,10.000", "01,1",
    ],
)  # fmt: skip
def test_classes_that_only_look_odd(tmp_path, names):
    for split in ("train", "validation"):
        for name in names.split(","):
            (tree(tmp_path / split, "x") / "x").rename(tmp_path / split / name)
    (listing,), classes = domains.list_source([str(tmp_path)])
    assert sorted(classes.names) == names.split(",")
    stored = Classes(classes.names)
    assert all(
        stored.names[stored.index(n)] == Path(p).parent.name for p, n in listing.labels.items()
    )


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("{train,valid,test}", "has no labels"),
        ("{train,val}/images", "has no labels"),
        ("images/{train2017,val2017}", "has no labels"),
        ("{train,test,samples}", "look like splits"),
        ("{images,masks}", "place for images"),
        ("{siteA,siteB}/{cat,dog}", "siteA, siteB, or those within them: cat, dog"),
        ("train/{cat,dog} samples", "within them: cat, dog"),
        ("train/{cat,dog} test/{day1,day2}", "no class folder in common"),
        ("{cat,dog,unknown}", "'unknown' may be a class"),
        ("{cat,dog,_background_}", "'_background_' may be a class"),
    ],
)
def test_doubtful_folders_are_refused_until_classes_are_named(tmp_path, layout, message):
    with pytest.raises(InputError, match=message):
        classes_of(tree(tmp_path, layout))
    if "cat" in layout:
        assert classes_of(tmp_path, ["dog", "cat"]) == ["dog", "cat"]
        assert pair(tmp_path, classes=["dog", "cat"]).classes == ["dog", "cat"]


def test_a_split_is_not_the_class_of_the_same_name(tmp_path):
    known = Classes(["car", "train"])
    for number, layout in enumerate(["{train,test}", "train/{monday,tuesday}"]):
        listing = domains.list_images(str(tree(tmp_path / str(number), layout)), "target", known)
        assert {known.index(name) for name in listing.labels.values()} == {-1}


def test_spellings_merge_unless_their_folders_lie_side_by_side(tmp_path):
    assert classes_of(tree(tmp_path / "1", "train/{Cat,dog} test/{cat,dog}")) == ["Cat", "dog"]
    tree(tmp_path / "2", "{A,a,B}")
    assert classes_of(tmp_path / "2", ["a", "A"]) == ["a", "A"]
    with pytest.raises(InputError, match="both 'A' and 'a'"):
        classes_of(tmp_path / "2", ["A", "B"])
    assert len(Classes.found(["10", "10,000", "10.0", "010"])) == 2


@given(st.lists(st.text("aA01 _.,", min_size=1, max_size=4), max_size=6))
def test_each_class_answers_to_its_own_name(names):
    for classes in (Classes(names), Classes.found(names), Classes(names[:2]).extended(names)):
        assert [classes.index(name) for name in classes.names] == list(range(len(classes)))
        assert all(classes.index(name) >= 0 for name in names)


def test_flat_splits_with_their_own_label_files(tmp_path):
    tree(tmp_path, "{train,valid,test}")
    for split, marks in {"train": "1, 0, 0", "valid": "0, 1, 0", "test": "0, 0, 1"}.items():
        text = f"filename, cat, dog, Unlabeled\n1.jpg, {marks}\n"
        (tmp_path / split / "_classes.csv").write_text(text)
    labels = domains.list_images(str(tmp_path), "source").labels
    assert {path: name for path, name in labels.items() if name} == {
        str(tmp_path / "train" / "1.jpg"): "cat",
        str(tmp_path / "valid" / "1.jpg"): "dog",
    }


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.7", "6 of its 8 images are each a class"),
        ("cat cat dog dog cat|dog cat dog dog", "names several classes"),
        ("A A a a B B B B", "'A', 'a' may be one class or two"),
        ("cat_train cat_test dog_train dog_test " * 2, "look like splits"),
        ("Cat cat dog dog N/A nan ? -1", None),
    ],
)
def test_doubtful_label_files(tmp_path, labels, message):
    files = sorted(tree(tmp_path, "{p,q,r,s}").glob("*/*"))
    rows = [f"{file},{label}\n" for file, label in zip(files, labels.split(), strict=True)]
    (tmp_path / "l.csv").write_text("".join(rows))
    if message is None:
        assert classes_of(tmp_path / "l.csv") == ["Cat", "dog"]
    else:
        with pytest.raises(InputError, match=message):
            classes_of(tmp_path / "l.csv")


@pytest.mark.parametrize("linked", [False, True])
def test_links_never_relabel(tmp_path, linked):
    real = tree(tmp_path / "real", "{cat,dog} dog/pug")
    tree(tmp_path, "sibling")
    for link, to in {"cat/a": "dog", "cat/b": "dog/pug", "canine": "dog", "cat/up": ".."}.items():
        (real / link).symlink_to(real / to)
    root = tmp_path / "links" if linked else real
    if linked:
        root.mkdir()
        for name in ("cat", "dog"):
            (root / name).symlink_to(real / name)
    labels = domains.list_images(str(root), "source").labels
    assert list(labels.values()) == ["cat"] * 2 + ["dog"] * 4


def load(place):
    return domains.load_source(*domains.list_source([str(place)]), FRAME)


def test_classes_are_printed_and_copies_are_named(tmp_path, said):
    write_classes(tmp_path, ["cat", "dog"])
    shutil.copy(tmp_path / "cat" / "0_0.png", tmp_path / "dog" / "copy.png")
    load(tmp_path)
    assert "Classes: cat (4), dog (5)." in said() and "copy.png (dog)" in said()
    shutil.copytree(tmp_path / "cat", tmp_path / "all")
    with pytest.raises(InputError, match="Most images of 'all', 'cat' are in another class"):
        load(tmp_path)


def test_a_thousand_classes_are_printed_compactly(said):
    misreadings.announce_classes(Classes(map(str, range(1000))), np.arange(2500) % 1000)
    assert said().endswith("29 (3), and 970 more with 2 to 3 images each.") and len(said()) < 400


@pytest.mark.parametrize(("label", "folder", "scored"), [(0, "x", 0), ("b", "x", 0), ("b", "b", 4)])
def test_one_label_on_every_line_is_not_scored(tmp_path, said, label, folder, scored):
    files = write_classes(tmp_path, [folder]).glob("*/*")
    (tmp_path / "l.txt").write_text("".join(f"{file} {label}\n" for file in files))
    classes = Classes(["0", "b"])
    listing = domains.list_images(str(tmp_path / "l.txt"), "target", classes)
    assert (domains.load_target([listing], classes, FRAME).labels >= 0).sum() == scored
    assert ("none is scored" in said()) == (not scored)
