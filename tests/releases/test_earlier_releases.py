"""What each release wrote still opens. The files in `files/` are never to be made anew."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import blob_pair, blobs, invoke, metrics, rows

import keras_cbp


@pytest.fixture(params=sorted(Path(__file__).parent.glob("files/*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    """A copy, in whose text files HERE stands for its own path."""
    folder = shutil.copytree(request.param, tmp_path / "stored")
    for file in folder.glob("*/*"):
        if file.suffix in (".json", ".yaml", ".csv"):
            file.write_text(file.read_text().replace("HERE", folder.as_posix()))
    return folder


def test_a_finished_run_predicts_as_it_did(stored):
    invoke("predict", stored / "finished", stored / "images.npz", "--out", stored / "now.csv")
    then, now = (
        {row["path"]: row for row in rows(stored / name)}
        for name in ("finished/predictions.csv", "now.csv")
    )
    assert then.keys() == now.keys()
    for path, row in then.items():
        assert now[path]["prediction"] == row["prediction"]
        assert float(now[path]["confidence"]) == pytest.approx(float(row["confidence"]), abs=1e-3)


def test_an_interrupted_run_resumes_from_its_recipe(stored):
    run = stored / "interrupted"
    with np.load(run / "checkpoints" / "model.npz") as file:
        before = json.loads(str(file["history"]))
    keras_cbp.run(run / "recipe.yaml", out=run, verbose=False)
    history = json.loads((run / "history.json").read_text())["model"]
    assert history[: len(before)] == before and history[-1]["step"] == 40
    assert metrics(run)["target_accuracy"] == 100


def test_a_saved_method_predicts_as_it_did_and_trains_on(stored):
    model = keras_cbp.load_model(stored / "cbp.keras")
    expected = np.load(stored / "cbp_predictions.npy")
    assert np.allclose(model.predict(blobs(6)[0], verbose=0), expected, atol=1e-5)
    assert float(model.tuned["temperature"]) == 0.5
    model.fit(blob_pair(), steps_per_epoch=2, verbose=0)
    assert model.step.numpy() == 62
