"""Predicting from a run on a frozen backbone."""

import json
import shutil
import subprocess
import sys

import keras
import numpy as np
import pytest
from helpers import rows, solve, write_labels

import keras_cbp
from keras_cbp import InputError
from keras_cbp.backbones import openvino_runner
from keras_cbp.data.reading import images
from keras_cbp.runs import features

pytestmark = pytest.mark.once
KEPT = {"outputs.model": True}


@pytest.fixture(scope="module")
def quick(photos, presets, tmp_path_factory):
    out = tmp_path_factory.mktemp("quick") / "run"
    return solve(photos, presets, out, KEPT | {"backbone.precision": "openvino_float32"})


def shares(run, photos, **options):
    found = keras_cbp.predict(run, photos / "field", all_classes=True, verbose=False, **options)
    return found.probabilities


def test_it_gives_the_stored_models_answers_without_keras(quick, photos, tmp_path):
    np.save(
        tmp_path / "new.npy", np.random.default_rng(0).integers(0, 255, (3, 32, 32, 3), "uint8")
    )
    code = (
        "import sys, numpy, keras_cbp; keras_cbp.predict(sys.argv[1], numpy.load(sys.argv[2])); "
        "assert 'keras' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, quick, tmp_path / "new.npy"], check=True)
    assert np.allclose(shares(quick, photos), shares(quick, photos, precision="float32"), atol=1e-3)


def test_it_reuses_the_features_of_fit(quick, photos, monkeypatch):
    monkeypatch.setattr(openvino_runner, "Runner", None)
    assert len(shares(quick, photos)) == 20


def test_it_reuses_the_pixels_of_fit_until_a_file_changes(photos, presets, tmp_path, monkeypatch):
    own = shutil.copytree(photos, tmp_path / "photos")
    run = solve(own, presets, tmp_path / "run", KEPT)
    decoded, decode = [], images.decode
    monkeypatch.setattr(images, "decode", lambda *given: decoded.append(given[0]) or decode(*given))
    before, files = shares(run, own), sorted((own / "field").glob("*/*"))
    shutil.copyfile(files[-1], files[0])
    after = shares(run, own)
    assert decoded == [str(files[0])]
    assert np.allclose(after[0], before[-1], atol=1e-5) and not np.allclose(after[0], before[0])


def test_on_another_machine_the_run_alone_is_enough(quick, photos, tmp_path, monkeypatch):
    expected = shares(quick, photos)
    monkeypatch.setenv("KERAS_CBP_CACHE", str(tmp_path / "cache"))
    copy = shutil.copytree(quick, tmp_path / "copy")
    assert np.array_equal(shares(copy, photos), expected)
    (copy / "heads.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match="Delete it"):
        shares(copy, photos)
    (copy / "heads.npz").unlink()
    assert np.allclose(shares(copy, photos), expected, atol=1e-4)


def test_a_model_that_was_saved_anew_is_the_one_that_answers(quick, photos, tmp_path):
    copy = shutil.copytree(quick, tmp_path / "copy")
    model = keras.saving.load_model(copy / "model.keras")
    model.get_layer("classifier").get_layer("logits").bias.assign([100, 0])
    model.save(copy / "model.keras")
    assert set(shares(quick, photos).argmax(axis=1)) == {0, 1}
    assert set(shares(copy, photos).argmax(axis=1)) == {0}


def test_a_run_keeps_the_precision_that_it_began_with(photos, presets, tmp_path, monkeypatch):
    def precision(run):
        return json.loads((run / "model.json").read_text())["features"]["precision"]

    automatic = KEPT | {"backbone.precision": "auto"}
    monkeypatch.setattr(
        features, "_quickest", lambda settings: settings.precision.replace("auto", "int8")
    )
    out = solve(photos, presets, tmp_path / "run", automatic)
    monkeypatch.undo()
    labels = write_labels(tmp_path / "l.csv", [rows(out / "to_label.csv")[0]["path"]])
    assert precision(solve(photos, presets, out, automatic, labels=labels)) == "int8"
    later = keras_cbp.run(None, out, photos / "flat", tmp_path / "later", {"outputs.report": False})
    assert precision(later) == "int8"
    assert precision(solve(photos, presets, out, automatic, overwrite=True)) != "int8"
