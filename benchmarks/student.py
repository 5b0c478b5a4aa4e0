"""Students against their teachers, and runs without the source's images. Prints tables of
docs/results.md.

    python benchmarks/student.py data

Each of the twelve tasks is split as in the first draw of labels.py: runs adapt to the pool, and
are scored on the unseen half. The teacher is the default recipe. Its 50 labels are asked ten at
a time by `to_label.csv`, so the audit is not among them. Results are appended to results.jsonl
under --out as they come, and the same command goes on from there.
"""

import csv
import json
import shutil
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

import click
import numpy as np
import real_tasks
from labels import halves
from real_tasks import percent, print_table

import keras_cbp
from keras_cbp.cli import startup
from keras_cbp.data.reading import tables
from keras_cbp.runs import outputs
from keras_cbp.runs.sharing import SweepState
from keras_cbp.settings import recipes
from keras_cbp.tasks import fitting, student

SCORES_ONLY = {"outputs.model": False, "outputs.report": False}
_METHOD = recipes.read(recipes.find("student"))["method"]
_OPTIMISER = ("optimizer", "learning_rate", "extractor_rate", "annealing", "averaging")
_UNTAUGHT = {"teacher": None}
# How many labels the teacher has, and what is changed in the student.
STUDENTS = {
    "50 labels": (50, {}),
    "no labels": (0, {}),
    "source only": (
        0,
        _UNTAUGHT
        | {
            "method": {"name": "source_only", **{k: _METHOD[k] for k in _OPTIMISER if k in _METHOD}}
        },
    ),
    "plain CBPUDA": (0, _UNTAUGHT),
    "50 labels, distillation alone": (50, {"method.weight": 0, "method.head_weight": 0}),
    "50 labels, with consistency": (50, {"method.consistency_weight": 1.0}),
}
WITHOUT_SOURCE = "without the source"
PARTS = (WITHOUT_SOURCE, *STUDENTS)


def labelled(file, paths):
    tables.write_rows(file, ("path", "label"), ((str(p), Path(p).parent.name) for p in paths))
    return str(file)


def split(task, folder):
    """The target and test set, as a recipe's keys."""
    paths = np.array(sorted((task.folder / task.target_name).absolute().glob("*/*")))
    assert len(paths) == len(task.target.labels)
    pool, unseen = halves(task, 0)
    # The pool's labels would only be scored, which nothing here needs.
    (folder / "pool.txt").write_text("\n".join(map(str, paths[pool])))
    return {
        "target": str(folder / "pool.txt"),
        "test": labelled(folder / "unseen.csv", paths[unseen]),
    }


def solve(source, out, settings):
    settings = {"source": str(source), **real_tasks.SETTINGS, **SCORES_ONLY, **settings}
    recipe, _ = fitting.plan("default", settings, out)
    return fitting.fit(recipe, out, overwrite=True)


def teacher(task, folder, count):
    out = folder / f"teacher-{count}"
    shutil.rmtree(out, ignore_errors=True)
    solve(task.folder / task.source_name, out, split(task, folder))
    for _ in range(count // 10):
        with open(out / "to_label.csv", encoding="utf-8") as table:
            asked = [row["path"] for row in csv.DictReader(table)][:10]
        keras_cbp.run(out=out, labels=labelled(folder / "answers.csv", asked), verbose=False)
    return out


def taught(task, folder, part, shared):
    count, settings = STUDENTS[part]
    recipe, out = student.plan(
        teacher(task, folder, count), folder / "student", SCORES_ONLY | settings
    )
    began = time.process_time()
    found = fitting.fit(recipe, out, True, shared)
    with np.load(out / "guesses.npz") as file:
        confidence = file["confidence"][found["target_images"] :]
    flags = json.loads((out / "model.json").read_text(encoding="utf-8"))["flags"]
    shutil.rmtree(out)
    return {
        "accuracy": found["target_accuracy"],
        "against": found.get("teacher_accuracy"),
        "confidence": percent(confidence),
        "unfamiliar": percent(confidence < flags["unfamiliar_below"]),
        "labels": found["labelled_images"],
        "CPU seconds": time.process_time() - began,
    }


def without_source(task, folder):
    """The first run has seen only the source's domain. Office-31 is scored whole, as published."""
    source, write = task.folder / task.source_name, outputs.write
    is_office = task.source_name in real_tasks.OFFICE
    data = {"target": str(task.folder / task.target_name)} if is_office else split(task, folder)
    # A run keeps its source along with its model, whose hundreds of megabytes are not needed.
    with mock.patch.object(outputs, "write", lambda run, its: write(run, replace(its, models={}))):
        solve(source, folder / "first", {"target": str(source), "outputs.model": True})
    return {
        "accuracy": solve(folder / "first", folder / "second", data)["target_accuracy"],
        "against": solve(source, folder / "direct", data)["target_accuracy"],
    }


def results_in(file):
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    return {(each.pop("part"), each.pop("task")): each for each in map(json.loads, lines)}


def show(results):
    groups = {}
    for (part, task), found in results.items():
        title = f"{part}, Office-31" if task.startswith("office31") else part
        groups.setdefault(title, {})[task] = {k: v for k, v in found.items() if v is not None}
    for title, rows in groups.items():
        for row in rows.values():
            row |= {"difference": row["accuracy"] - row["against"]} if "against" in row else {}
        other = "with it" if WITHOUT_SOURCE in title else "teacher"
        header = [other if key == "against" else key for key in next(iter(rows.values()))]
        table = [(task, *row.values()) for task, row in rows.items()]
        means = np.mean([row[1:] for row in table], axis=0)
        print_table(title, ("", *header), [*table, (f"mean of {len(table)}", *means)])


@click.command(help=__doc__)
@real_tasks.data_folder
@click.option("--out", default="saved_models/student", type=click.Path(path_type=Path))
@click.option("--part", "parts", multiple=True, type=click.Choice(PARTS), help="Default: all.")
@click.option("--task", "chosen", multiple=True, help="The start of a name, such as apple:lab.")
def main(data, out, parts, chosen):
    startup.start("tensorflow")
    file, shared = out / "results.jsonl", SweepState()
    # Tasks with as many classes follow each other, and so share a compiled step.
    twelve = sorted(real_tasks.twelve(data), key=lambda task: len(task.source.classes))
    for task in (*twelve, *real_tasks.office(data)):
        for part in parts or PARTS:
            wanted = task in twelve or part == WITHOUT_SOURCE
            if not (wanted and str(task).startswith(chosen or "")) or (
                part,
                str(task),
            ) in results_in(file):
                continue
            folder = out.absolute() / recipes.safe_name(str(task))
            folder.mkdir(parents=True, exist_ok=True)
            found = (
                taught(task, folder, part, shared)
                if part in STUDENTS
                else without_source(task, folder)
            )
            with file.open("a", encoding="utf-8") as lines:
                print(json.dumps({"part": part, "task": str(task), **found}), file=lines)
    show(results_in(file))


if __name__ == "__main__":
    main()
