"""The default method as a run: with names, with labels, and from an earlier run."""

import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
from helpers import invoke, metrics, rows, run, solve, stripes, write_classes, write_labels
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny_siglip import write_siglip_with_text

import keras_cbp
from keras_cbp import InputError

WHOLE = {"outputs": {"model": True, "report": True}}


@pytest.fixture(scope="module")
def solved(photos, edges, tmp_path_factory):
    return solve(photos, edges, tmp_path_factory.mktemp("solved") / "run", WHOLE)


def paths(table):
    return [row["path"] for row in rows(table)]


def test_it_ends_in_a_stock_model_with_its_backbone_stored_once(solved, photos, tmp_path):
    assert metrics(solved)["target_accuracy"] >= 90
    assert "keras_cbp" not in keras.saving.load_model(solved / "model.keras").to_json()
    assert keras.saving.load_model(solved / "baseline.keras").input.shape == (None, 32)
    found = keras_cbp.predict(solved, photos / "field", verbose=False)
    stored = rows(solved / "predictions.csv")
    assert [(row["prediction"], row["flag"]) for row in stored] == [
        *zip(found.labels, found.flags, strict=True)
    ]
    assert np.allclose(found.confidence, [float(row["confidence"]) for row in stored], atol=1e-3)
    result = keras_cbp.evaluate(solved, photos / "field", verbose=False)
    assert result.other_accuracy == metrics(solved)["source_only_accuracy"]
    assert (solved / "report.html").read_text().count("Heatmap of") == 4
    curve = EventAccumulator(str(solved / "tensorboard")).Reload().Scalars("target_accuracy")
    assert curve[-1].value == pytest.approx(metrics(solved)["target_accuracy"])


@pytest.mark.once
def test_labels_add_up_in_one_run_and_never_score(photos, edges, tmp_path):
    out = solve(photos, edges, tmp_path / "run", {"outputs.model": True})
    audit, asked = paths(out / "audit.csv"), paths(out / "to_label.csv")
    assert len(audit) == len(asked) == 10 and not set(audit) & set(asked)

    write_labels(out / "to_label.csv", asked[:3])
    invoke("fit", "--labels", out / "to_label.csv", "--out", out)
    assert paths(out / "to_label.1.csv") == asked[:3]
    assert set(paths(out / "to_label.csv")) == set(asked[3:])
    more = write_labels(tmp_path / "more.csv", asked[3:5])
    solve(photos, edges, out, {"outputs.model": True}, labels=more)
    more.unlink()
    assert set(paths(out / "learned_labels.csv")) == set(asked[:5])
    assert (metrics(out)["labelled_images"], metrics(out)["scored_images"]) == (5, 15)
    assert paths(out / "audit.csv") == audit
    assert keras_cbp.evaluate(out, photos / "field", verbose=False).images == 15

    again = keras_cbp.run(out / "recipe.yaml", out=tmp_path / "again", verbose=False)
    assert rows(again / "predictions.csv") == rows(out / "predictions.csv")
    assert metrics(solve(photos, edges, out, {"outputs.model": True}))["labelled_images"] == 5
    assert metrics(solve(photos, edges, out, overwrite=True))["labelled_images"] == 0
    assert set(paths(out / "learned_labels.1.csv")) == set(asked[:5])


@pytest.mark.once
def test_labels_may_add_a_class_or_name_none(photos, edges, tmp_path):
    field = write_classes(tmp_path / "field", ["healthy", "rust", "plaid"], 10, 0.5, seed=1)
    junk = field / "junk.png"
    Image.new("RGB", (24, 24), "red").save(junk)
    given = [
        junk,
        *(file for each in sorted(field.glob("*/")) for file in sorted(each.glob("*"))[:2]),
    ]
    labels = write_labels(
        tmp_path / "l.csv", given, lambda p: "None" if p == junk else p.parent.name
    )
    out = solve(photos, edges, tmp_path / "run", target=field, labels=labels)
    assert json.loads((out / "model.json").read_text())["classes"] == ["healthy", "rust", "plaid"]
    assert metrics(out)["class_accuracy"]["plaid"] > 80 and metrics(out)["scored_images"] == 24
    assert {row["path"]: row["flag"] for row in rows(out / "predictions.csv")}[
        str(junk)
    ] == "unfamiliar"


