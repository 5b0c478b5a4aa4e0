import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
from helpers import invoke, metrics, rows
from scipy.stats import binomtest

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
    with pytest.raises(InputError, match="Fill in its label column"):
        invoke("evaluate", finished, finished / "audit.csv")
    paths = [row["path"] for row in rows(finished / "audit.csv")]
    lines = [f"{path};{Path(path).parent.name.upper() * (n > 2)}" for n, path in enumerate(paths)]
    audit = tmp_path / "audit.csv"
    audit.write_text("\r\n".join(["path;label", *lines, ";"]), encoding="utf-8-sig")
    output = invoke("evaluate", finished, audit)
    assert "of 17 images (95% interval" in output and "Verdict: inconclusive" in output
    audit.write_text(audit.read_text().replace("RUST", "rsut", 1))
    with pytest.raises(InputError, match="'rsut'.*Did you mean 'rust'"):
        invoke("evaluate", finished, audit)


@pytest.mark.once
def test_intervals_and_verdicts():
    wilson = binomtest(40, 50).proportion_ci(method="wilson")
    assert np.allclose(scores.interval(80, 50), 100 * np.array(wilson))
    labels = np.zeros(50, int)
    few, some, many = (np.arange(50) < count for count in (2, 5, 12))
    assert scores.verdict(few, many, labels) == ("better", 10, 0)
    assert scores.verdict(many, few, labels)[0] == "worse"
    assert scores.verdict(few, some, labels)[0] == "inconclusive"


@pytest.mark.once
def test_predict_never_replaces_a_file_of_labels(finished, photos, tmp_path):
    (tmp_path / "labels.csv").write_text("path,label\n")
    with pytest.raises(InputError, match="holds something else"):
        invoke("predict", finished, photos / "flat", "--out", tmp_path / "labels.csv")


@pytest.mark.once
def test_unsafe_and_newer_runs_are_refused(finished, photos, tmp_path):
    run = shutil.copytree(finished, tmp_path / "run")
    keras.Sequential([keras.Input((2,)), keras.layers.Lambda(lambda x: x)]).save(
        run / "model.keras"
    )
    with pytest.raises(InputError, match="cannot be loaded.*Lambda"):
        invoke("evaluate", run, photos / "field")
    (run / "model.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="newer keras-cbp"):
        invoke("evaluate", run, photos / "field")
