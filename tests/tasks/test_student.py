"""`shrink`: what a student learns, from which teachers, and what its run holds."""

import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
from helpers import ROOT, TINY, invoke, metrics, rows, solve, write_classes, write_labels
from PIL import Image

import keras_cbp
from keras_cbp import InputError
from keras_cbp.solvers.calibration import Calibration
from keras_cbp.solvers.outliers import Familiarity
from keras_cbp.tasks import student
from keras_cbp.tasks.adaptation import data, examples, lessons

SMALL = TINY | {"method.extractor_rate": 0.01, "method.averaging": 0}
BRIEF = SMALL | {"train.steps": 2, "outputs.model": False}


def swapped(path):
    return {"healthy": "rust", "rust": "healthy"}[Path(path).parent.name]


def paths(table):
    return [row["path"] for row in rows(table)]


def shrink(teacher, out, settings=None, **kwargs):
    return keras_cbp.shrink(teacher, out, BRIEF | (settings or {}), verbose=False, **kwargs)


def batches(teacher, settings=None):
    """The data, and what 30 batches teach of each image's pixels."""
    recipe, _ = student.plan(teacher, teacher.parent / "unused", BRIEF | (settings or {}))
    loaded = data.load(recipe, data.survey(recipe))
    given = lessons.of(loaded), loaded, examples.of(loaded, None), recipe.train, recipe.augment
    pair = lessons.TaughtPair(*given)
    pair.open((16, 16))
    drawn = (zip(b["target"], b["teacher"], strict=True) for b in map(pair.batch, range(30)))
    taught = {pixels.tobytes(): shares for batch in drawn for pixels, shares in batch}
    images = loaded.target.images[np.arange(len(loaded.target))]
    return {
        name: taught.get(x.tobytes()) for name, x in zip(loaded.target.names, images, strict=True)
    }


@pytest.fixture(scope="module")
def teacher(photos, edges, tmp_path_factory):
    """It has four labels and a filled-in audit, and its target holds a piece of junk."""
    root = tmp_path_factory.mktemp("teacher")
    field = write_classes(root / "field", ["healthy", "rust"], 20, 0.5, seed=1)
    Image.new("RGB", (24, 24), "red").save(field / "junk.png")
    given = [file for name in ("healthy", "rust") for file in sorted(field.glob(f"{name}/*"))[:2]]
    labels = write_labels(root / "labels.csv", given)
    out = solve(photos, edges, root / "run", {"outputs.model": True}, target=field, labels=labels)
    write_labels(out / "audit.csv", [p for p in paths(out / "audit.csv") if "junk" not in p])
    return out


def test_a_student_is_an_ordinary_run_beside_its_teacher(teacher, tmp_path):
    out = tmp_path / "small"
    said = invoke("shrink", teacher, "--out", out, settings=SMALL | {"outputs.report": True})
    assert said.endswith("--format litert --quantize float16 --out model.tflite\n")
    found = metrics(out)
    assert found["teacher_agreement"] >= 90 and found["target_accuracy"] >= 90
    assert found["teacher_accuracy"] == metrics(teacher)["target_accuracy"]
    assert (found["labelled_images"], found["scored_images"]) == (4, 36)
    assert rows(out / "audit.csv") == rows(teacher / "audit.csv")
    page = (out / "report.html").read_text()
    assert "Its teacher" in page and "Where it differs from the teacher" in page
    assert "keras_cbp" not in keras.saving.load_model(out / "model.keras").to_json()
    result = keras_cbp.evaluate(out, teacher / "audit.csv", against=teacher, verbose=False)
    assert result.images == found["untaught_images"] and result.accuracy >= 90
    assert keras_cbp.load_model(out).step.numpy() == 40
    assert "already holds" in invoke("fit", out / "recipe.yaml", "--out", out)


@pytest.mark.once
def test_the_audit_and_unfamiliar_images_are_not_taught(teacher):
    taught, audit = batches(teacher), paths(teacher / "audit.csv")
    theirs = {row["path"]: row for row in rows(teacher / "predictions.csv")}
    junk = str(teacher.parent / "field" / "junk.png")
    assert theirs[junk]["flag"] == "unfamiliar" and taught.pop(junk) is None
    for path, shares in taught.items():
        assert shares.sum() == pytest.approx(float(path not in audit))
        assert path in audit or ["healthy", "rust"][shares.argmax()] == theirs[path]["prediction"]


@pytest.mark.once
def test_a_teacher_that_kept_no_guesses_is_run(teacher, tmp_path):
    copy = shutil.copytree(teacher, tmp_path / "copy")
    (copy / "guesses.npz").unlink()
    kept, anew = batches(teacher), batches(copy)
    assert all(
        np.allclose(anew[path], kept[path], atol=1e-3) for path in kept if "junk" not in path
    )


@pytest.mark.once
def test_without_source_images_it_follows_the_teacher_even_into_error(photos, edges, tmp_path):
    wrong = write_labels(tmp_path / "wrong.csv", sorted(photos.glob("lab/*/*")), swapped)
    first = solve(photos, edges, tmp_path / "first", {"outputs.model": True}, source=wrong)
    second = keras_cbp.run(
        None, first, photos / "field", tmp_path / "second", {"outputs.report": False}, verbose=False
    )
    found = metrics(shrink(second, tmp_path / "small", {"train.steps": 40}))
    assert found["source_images"] == 0 and found["teacher_agreement"] >= 90
    assert found["target_accuracy"] <= 10


@pytest.mark.once
def test_it_notices_a_changed_teacher_and_never_replaces_it(teacher, tmp_path):
    copy = shutil.copytree(teacher, tmp_path / "copy")
    out = shrink(copy, tmp_path / "small")
    more = write_labels(tmp_path / "more.csv", paths(copy / "to_label.csv")[:1], lambda _: "rust")
    keras_cbp.run(out=copy, labels=more, verbose=False)
    with pytest.raises(InputError, match="The teacher has changed"):
        shrink(copy, out)
    with pytest.raises(InputError, match="is this run's teacher"):
        shrink(copy, copy, overwrite=True)


@pytest.mark.once
def test_a_run_of_release_0_1_can_teach(photos, tmp_path):
    folder = shutil.copytree(ROOT / "tests/releases/files/release_0_1", tmp_path / "stored")
    record = folder / "finished" / "run.json"
    record.write_text(record.read_text().replace("HERE", folder.as_posix()))
    out = shrink(folder / "finished", tmp_path / "small", {"target": photos / "flat"})
    classes = (
        json.loads((run / "model.json").read_text())["classes"] for run in (out, record.parent)
    )
    assert next(classes) == next(classes) and metrics(out)["teacher_agreement"] is not None


@pytest.mark.once
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method.teacher_weight": 0}, "Neither works without the other"),
        ({"source": "gone"}, "source=null"),
        ({"classes": {"healthy": "a", "rust": "b"}}, "the teacher has learned healthy, rust"),
    ],
)
def test_what_cannot_be_taught_is_refused(teacher, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        shrink(teacher, tmp_path / "small", settings)


@pytest.mark.once
def test_images_like_the_untaught_ones_are_familiar_and_junk_is_not():
    random, centre = np.random.default_rng(0), np.eye(64)[:1]
    untaught, new = centre + random.normal(0, 0.08, (2, 50, 64))
    tight = Calibration(2, 1.0, Familiarity(centre, 0.95))
    known = lessons.admitting(tight, untaught).familiarity
    assert not tight.familiarity.passes(new).any() and known.passes(new).all()
    assert not known.passes(random.normal(size=(50, 64))).any()
