import json

import numpy as np
import pytest
from helpers import invoke, metrics, rows, write_classes
from scipy import io, linalg
from tiny_siglip import write_siglip_with_text

import keras_cbp
from keras_cbp import InputError
from keras_cbp.backbones import text
from keras_cbp.data.reading.attributes import read_xlsa17
from keras_cbp.methods.zero_shot.sae import solve_sylvester
from keras_cbp.settings.backbone import Backbone

UNSEEN = [1, 6, 11]
SMALL = {
    "method.width": 16,
    "method.noise": 0.2,
    "method.dropout": 0.1,
    "method.learning_rate": 1e-2,
    "method.generated_ratio": 1,
}
GAN = {
    "method": {"name": "f_clswgan", "hidden": 64, "repeats": 2, "learning_rate": 1e-2},
    "method.generated_ratio": 1,
    "train.steps": 600,
}


@pytest.fixture(scope="module")
def xlsa17(tmp_path_factory):
    """In the official layout: columns, 1-based unsigned indices, and scattered seen classes."""
    folder, random = tmp_path_factory.mktemp("xlsa17"), np.random.default_rng(0)
    attributes = np.array([[number >> bit & 1 for bit in range(4)] for number in range(16)]) - 0.5
    labels = np.arange(640) % 16
    features = attributes[labels] @ random.normal(size=(4, 12)) + random.normal(0, 0.1, (640, 12))
    unseen, held = np.isin(labels, UNSEEN), np.arange(640) >= 480
    masks = {"trainval": ~unseen & ~held, "test_seen": ~unseen & held, "test_unseen": unseen}
    splits = {
        f"{name}_loc": np.flatnonzero(mask).astype("uint16")[:, None] + 1
        for name, mask in masks.items()
    }
    names = np.array([[f"class+{number}"] for number in range(16)], object)
    io.savemat(
        folder / "att_splits.mat", {"att": attributes.T, "allclasses_names": names, **splits}
    )
    io.savemat(
        folder / "res101.mat",
        {"features": features.T, "labels": labels.astype("uint8")[:, None] + 1},
    )
    return folder


@pytest.mark.once
def test_the_reader(xlsa17):
    data = read_xlsa17(xlsa17)
    assert data.attributes.shape == (16, 4) and data.classes.names[3] == "class+3"
    assert set(range(16)) - set(data.train.labels) == set(UNSEEN)
    assert data.train.labels[:2].tolist() == [0, 2] and len(data.test) == 130 + 120


@pytest.mark.once
def test_the_sylvester_solution():
    left, right = (
        each @ each.T for each in (np.random.default_rng(0).normal(size=(n, 9)) for n in (3, 5))
    )
    product = np.arange(15.0).reshape(3, 5)
    assert np.allclose(
        solve_sylvester(left, right, product), linalg.solve_sylvester(left, right, product)
    )


@pytest.mark.parametrize(
    "settings",
    [
        SMALL,
        {"method.name": "sae", "train.steps": 1},
        pytest.param(GAN, marks=pytest.mark.once),
    ],
    ids=["minmax", "sae", "f_clswgan"],
)
def test_unseen_classes_are_recognised(xlsa17, tmp_path, settings):
    changes = {"train.steps": 200, "train.batch_size": 64, "outputs.report": False} | settings
    run = keras_cbp.run(
        "zero_shot_cub", xlsa17, out=tmp_path / "run", settings=changes, verbose=False
    )
    unseen, seen, both = (
        metrics(run)[key] for key in ("unseen_accuracy", "seen_accuracy", "harmonic_mean")
    )
    assert unseen > 50 and seen > 70 and np.isclose(both, 2 * unseen * seen / (unseen + seen))
    assert f"Harmonic mean    {both:.1f}%" in invoke("evaluate", run, xlsa17)


@pytest.mark.once
def test_own_folders(presets, tmp_path):
    everything = write_classes(tmp_path / "all", ["flat", "tall", "plaid"], 5)
    seen, table = write_classes(tmp_path / "seen", ["flat", "tall"], 5), tmp_path / "a.csv"
    settings = SMALL | {"attributes": table, "train.steps": 4, "train.batch_size": 8}
    settings |= {"backbone.name": presets["dinov2"], "backbone.image_size": 28}
    table.write_text("class,across,down\nplaid,1,1\nFlat,1,0\n")
    with pytest.raises(InputError, match="'tall' has images, but no attributes"):
        keras_cbp.run("zero_shot", seen, out=tmp_path / "run", settings=settings)

    table.write_text("class,across,down\nplaid,1,1\nFlat,1,0\ntall,0,1\n")
    run = keras_cbp.run("zero_shot", seen, out=tmp_path / "run", settings=settings, verbose=False)
    assert json.loads((run / "model.json").read_text())["unseen"] == ["plaid"]
    assert metrics(run)["unseen_accuracy"] is None and metrics(run)["source_images"] == 8
    invoke("predict", run, everything, "--out", tmp_path / "p.csv")
    assert len(rows(tmp_path / "p.csv")) == 15 and "Unseen classes" in invoke(
        "evaluate", run, everything
    )

    settings |= {"unseen": ["plaid"], "outputs": {"model": False, "report": False}}
    held = metrics(
        keras_cbp.run(
            "zero_shot", everything, out=tmp_path / "held", settings=settings, verbose=False
        )
    )
    assert (held["source_images"], held["scored_images"]) == (8, 7)


@pytest.mark.once
def test_class_names_serve_as_attributes(presets, tmp_path):
    seen = write_classes(tmp_path / "seen", ["flat", "tall"], 5)
    for old, new in (("flat", "cat"), ("tall", "dog")):
        (seen / old).rename(seen / new)
    backbone = {"name": str(write_siglip_with_text(tmp_path / "siglip")), "image_size": 28}
    settings = {"backbone": backbone, "new_classes": ["leaf"], "outputs.report": False}
    run = keras_cbp.run("zero_shot_names", seen, out=tmp_path / "run", settings=settings)
    assert json.loads((run / "model.json").read_text())["unseen"] == ["leaf"]

    captions = [f"this is a photo of {name}." for name in ("cat", "dog", "leaf")]
    names = text.embed(Backbone.parse(backbone), captions)
    scores = keras_cbp.load_model(run).predict(names, verbose=0)
    assert np.allclose(np.log(scores / scores[:, :1]) / 20, names @ (names - names[0]).T, atol=1e-4)

    for change, message in [
        ({"backbone.name": presets["dinov2"]}, "a backbone that reads class names"),
        ({"attributes": tmp_path / "a.csv"}, "a row there"),
        ({"new_classes": ["Cat"]}, "none is unseen"),
    ]:
        with pytest.raises(InputError, match=message):
            keras_cbp.run("zero_shot_names", seen, out=tmp_path / "no", settings=settings | change)
    with pytest.raises(InputError, match="3 attributes cannot be compared with 8 features"):
        keras_cbp.NearestAttributes(8, np.eye(3), [2])
