import json

import numpy as np
import pytest
from helpers import invoke, metrics, rows, write_classes
from scipy import io, linalg

import keras_cbp
from keras_cbp import InputError
from keras_cbp.data.reading.attributes import read_xlsa17
from keras_cbp.methods.zero_shot.sae import solve_sylvester

UNSEEN = [1, 6, 11]
SMALL = {
    "method.width": 16,
    "method.noise": 0.2,
    "method.dropout": 0.1,
    "method.learning_rate": 1e-2,
    "method.generated_ratio": 1,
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
    "settings", [SMALL, {"method.name": "sae", "train.steps": 1}], ids=["minmax", "sae"]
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
