import json
import os
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
from helpers import invoke, metrics, rows
from PIL import Image

import keras_cbp
from keras_cbp import InputError
from keras_cbp.reports import scores


def test_predict_repeats_the_runs_predictions(finished, photos, tmp_path):
    folder = shutil.copytree(photos / "field", tmp_path / "new")
    (folder / "bad.jpg").write_text("no")
    assert "bad.jpg" in invoke("predict", finished, folder, "--out", tmp_path / "p.csv")
    for found, expected in zip(
        rows(tmp_path / "p.csv"), rows(finished / "predictions.csv"), strict=True
    ):
        assert Path(found["path"]).name == Path(expected["path"]).name
        assert found["prediction"] == expected["prediction"]
        assert abs(float(found["confidence"]) - float(expected["confidence"])) < 1e-3


def test_evaluate_repeats_the_runs_scores(finished, photos):
    output, known = invoke("evaluate", finished, photos / "field"), metrics(finished)
    assert f"Adapted accuracy: {known['target_accuracy']:.1f}% of 20" in output
    assert f"Source only accuracy: {known['source_only_accuracy']:.1f}% of 20" in output
    assert "Mean per class" in output and "rust" in output


@pytest.mark.once
def test_the_audit(finished, tmp_path):
    finished = shutil.copytree(finished, tmp_path / "run")
    with pytest.raises(InputError, match="Fill in its label column"):
        invoke("evaluate", finished, finished / "audit.csv")
    paths = [row["path"] for row in rows(finished / "audit.csv")]
    lines = [f"{path};{Path(path).parent.name.upper() * (n > 2)}" for n, path in enumerate(paths)]
    audit = finished / "audit.csv"
    audit.write_text("\r\n".join(["path;label", *lines, ";"]), encoding="utf-8-sig")
    output = invoke("evaluate", finished, audit)
    assert "of 7 images (95% interval" in output and "Verdict: inconclusive" in output
    assert "Too few labels to promise 90%" in output and "Images answered" in output
    assert "of 7 images (95% interval" in (finished / "report.html").read_text()
    audit.write_text(audit.read_text().replace("RUST", "rsut", 1))
    with pytest.raises(InputError, match="'rsut'.*Did you mean 'rust'"):
        invoke("evaluate", finished, audit)


@pytest.mark.once
def test_intervals_and_verdicts():
    z2 = 1.959964**2
    half = np.sqrt(z2 * 0.8 * 0.2 / 50 + z2**2 / (4 * 50**2))
    wilson = (0.8 + z2 / 100 + np.array([-half, half])) / (1 + z2 / 50)
    assert np.allclose(scores.interval(40, 50), 100 * np.array(wilson))
    labels = np.zeros(50, int)
    few, some, many = (np.arange(50) < count for count in (2, 5, 12))
    assert scores.verdict(few, many, labels) == ("better", 10, 0)
    assert scores.verdict(many, few, labels)[0] == "worse"
    assert scores.verdict(few, some, labels)[0] == "inconclusive"


@pytest.mark.once
@pytest.mark.parametrize(
    "text",
    [
        "path,label\n",
        "\npath,label\na.png,rust\n",
        "path,prediction,confidence,checked\na.png,rust,0.9,yes\n",
        "path,prediction,confidence\na.png,rust,0.9,wrong\n",
    ],
)
def test_predict_never_replaces_a_users_file(finished, photos, tmp_path, text):
    (tmp_path / "mine.csv").write_text(text)
    with pytest.raises(InputError, match="holds something else"):
        invoke("predict", finished, photos / "flat", "--out", tmp_path / "mine.csv")
    assert (tmp_path / "mine.csv").read_text() == text


@pytest.mark.once
@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="POSIX")
def test_nothing_replaces_a_device_or_a_pipe(finished, photos, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.keras")
    for command in (["predict", finished, photos / "flat"], ["export", finished, "--format=keras"]):
        with pytest.raises(InputError, match="device or a pipe"):
            invoke(*command, "--out", pipe, "--overwrite")
    assert pipe.is_fifo()


@pytest.mark.once
def test_images_trained_on_are_no_evidence_under_any_name(finished, photos, tmp_path):
    with pytest.raises(InputError, match="24 images that .* was trained on"):
        keras_cbp.evaluate(finished, photos / "lab", verbose=False)
    mixed = shutil.copytree(photos / "field", tmp_path / "mixed")
    for file in sorted(photos.glob("lab/rust/*"))[:3]:
        Image.open(file).save(mixed / "rust" / f"copy{file.stem}.bmp")
    assert keras_cbp.evaluate(finished, mixed, verbose=False).images == 20


@pytest.mark.once
def test_the_functions_take_arrays_and_compare_two_runs(finished, photos, tmp_path):
    files = sorted(photos.glob("field/*/*"))
    images = np.stack([Image.open(file) for file in files])
    labels = [file.parent.name for file in files]
    found = keras_cbp.predict(finished, images, tmp_path / "p.csv", all_classes=True, verbose=False)
    by_path = {row["path"]: row for row in rows(finished / "predictions.csv")}
    assert found.labels == [by_path[str(file)]["prediction"] for file in files]
    assert found.flags == [by_path[str(file)]["flag"] for file in files]
    written = [float(row["p(rust)"]) for row in rows(tmp_path / "p.csv")]
    assert np.allclose(written, found.probabilities[:, 1], atol=1e-4)

    result = keras_cbp.evaluate(finished, (images, labels), against=finished, verbose=False)
    assert result.accuracy == result.other_accuracy == metrics(finished)["target_accuracy"]
    assert result.verdict == "inconclusive"


def test_a_fitted_method_takes_the_same_tools(photos, tmp_path):
    keras.utils.set_random_seed(0)
    backbone = keras_cbp.load_backbone("small_cnn", filters=4)
    model = keras_cbp.DAN(backbone, 2, width=8)
    model.compile()
    data = keras_cbp.pair(
        photos / "lab", photos / "flat", 8, classes={"healthy": "ok", "rust": "ill"}
    )
    model.fit(data, steps_per_epoch=5, verbose=0)
    expected = model.predict(photos / "field", verbose=0)
    found = keras_cbp.predict(model, photos / "field", all_classes=True, verbose=False)
    assert found.classes == ["ok", "ill"]
    assert np.allclose(found.probabilities, expected, atol=1e-4)

    model.save(tmp_path / "dan.keras")
    right = np.mean(expected.argmax(1) == np.repeat([0, 1], 10))
    result = keras_cbp.evaluate(tmp_path / "dan.keras", photos / "field", verbose=False)
    assert result.accuracy == 100 * right
    plain = keras.saving.load_model(keras_cbp.export(model, "keras", tmp_path / "plain.keras"))
    size = json.loads((tmp_path / "plain.keras.json").read_text())["input_size"]
    assert plain.input.shape == (None, *size, 3) and "keras_cbp" not in plain.to_json()


@pytest.mark.once
def test_unsafe_and_newer_runs_are_refused(finished, photos, tmp_path):
    run = shutil.copytree(finished, tmp_path / "run")
    keras.Sequential([keras.Input((2,)), keras.layers.Lambda(lambda x: x)]).save(
        run / "model.keras"
    )
    with pytest.raises(InputError, match="cannot be loaded.*Lambda"):
        invoke("evaluate", run, photos / "field")
    (run / "model.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(InputError, match="newer keras-cbp"):
        invoke("evaluate", run, photos / "field")