@pytest.mark.once
@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["rsut", "healthy"], "Did you mean 'rust'"),
        (["3", "7"], "is no class"),
        (["", ""], "no labels"),
    ],
)
def test_doubtful_labels_are_refused(photos, edges, tmp_path, names, message):
    given = dict(zip(sorted(photos.glob("flat/*")), names, strict=False))
    labels = write_labels(tmp_path / "l.csv", given, given.get)
    with pytest.raises(InputError, match=message):
        solve(photos, edges, tmp_path / "run", labels=labels)
    if names[0]:
        out = solve(photos, edges, tmp_path / "run", {"new_classes": names}, labels=labels)
        assert names[0] in json.loads((out / "model.json").read_text())["classes"]


@pytest.mark.once
def test_rows_of_arrays_are_labelled_by_their_pictures(photos, edges, tmp_path):
    random = np.random.default_rng(5)
    np.savez(tmp_path / "t.npz", x=np.stack([stripes(n % 2, random) for n in range(8)]))
    out = solve(photos, edges, tmp_path / "run", target=tmp_path / "t.npz")
    asked = paths(out / "to_label.csv")
    write_labels(out / "to_label.csv", asked[:1], lambda path: "rust")
    keras_cbp.run(out=out, labels=out / "to_label.csv", verbose=False)
    assert set(paths(out / "to_label.csv")) == set(asked[1:])


@pytest.mark.once
def test_the_engine_learns_from_labels_too(photos, tmp_path):
    field = write_classes(tmp_path / "field", ["healthy", "rust", "plaid"], 10, seed=1)
    labels = write_labels(tmp_path / "l.csv", field.glob("*/[0-3]_*"))
    settings = {"train.steps": 150, "outputs.model": False, "method.vote_weight": 0}
    out = run(photos, tmp_path / "run", settings, field, labels=labels)
    assert metrics(out)["class_accuracy"]["plaid"] > 80 and metrics(out)["scored_images"] == 18


@pytest.mark.once
def test_names_alone_make_a_model(photos, edges, tmp_path):
    siglip = {"dinov2": str(write_siglip_with_text(tmp_path / "siglip"))}
    names = {"classes": ["cat", "dog"]}

    def guessed(out, **more):
        folder = solve(photos, siglip, tmp_path / out, names, None, "flat", **more)
        assert metrics(folder)["source_images"] == 0
        return [row["prediction"] for row in rows(folder / "predictions.csv")]

    plain, swapped = guessed("plain"), guessed("swapped", describe={"CAT": "dog", "dog": "cat"})
    assert all(first != second for first, second in zip(plain, swapped, strict=True))
    with pytest.raises(InputError, match="'cow', which is no class"):
        guessed("wrong", describe={"cow": "a cow"})
    with pytest.raises(InputError, match="needs a backbone that reads class names"):
        solve(photos, edges, tmp_path / "mute", names, None)


@pytest.mark.once
def test_a_run_stands_in_for_its_source(photos, edges, tmp_path):
    data = shutil.copytree(photos, tmp_path / "data")
    labels = write_labels(tmp_path / "l.csv", data.glob("field/*/0_*"))
    first = solve(data, edges, tmp_path / "first", {"outputs.model": True}, labels=labels)
    week = write_classes(tmp_path / "week", ["healthy", "rust"], 10, 0.5, seed=2)
    direct = solve(data, edges, tmp_path / "direct", target=week, labels=labels)
    shutil.rmtree(data)

    second = keras_cbp.run(source=first, target=week, out=tmp_path / "second", verbose=False)
    assert rows(second / "predictions.csv") == rows(direct / "predictions.csv")
    assert metrics(second)["labelled_images"] == 2
    assert metrics(second)["changed_predictions"] == len(rows(second / "changed.csv"))
    assert "Drift" in (second / "report.html").read_text()
    for file in week.glob("*/*"):
        Image.open(file).point(lambda value: value // 3).save(file)
    brief = {"outputs": {"model": False, "report": False}}
    dark = keras_cbp.run(None, second, week, tmp_path / "dark", brief, verbose=False)
    assert metrics(second)["drift"] < 0.1 < metrics(dark)["drift"]
    with pytest.raises(InputError, match="trained on"):
        keras_cbp.evaluate(second, photos / "lab", verbose=False)
    with pytest.raises(InputError, match="has kept no features"):
        keras_cbp.run(source=Path(direct), target=week, out=tmp_path / "none")
