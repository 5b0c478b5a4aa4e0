"""From a run, through answers, to a better run."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import pytest
from helpers import ROOT, command, invoke, metrics, rows, run, stripes, write_classes, write_labels
from PIL import Image

import keras_cbp
from keras_cbp import InputError
from keras_cbp.labelling import serving

pytestmark = pytest.mark.once


def labels(file):
    return {row["path"]: row["label"] for row in rows(file)}


def names(page):
    return [each["name"] for each in page.state()["classes"]]


def test_rounds_teach_a_new_class_and_the_audit_scores_it(field_run, open_page):
    page, audited = open_page(field_run), list(labels(field_run / "audit.csv"))
    assert page.answer_truly(len(audited), "audit") == audited
    # The saved model lacks the new class as yet, and the file must be usable all the same.
    assert set(labels(field_run / "audit.csv").values()) == {"healthy", "rust", "none of these"}
    assert keras_cbp.evaluate(field_run, field_run / "audit.csv", verbose=False).images < 19
    assert not (field_run / "answers.csv").exists()

    taught = page.answer_truly(9)
    ninth = page.state()["teach"]
    taught += page.answer_truly(1)
    tenth = page.state()["teach"]
    assert ninth["changes"] == [] and tenth["changes"][0] >= 10 and tenth["done"] == 0
    assert (
        page.undo().json["teach"] == ninth and list(labels(field_run / "answers.csv")) == taught[:9]
    )
    page.answer_truly(1)
    assert page.state()["teach"] == tenth and page.state()["classes"][2]["examples"]
    while page.state()["teach"]["waiting"]:
        taught += page.answer_truly(1)
    assert labels(field_run / "answers.csv") == {path: Path(path).parent.name for path in taught}
    taught_files, audited_files = (
        {Path(p).read_bytes() for p in each} for each in (taught, audited)
    )
    assert len(taught) == len(taught_files - audited_files) == 36 - len(audited_files)

    outcome = page.finish()
    assert labels(field_run / "learned_labels.csv") == labels(field_run / "answers.csv")
    assert labels(field_run / "audit.csv") == {path: Path(path).parent.name for path in audited}
    assert outcome.audit[0].startswith("Adapted accuracy: 100.0% of 19 images")


def test_a_class_of_the_audit_alone_is_never_learned(field_run, open_page):
    page = open_page(field_run)
    page.answer("slip", "audit")
    assert names(page) == ["healthy", "rust", "slip"]
    page.undo("audit")
    assert names(page) == ["healthy", "rust"] and not any(labels(field_run / "audit.csv").values())
    for label in ("=moth", None, " RUST ", "None"):
        page.answer(label, "audit")
    page.answer("none of these")
    verdict = " ".join(page.finish().audit)
    assert "of 1 images" in verdict and "1 skipped and 15 not answered" in verdict
    assert json.loads((field_run / "model.json").read_text())["classes"] == ["healthy", "rust"]
    assert metrics(field_run)["labelled_images"] == 1
    assert rows(field_run / "audit.csv")[0]["new_class"] == "'=moth"
    again = open_page(field_run)
    assert names(again)[2] == "=moth" and again.state()["audit"]["labels"] == 3
    assert again.path("audit") == list(labels(field_run / "audit.csv"))[1]


def test_answers_outlive_a_killed_page_and_an_overwrite(field_run, fit_field, open_page):
    arguments = command("label", field_run, "--no-browser")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stdout if "http" in line).split()[-1]
            assert address.startswith("http://127.0.0.1:")
            state, origin = json.load(urlopen(f"{address}state")), address.rsplit("/", 2)[0]
            for mode in ("teach", "audit"):
                body = {"mode": mode, "image": state[mode]["waiting"][0], "label": "moth"}
                urlopen(Request(f"{address}answer", json.dumps(body).encode(), {"Origin": origin}))
            with pytest.raises(InputError, match="Another process"):
                invoke("label", field_run, "--no-browser")
            with pytest.raises(InputError, match="Another process"):
                fit_field(field_run, overwrite=True)
            with pytest.raises(InputError, match="is taken"):
                invoke("label", field_run, "--port", origin.rpartition(":")[2])
        finally:
            process.kill()

    def press_ctrl_c(address):
        raise KeyboardInterrupt

    serving.label(field_run, 0, press_ctrl_c)
    assert list(labels(field_run / "learned_labels.csv").values()) == ["moth"]
    assert rows(field_run / "audit.csv")[0]["label"] == "moth"

    assert metrics(fit_field(field_run, overwrite=True))["labelled_images"] == 0
    page = open_page(field_run)
    assert page.state()["teach"]["labels"] == page.state()["audit"]["labels"] == 1
    page.finish()
    assert metrics(field_run)["labelled_images"] == 1


def test_a_moved_run_of_arrays_adds_to_its_labels(fit_field, open_page, tmp_path):
    random = np.random.default_rng(5)
    np.savez(tmp_path / "t.npz", x=np.stack([stripes(n % 2, random) for n in range(12)]))
    out = fit_field(tmp_path / "first", target=tmp_path / "t.npz")
    for count, place in enumerate(("second", "third"), 1):
        page = open_page(out)
        assert page.client.get("/token/large/0").status_code == 200
        page.answer("rust")
        page.answer("rust", "audit")
        assert f"of {count} images" in page.finish().audit[0]
        assert metrics(out)["labelled_images"] == count
        out = out.rename(tmp_path / place)


def test_without_source_images_the_labelled_ones_are_the_examples(field_run, photos, open_page):
    given = write_labels(field_run.parent / "l.csv", photos.glob("field/rust/0_*"))
    out, brief = field_run.parent / "next", {"outputs.report": False}
    keras_cbp.run(None, field_run, photos / "field", out, brief, verbose=False, labels=given)
    page = open_page(out)
    image = page.state()["teach"]["waiting"][0]
    healthy, rust = (each["examples"] for each in page.answer("healthy").json["classes"])
    assert healthy == [image] and len(rust) == 1
    assert page.client.get(f"/token/small/{rust[0]}").status_code == 200


def test_an_engine_run_is_judged_by_its_own_model(photos, open_page, tmp_path):
    out = run(photos, tmp_path / "run", {"train.steps": 2})
    page = open_page(out)
    page.answer_truly(10, "audit")
    page.answer_truly(2)
    verdict, predicted = page.finish().audit, rows(out / "predictions.csv")
    truth = labels(out / "audit.csv")
    right = sum(truth.get(row["path"]) == row["prediction"] for row in predicted)
    assert verdict[0].startswith(f"Model accuracy: {10 * right:.1f}% of 10 images")
    assert (metrics(out)["steps"], metrics(out)["labelled_images"]) == (2, 2)


def test_what_would_stop_the_update_is_refused_at_once(fit_field, photos, open_page, tmp_path):
    field = shutil.copytree(photos / "field", tmp_path / "field")
    files = sorted(field.glob("rust/*"))
    given = write_labels(tmp_path / "l.csv", files[:1])
    out = fit_field(tmp_path / "run", target=field, labels=given)

    def refused(message, place=out):
        with pytest.raises(InputError, match=message):
            open_page(place)

    write_labels(out / "answers.csv", files[:1], lambda path: "healthy")
    refused("another label than the run has learned")
    (out / "answers.csv").unlink()
    write_labels(out / "audit.csv", files[1:2], lambda path: "rsut")
    refused("Did you mean 'rust'")
    Image.new("RGB", (24, 24)).save(files[2])
    refused("Images have changed")
    shutil.rmtree(field)
    refused("were not found")
    refused("not a run folder", tmp_path / "nothing")
    record = json.loads((out / "run.json").read_text())
    record["recipe"] |= {"teacher": "big", "method": {"name": "cbp"}}
    (out / "run.json").write_text(json.dumps(record))
    refused("Label its teacher, big")
    for task in ("zero_shot", "generation"):
        described = {"task": task, "classes": [], "noise_width": 1, "format_version": 2}
        (out / "model.json").write_text(json.dumps(described))
        refused(f"task {task}")


def test_a_run_of_release_0_1_is_labelled_by_its_trained_features(open_page, tmp_path):
    files = ROOT / "tests" / "releases" / "files" / "release_0_1"
    shutil.copy(files / "images.npz", tmp_path)
    out = shutil.copytree(files / "finished", tmp_path / "finished")
    record = (out / "run.json").read_text()
    (out / "run.json").write_text(record.replace("HERE", tmp_path.as_posix()))
    page = open_page(out)
    assert page.answer(names(page)[0]).status_code == 200 and len(rows(out / "answers.csv")) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_an_image_that_no_file_could_name_is_not_asked_for(fit_field, open_page, tmp_path):
    field = write_classes(tmp_path / "field", ["healthy", "rust"], 6, 0.5)
    for file in field.glob("rust/*"):
        file.rename(file.with_name(f"latin\udce9{file.name}"))
    page = open_page(fit_field(tmp_path / "run", target=field))
    assert page.state()["teach"]["waiting"]
    while page.state()["teach"]["waiting"]:
        assert "latin" not in page.answer_truly(1)[0]


def test_a_class_that_the_recipe_leaves_out_cannot_come_back(fit_field, open_page, tmp_path):
    """Its images would join the target, and the run could not be updated."""
    page = open_page(fit_field(tmp_path / "run", {"classes": ["healthy", "rust"]}))
    assert "leave out the images of 'Plaid'" in page.answer("Plaid").json["error"]
    assert page.answer("moth").status_code == 200 and "from 1 target" in page.finish().model[0]
