"""Whichever backend trained a model, each export runs without the package and agrees with it."""

import json
import shutil
import subprocess
import sys

import keras
import numpy as np
import pytest
from helpers import ROOT, invoke, rows, run, solve

import keras_cbp
from keras_cbp import InputError
from keras_cbp.deploy import converting

FORMS = {"keras": "m.keras", "saved_model": "saved", "onnx": "m.onnx", "litert": "m.tflite"}

EXPORT = f"""
import sys
from pathlib import Path
from keras_cbp.deploy.export import export
run = Path(sys.argv[1])
for form, name in {FORMS}.items():
    export(run, form, run / name)
"""

USE = """
import csv, json, os, sys
sys.modules["keras_cbp"] = None
import keras, numpy as np, onnxruntime, tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

os.chdir(sys.argv[1])
size = json.load(open("m.onnx.json"))["input_size"][::-1]
paths = [row["path"] for row in csv.DictReader(open("p.csv"))]
images = np.stack([Image.open(path).resize(size, Image.Resampling.BICUBIC) for path in paths])
(lite,) = Interpreter("m.tflite").get_signature_runner()(images=images).values()
saved = tf.saved_model.load("saved")
np.save("found.npy", [
    keras.saving.load_model("m.keras")(images),
    saved.serve(images),
    onnxruntime.InferenceSession("m.onnx").run(None, {"images": images})[0],
    lite,
])
"""


def test_exports(photos, presets, tmp_path, monkeypatch):
    # Converting is TensorFlow's work whatever wrote the file, so each backend writes one network.
    name = {"jax": "resnet", "torch": "dinov2", "tensorflow": "siglip"}[keras.backend.backend()]
    settings = {"backbone": {"name": presets[name], "frozen": name != "resnet", "image_size": 28}}
    if name == "siglip":
        folder = solve(photos, presets, tmp_path / name, settings | {"outputs.model": True})
    else:
        folder = run(photos, tmp_path / name, settings | {"train.steps": 10})
    invoke("predict", folder, photos / "flat", "--out", folder / "p.csv", "--precision", "float32")
    monkeypatch.setenv("KERAS_BACKEND", "tensorflow")
    for script in (EXPORT, USE):
        subprocess.run([sys.executable, "-c", script, folder], cwd=ROOT, check=True)
    expected, found = rows(folder / "p.csv"), np.load(folder / "found.npy")
    assert np.allclose(found.max(-1), [float(row["confidence"]) for row in expected], atol=1e-3)
    assert (found.argmax(-1) == [row["prediction"] == "rust" for row in expected]).all()


@pytest.mark.once
def test_nothing_is_replaced_unasked(finished, tmp_path):
    invoke("export", finished, "--format", "keras", "--out", tmp_path / "m.keras")
    with pytest.raises(InputError, match="exists"):
        invoke("export", finished, "--format", "keras", "--out", tmp_path / "m.keras")
    with pytest.raises(InputError, match="other files"):
        invoke("export", finished, "--format", "saved_model", "--out", tmp_path, "--overwrite")
    assert keras.saving.load_model(tmp_path / "m.keras").output.shape == (None, 2)
    (mine := tmp_path / "saved").mkdir()
    for name in ("saved_model.pb", "notes.txt"):
        (mine / name).touch()
    for out, message in (
        (mine, "other files"),
        (".", "name of its own"),
        (finished / "model", "part"),
    ):
        with pytest.raises(InputError, match=message):
            invoke("export", finished, "--format", "saved_model", "--out", out, "--overwrite")


@pytest.mark.once
def test_a_model_cut_short_is_not_exported(finished, tmp_path):
    model = shutil.copytree(finished, tmp_path / "run") / "model.keras"
    model.write_bytes(model.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged or cut short"):
        invoke("export", model.parent, "--format", "keras", "--out", tmp_path / "m.keras")
    assert not list(tmp_path.glob("*m.keras*"))


@pytest.fixture(scope="module")
def wide(photos, tmp_path_factory):
    """With enough weights for their type to decide the file's size."""
    return run(photos, tmp_path_factory.mktemp("wide"), {"backbone.filters": 32, "train.steps": 80})


@pytest.mark.once
@pytest.mark.parametrize("form", ["litert", "onnx"])
def test_quantised_files_are_smaller_and_predict_alike(wide, photos, tmp_path, form):
    expected = keras_cbp.predict(wide, photos / "field", verbose=False)
    weights = keras.saving.load_model(wide / "model.keras").count_params()
    for quantize, size in (("float16", 2), ("int8", 1)):
        out = tmp_path / f"{quantize}{FORMS[form]}"
        said = invoke("export", wide, "--format", form, "--quantize", quantize, "--out", out)
        assert "ms an image on one thread" in said and "100.0% of 20 samples" in said
        assert size < out.stat().st_size / weights < size + 0.7
        found = keras_cbp.predict(out, photos / "field", verbose=False)
        assert found.labels == expected.labels
        assert np.abs(found.confidence - expected.confidence).mean() < 0.02
    assert json.loads(out.with_name(f"{out.name}.json").read_text())["flags"]["unsure_below"] < 1
    assert keras_cbp.evaluate(out, photos / "field", against=wide, verbose=False).images == 20
    with pytest.raises(InputError, match="trained on"):
        keras_cbp.evaluate(out, photos / "lab", verbose=False)


@pytest.mark.once
def test_a_file_that_disagrees_is_refused(wide, finished, tmp_path, monkeypatch):
    convert, other = converting.convert, keras.saving.load_model(finished / "model.keras")
    other.set_weights([values * (values.ndim != 4) for values in other.get_weights()])
    other.save(tmp_path / "other.keras")
    monkeypatch.setattr(
        converting, "convert", lambda _, *more: convert(tmp_path / "other.keras", *more)
    )
    with pytest.raises(InputError, match="not kept. Try it without --quantize"):
        keras_cbp.export(wide, "litert", tmp_path / "m.tflite", quantize="float16")
    assert [file.name for file in tmp_path.iterdir()] == ["other.keras"]
