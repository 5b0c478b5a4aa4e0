"""A run deletes or replaces only what it wrote, and never shows a stale result."""

import json
import shutil

import keras
import numpy as np
import pytest
from helpers import checkpoint, contents, metrics, rows, run, solve, write_labels

import keras_cbp
from keras_cbp import InputError, progress
from keras_cbp.runs import training
from keras_cbp.runs.locking import locked

pytestmark = pytest.mark.once
SHORT = {"train.steps": 2}


def test_a_finished_run_is_never_overwritten_unasked(photos, tmp_path):
    data, out = shutil.copytree(photos, tmp_path / "data"), tmp_path / "run"
    before = contents(run(data, out, SHORT))
    run(data, out, SHORT)
    with pytest.raises(InputError, match="train.seed was 0, and is now 1"):
        run(data, out, SHORT | {"train.seed": 1})
    next(data.glob("field/*/*")).unlink()
    with pytest.raises(InputError, match="data have changed"):
        run(data, out, SHORT)
    (data / "empty").mkdir()
    with pytest.raises(InputError, match="holds no images"):
        run(data, out, SHORT, "empty", overwrite=True)
    assert contents(out) == before
    assert metrics(run(data, out, SHORT, overwrite=True))["target_images"] == 19


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"backbone.name": "no/such.keras", "backbone.frozen": False}, "cannot be loaded"),
        ({"backbone.frozen_stages": 9}, "frozen_stages"),
        ({"method.learning_rate": 1e30, "train.steps": 6}, "finite"),
    ],
)
def test_a_replacement_that_fails_costs_nothing(finished, photos, tmp_path, settings, message):
    out = shutil.copytree(finished, tmp_path / "run")
    before = contents(out)
    with pytest.raises(InputError, match=message):
        run(photos, out, SHORT | settings, overwrite=True)
    assert before.items() <= contents(out).items()


def test_a_first_attempt_that_failed_does_not_block_the_next(photos, tmp_path):
    with pytest.raises(InputError, match="frozen_stages"):
        run(photos, tmp_path, SHORT | {"backbone.frozen_stages": 9})
    assert metrics(run(photos, tmp_path, SHORT))["steps"] == 2


def test_overwriting_resumes_and_keeps_what_the_user_added(
    finished, photos, tmp_path, monkeypatch, capsys
):
    out = shutil.copytree(finished, tmp_path / "run")
    mine = ("checkpoints/best.npz", "tensorboard/events.out.tfevents.1.mine", "notes.txt")
    for name in mine:
        (out / name).write_text("mine")
    audit = (out / "audit.csv").read_text().replace(",\n", ",,rust\n", 1)
    (out / "audit.csv").write_text(audit)
    checked = (out / "predictions.csv").read_text().replace("rust,", "healthy,", 1)
    (out / "predictions.csv").write_text(checked)
    save, settings = training.checkpoints.save, {"train.steps": 4, "train.seed": 1}

    def save_then_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "_SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(training.checkpoints, "save", save_then_stop)
        run(photos, out, settings, overwrite=True)
    assert metrics(out) == metrics(finished)
    monkeypatch.setattr(progress, "say", print)
    run(photos, out, settings, overwrite=True)
    assert "Resuming from step 1" in capsys.readouterr().out and metrics(out)["seed"] == 1
    assert [(out / name).read_text() for name in mine] == ["mine"] * 3
    assert (out / "audit.csv").read_text() == audit
    assert (out / "predictions.1.csv").read_text() == checked
    assert not [*out.glob("baseline.keras"), *out.glob("to_label.1.csv"), *out.glob(".next*")]


@pytest.mark.parametrize("name", ["checkpoints/a.pt", "tensorboard/a", "model.keras", "run.json"])
def test_a_folder_that_is_no_run_is_never_overwritten(photos, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    for overwrite in (False, True):
        with pytest.raises(InputError, match="and no run|not written by keras-cbp") as refusal:
            run(photos, tmp_path, overwrite=overwrite)
        assert "--overwrite" not in str(refusal.value) and (tmp_path / name).read_text() == "{}"


def test_unusable_outputs_are_named_before_training(photos, tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="Cannot write to"):
        run(photos, tmp_path / "file" / "run")
    with locked(tmp_path / "busy"), pytest.raises(InputError, match="Another process"):
        run(photos, tmp_path / "busy")


def test_other_scoring_labels_give_other_scores_and_the_same_model(photos, tmp_path):
    images, out = sorted(photos.glob("field/*/*")), tmp_path / "run"
    labels = write_labels(tmp_path / "field.csv", images)
    right = metrics(run(photos, out, {"train.steps": 20}, labels))["target_accuracy"]
    weights = checkpoint(out)
    write_labels(labels, images, lambda path: "rust" if "healthy" in str(path) else "healthy")
    run(photos, out, {"train.steps": 20}, labels)
    assert right != 50 and metrics(out)["target_accuracy"] == pytest.approx(100 - right)
    assert all(map(np.array_equal, checkpoint(out), weights, strict=True))
    history = json.loads((out / "history.json").read_text())["model"]
    assert len(history) == 20 and not any("target_accuracy" in entry for entry in history)


def test_another_test_set_or_other_names_are_noticed(photos, presets, tmp_path):
    data, out = shutil.copytree(photos, tmp_path / "data"), tmp_path / "run"
    settings = {"test": str(data / "field")}
    assert metrics(solve(data, presets, out, settings, target="flat"))["scored_images"] == 20
    next(data.glob("field/*/*")).unlink()
    assert metrics(solve(data, presets, out, settings, target="flat"))["scored_images"] == 19
    renamed = next(data.glob("flat/*")).rename(data / "flat" / "renamed.png")
    solve(data, presets, out, settings, target="flat")
    assert str(renamed) in {row["path"] for row in rows(out / "predictions.csv")}


def test_other_weights_in_the_backbones_file_are_refused(photos, presets, tmp_path):
    def save_backbone():
        layers = [keras.Input((28, 28, 3)), keras.layers.Conv2D(4, 3)]
        keras.Sequential(layers).save(tmp_path / "own.keras")

    settings = {"backbone.name": str(tmp_path / "own.keras")}
    save_backbone()
    solve(photos, presets, tmp_path / "run", settings)
    save_backbone()
    with pytest.raises(InputError, match="backbone's weights have changed"):
        solve(photos, presets, tmp_path / "run", settings)


@pytest.mark.parametrize("frozen", [False, True])
def test_a_runs_method_loads_to_train_on(finished, photos, presets, tmp_path, frozen):
    backbone = {"name": presets["dinov2"], "image_size": 28, "precision": "float32"}
    settings = {"backbone": backbone, "train.steps": 10, "outputs.model": False}
    out = run(photos, tmp_path, settings) if frozen else finished
    model = keras_cbp.load_model(out)
    guesses = model.predict(photos / "field", verbose=0).argmax(1)
    assert [model.classes[index] for index in guesses] == [
        row["prediction"] for row in rows(out / "predictions.csv")
    ]
    model.fit(keras_cbp.pair(photos / "lab", photos / "flat", 8), steps_per_epoch=2, verbose=0)
    assert model.step.numpy() == metrics(out)["steps"] + 2
