import json
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import helpers
import keras
import numpy as np
import pytest
from helpers import checkpoint, metrics, rows, run, write_classes
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import keras_cbp
from keras_cbp import InputError
from keras_cbp.backbones import loading
from keras_cbp.data.reading.classes import Classes
from keras_cbp.reports import scores
from keras_cbp.tasks.adaptation import data
from keras_cbp.tasks.fitting import plan


def by_name(folder):
    return {
        Path(row["path"]).name: (row["prediction"], row["confidence"])
        for row in rows(folder / "predictions.csv")
    }


def test_the_run_folder(finished):
    description = json.loads((finished / "model.json").read_text())
    assert description["classes"] == list(helpers.CLASSES) and description["format_version"] == 2
    predictions = rows(finished / "predictions.csv")
    right = [Path(row["path"]).parent.name == row["prediction"] for row in predictions]
    assert len(right) == 20 and metrics(finished)["target_accuracy"] == 100 * np.mean(right) >= 90
    assert metrics(finished)["source_only_accuracy"] is not None

    size = description["input_size"][::-1]
    images = np.stack(
        [Image.open(row["path"]).resize(size, Image.Resampling.BICUBIC) for row in predictions]
    )
    shares = keras.saving.load_model(finished / "model.keras").predict(images, verbose=0)
    assert np.allclose(shares.max(1), [float(row["confidence"]) for row in predictions], atol=1e-3)


def test_tensorboard_has_the_curves(finished):
    events = EventAccumulator(str(finished / "tensorboard")).Reload()
    wanted = {
        "classification",
        "discrepancy",
        "heads_rate",
        "target_accuracy",
        "agreement",
        "scaled_share",
    }
    assert wanted <= set(events.Tags()["scalars"])
    assert [each.step for each in events.Scalars("loss")] == list(range(2, 41, 2))


def test_the_stored_recipe_repeats_the_run_with_or_without_target_labels(
    finished, photos, tmp_path
):
    again = keras_cbp.run(
        finished / "recipe.yaml", target=photos / "flat", out=tmp_path, verbose=False
    )
    assert by_name(again) == by_name(finished)
    assert all(map(np.array_equal, checkpoint(again), checkpoint(finished), strict=True))
    assert metrics(again)["target_accuracy"] is metrics(again)["source_only_accuracy"] is None
    page = (again / "report.html").read_text()
    assert "Accuracy is not known" in page and "Confusion" not in page


@pytest.mark.once
def test_the_baseline_never_sees_the_target(finished, photos, tmp_path):
    other = run(photos, tmp_path, {"train.baseline": True}, target="lab")
    first, second = (
        keras.saving.load_model(each / "baseline.keras").get_weights() for each in (other, finished)
    )
    assert all(map(np.array_equal, first, second, strict=True))
    # This target is the source itself, so none of it is evidence.
    assert metrics(other)["target_accuracy"] is None and metrics(other)["scored_images"] == 0


def test_frozen_features_are_computed_once(photos, presets, tmp_path):
    settings = {
        "backbone.name": presets["resnet"],
        "backbone.image_size": 28,
        "outputs.model": False,
        "train.steps": 2,
    }
    run(photos, tmp_path / "0", settings)
    with mock.patch.object(loading, "plain_backbone", side_effect=AssertionError("not cached")):
        assert (
            metrics(run(photos, tmp_path / "1", settings | {"train.seed": 1}, "flat"))["seed"] == 1
        )


def test_divergence_stops_the_run_and_keeps_the_last_good_checkpoint(photos, tmp_path, monkeypatch):
    prepare = keras_cbp.CBPUDA.prepare

    def poisoned(self, batch):
        batch = prepare(self, batch)
        return batch | {
            "target": batch["target"] * keras.ops.where(self.step.value >= 7, np.nan, 1.0)
        }

    monkeypatch.setattr(keras_cbp.CBPUDA, "prepare", poisoned)
    monkeypatch.setattr("keras_cbp.runs.training._SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr("keras_cbp.runs.training._SAVING_SHARE", 1e9)
    with pytest.raises(InputError, match="stopped being finite by step 8.*last good checkpoint"):
        run(photos, tmp_path)
    assert all(np.isfinite(each).all() for each in checkpoint(tmp_path))
    assert not (tmp_path / "metrics.json").exists()


@pytest.mark.once
def test_names_stay_text_and_bad_images_are_listed(tmp_path):
    names = ["<script>alert(1)<", "=1+$x$"]
    for seed, domain in enumerate(("lab", "field")):
        write_classes(tmp_path / domain, names, 2, seed=seed)
    (tmp_path / "field" / "<img src=x>.png").write_text("no")
    out = run(tmp_path, tmp_path / "run", {"outputs.report": True})
    page = (out / "report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and 'src="http' not in page
    assert {row["prediction"] for row in rows(out / "predictions.csv")} == {
        names[0],
        f"'{names[1]}",
    }
    assert len(rows(out / "skipped.csv")) == metrics(out)["skipped_images"] == 1


@pytest.mark.once
def test_collapse_is_detected_and_a_long_tail_is_not():
    even, tail = np.arange(310) % 31, np.repeat(np.arange(31), np.geomspace(50, 1, 31).astype(int))
    assert scores.collapse(even % 4, even, 31) and scores.collapse(even * 0, None, 2)
    assert scores.collapse(even % 12, even, 31)
    assert not scores.collapse(even, even, 31) and not scores.collapse(tail, tail, 31)


@pytest.mark.once
def test_known_shares_go_by_name(photos):
    places = {"source": str(photos / "lab"), "target": str(photos / "flat")}
    recipe, classes = plan(None, places)[0], Classes(helpers.CLASSES)
    for shares, expected in (
        ({"RUST": 3, "healthy": 1}, [1, 3]),
        ({"rust": 1}, "lacks 'healthy'"),
        ({"rsut": 1}, "Did you mean 'rust'"),
    ):
        with (
            nullcontext()
            if isinstance(expected, list)
            else pytest.raises(InputError, match=expected)
        ):
            given = recipe.model_copy(update={"target_shares": shares})
            assert data.shares(given, classes, classes) == expected
