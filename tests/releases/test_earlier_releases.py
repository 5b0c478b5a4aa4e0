"""What each release wrote still opens. The files in `files/` are never to be made anew."""

import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
from helpers import blob_pair, blobs, invoke, metrics, rows

import keras_cbp

pytestmark = pytest.mark.optimised
FILES = Path(__file__).parent / "files"


@pytest.fixture
def stored(release, tmp_path):
    """A copy, in whose text files HERE stands for its own path."""
    folder = shutil.copytree(FILES / f"release_{release}", tmp_path / "stored")
    for file in folder.rglob("*"):
        if file.suffix in (".json", ".yaml", ".csv"):
            file.write_text(file.read_text().replace("HERE", folder.as_posix()))
    return folder


@pytest.mark.parametrize(
    "release, run",
    [("0_1", "finished"), ("0_1", "frozen"), ("0_2", "finished"), ("0_2", "solved")],
)
def test_a_finished_run_predicts_as_it_did(stored, run):
    invoke("predict", stored / run, stored / "images.npz", "--out", stored / "now.csv")
    then, now = (
        {row["path"]: row for row in rows(stored / name)}
        for name in (f"{run}/predictions.csv", "now.csv")
    )
    assert then.keys() == now.keys()
    for path, row in then.items():
        assert now[path]["prediction"] == row["prediction"]
        assert float(now[path]["confidence"]) == pytest.approx(float(row["confidence"]), abs=1e-3)
        assert now[path]["flag"] == row.get("flag", "")


@pytest.mark.once
@pytest.mark.parametrize("release", ["0_2"])
def test_a_solved_run_stands_in_for_its_source_and_hands_on_its_labels(stored):
    run = keras_cbp.run(
        None, stored / "solved", stored / "later.npz", stored / "later", {"outputs.report": False}
    )
    then, now = (
        {row["path"]: row["prediction"] for row in rows(file)}
        for file in (stored / "solved_later.csv", run / "predictions.csv")
    )
    assert now == then
    assert metrics(run)["labelled_images"] == 4


@pytest.mark.parametrize("release", ["0_1", "0_2"])
def test_an_interrupted_run_ends_as_the_unbroken_one_did(stored):
    run = stored / "interrupted"
    before = {}
    for role in ("model", "baseline"):
        with np.load(run / "checkpoints" / f"{role}.npz") as file:
            before[role] = json.loads(str(file["history"]))
    keras_cbp.run(run / "recipe.yaml", out=run, verbose=False)
    after = json.loads((run / "history.json").read_text())
    assert after["baseline"] == before["baseline"] and before["model"][-1]["step"] == 20
    assert after["model"][:10] == before["model"]
    unbroken = json.loads((stored / "unbroken_history.json").read_text())
    for name in ("loss", "vote", "discrepancy"):
        found = [entry[name] for entry in after["model"][10:]]
        assert found == pytest.approx(unbroken[name], rel=0.01, abs=1e-3)


@pytest.mark.parametrize(
    "release, name",
    [("0_1", name) for name in ("cbp", "mdd", "zero_shot", "generation")]
    + [("0_2", name) for name in ("cbp", "zero_shot")],
)
def test_a_saved_method_predicts_and_trains_on_as_it_did(stored, name, tmp_path):
    points, labels = blobs(12)
    images = np.random.default_rng(0).integers(0, 256, (12, 8, 8, 3), "uint8")
    data = {"zero_shot": (points, labels), "generation": images}
    data = keras_cbp.pair(data[name], None, 6) if name in data else blob_pair()
    then = np.load(stored / "methods" / f"{name}.npz")
    # Through today's format, which must lose nothing either.
    keras_cbp.load_model(stored / "methods" / f"{name}.keras").save(tmp_path / "today.keras")
    model = keras_cbp.load_model(tmp_path / "today.keras")
    assert np.allclose(model.predict(points[:3], verbose=0), then["saved"], atol=1e-4, rtol=1e-4)
    assert model.step.numpy() == 6
    # These two draw noise, which each backend does in its own way.
    if name in ("cbp", "mdd") or keras.backend.backend() == "tensorflow":
        model.fit(data, steps_per_epoch=2, verbose=0)
        found = model.predict(points[:3], verbose=0)
        assert np.allclose(found, then["trained_on"], atol=1e-4, rtol=1e-4)
        assert not np.allclose(found, then["saved"], atol=1e-4, rtol=1e-4)
