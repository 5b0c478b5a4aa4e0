"""Accuracy without target labels on real shifts. Prints tables of docs/results.md.

    pip install skada
    python benchmarks/shifts.py data [--only peers]

Twelve tasks, each whole, long-tailed and with half of the classes absent, make 36 runs. Every
figure is the saved head's accuracy on the run's target. Target labels only draw and score.
"""

import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import click
import numpy as np
import real_tasks
from real_tasks import percent, print_table
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from keras_cbp.solvers.problem import Problem
from keras_cbp.solvers.solver import Solver, solve
from keras_cbp.solvers.vectors import unit

SKEWS = ("whole", "tail", "half")
COLUMNS = (*SKEWS, "all 36", "runs over 2 below source-only", "worst", "60 images")
GERMAN = {
    "apple": "gesund, Rost, Schorf",
    "aerial": "Baseballfeld, Strand, Geschäftshäuser, Ackerland, Hafen, Wohngebiet, Überführung, "
    "Parkplatz, Fluss, Streusiedlung, Lagertanks",
    "blood": "Eosinophiler, Lymphozyt, Monozyt, Neutrophiler",
    "satellite": "Ackerland, Wald, Gras, Autobahn, Industriegebiet, Wohngebiet, Fluss",
    "signs": "Kinder, Gefahrstelle, Vorfahrt gewähren, Einfahrt verboten, Überholverbot, "
    "Verbot für Fahrzeuge, Vorfahrt, Vorfahrtstraße, Baustelle, Kreisverkehr, Tempolimit, Halt",
    "steel": "Einschluss, Zunder, Kratzer",
}
ODD_NAMES = {
    "`0`, `1`": lambda folder, classes: [str(each) for each in range(len(classes))],
    "`n0123`": lambda folder, classes: [f"n{123 + 37 * each:04}" for each in range(len(classes))],
    "`Apple___Rust`": lambda folder, classes: [f"{folder}___{each}".title() for each in classes],
    "German": lambda folder, classes: GERMAN[folder].split(", "),
    "the first two swapped": lambda folder, classes: [classes[1], classes[0], *classes[2:]],
    "each moved to the next folder": lambda folder, classes: [classes[-1], *classes[:-1]],
}


def solver(described=False, changes=lambda task, rows: {}, **fixed):
    """A method: from a task and rows of its target to their classes."""

    def predict(task, rows):
        problem = replace(task.problem(rows, described), **changes(task, rows), **fixed)
        return solve(problem).probabilities.argmax(axis=1)

    return predict


def source_only(task, rows):
    return baseline_of(task).predicted(task.target.features[rows])


@cache
def baseline_of(task):
    return solve(task.problem([0])).baseline


DEFAULT, DESCRIBED, NAMELESS = solver(), solver(described=True), solver(names=None)


@cache
def score(method, task, setting):
    rows = task.drawn(setting)
    return percent(method(task, rows) == task.target.labels[rows])


def scores(method, tasks, settings=SKEWS):
    return np.array([[score(method, task, setting) for setting in settings] for task in tasks])


def summary(method, tasks):
    found = scores(method, tasks)
    gains = found - scores(source_only, tasks)
    small = scores(method, tasks, ["small"]).mean()
    return *found.mean(axis=0), found.mean(), int((gains < -2).sum()), gains.min(), small


def compare(title, methods, tasks):
    rows = ((name, *summary(method, tasks)) for name, method in methods.items())
    print_table(title, ("", *COLUMNS), rows)


def headline(data):
    tasks, office = real_tasks.twelve(data), real_tasks.office(data)
    methods = {"source only": source_only, "default": DEFAULT, "with a description": DESCRIBED}
    compare("The twelve tasks", methods, tasks)
    columns = [f"{name}, {skew}" for name in methods for skew in SKEWS]
    rows = np.hstack([scores(method, tasks) for method in methods.values()])
    print_table("Task by task", ("", *columns), zip(tasks, *rows.T, strict=True))
    losses = (
        (name, task, skew, score(source_only, task, skew), score(method, task, skew))
        for name, method in methods.items()
        for task in tasks
        for skew in SKEWS
        if score(method, task, skew) < score(source_only, task, skew) - 2
    )
    print_table("Losses of over 2 points", ("", "task", "target", "source only", "adapted"), losses)
    whole = {name: scores(methods[name], office, ["whole"])[:, 0] for name in list(methods)[:2]}
    rows = ((name, *found, f"{found.mean():.2f}") for name, found in whole.items())
    print_table("Office-31", ("", *office, "mean"), rows)


def peers(data):
    import skada

    def regression(strength):
        return LogisticRegression(alpha=1 / strength, class_weight="balanced", max_iter=1000)

    def plain(model):
        @cache
        def fitted(task):
            return model().fit(unit(task.source.features), task.source.labels)

        return lambda task, rows: fitted(task).predict(unit(task.target.features[rows]))

    def adapting(method, **settings):
        def predict(task, rows):
            source, target = unit(task.source.features), unit(task.target.features[rows])
            # Unit variance on average, which skada's default regularisers expect.
            scale = np.sqrt(source.var(axis=0).mean())
            both = (np.vstack([source, target]) - source.mean(axis=0)).astype("float64") / scale
            domain = np.repeat([1, -2], [len(source), len(target)])
            labels = np.r_[task.source.labels, np.full(len(target), -1)]
            model = method(regression(1), **settings).fit(both, labels, sample_domain=domain)
            return model.predict(both[domain < 0], sample_domain=domain[domain < 0])

        return predict

    methods = {
        "logistic regression, C = 1": plain(lambda: regression(1)),
        "logistic regression, C = 10": plain(lambda: regression(10)),
        "logistic regression, C = 100": plain(lambda: regression(100)),
        "the same, standardised, C = 1": plain(
            lambda: make_pipeline(StandardScaler(), regression(1))
        ),
        "skada CORAL": adapting(skada.CORAL),
        "skada subspace alignment": adapting(
            skada.SubspaceAlignment, n_components=40, random_state=0
        ),
        "skada linear OT mapping": adapting(skada.LinearOTMapping),
        "skada OT mapping": adapting(skada.OTMapping),
    }
    compare(
        f"Others on the same features (skada {skada.__version__})", methods, real_tasks.twelve(data)
    )


def ablation(data):
    def true_shares(task, rows):
        return {"shares": np.bincount(task.target.labels[rows], minlength=len(task.source.classes))}

    methods = {
        "default": DEFAULT,
        "`names: false`": NAMELESS,
        "`align: false`": solver(align=False),
        "`smooth: false`": solver(smooth=False),
        "`screen: false`": solver(screen=False),
        "no source": solver(source=None),
        "no source, with a description": solver(described=True, source=None),
        "given the true `target_shares`": solver(changes=true_shares),
    }
    compare("Ablation", methods, real_tasks.twelve(data))


def names(data):
    tasks = real_tasks.twelve(data)

    def row(name, rename):
        def renamed(task, rows):
            return {"names": task.embedded(rename(task.folder.name, task.source.classes))}

        found = scores(solver(changes=renamed), tasks)
        gains = found - scores(NAMELESS, tasks)
        return name, found.mean(), gains.mean(), int((gains < -2).sum()), gains.min()

    header = ("names", "all 36", "against no names", "runs over 2 below no names", "worst")
    print_table("Odd names", header, (row(*each) for each in ODD_NAMES.items()))


def light(data):
    methods = {"source only": source_only, "`light`": DEFAULT}
    compare("The light backbone", methods, real_tasks.twelve(data, "light"))


def scale(data):
    """Office-31's features, repeated with noise, in a process of their own."""
    task, random = real_tasks.office(data)[1], np.random.default_rng(0)

    def row(sources, targets):
        with tempfile.TemporaryDirectory() as scratch:
            np.save(f"{scratch}/names.npy", task.embedded())
            for role, images, size in (
                ("source", task.source, sources),
                ("target", task.target, targets),
            ):
                rows = random.integers(len(images.labels), size=size)
                noise = 0.01 * random.standard_normal((size, images.features.shape[1]), "float32")
                np.save(f"{scratch}/{role}.npy", unit(images.features)[rows] + noise)
                np.save(f"{scratch}/{role}_labels.npy", images.labels[rows])
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                return (
                    f"{sources:,}",
                    f"{targets:,}",
                    *process.submit(timed, Path(scratch)).result(),
                )

    header = ("source", "target", "solve and choose (s)", "a round of labelling (s)", "peak (MB)")
    sizes = ((3_000, 10_000), (3_000, 100_000), (100_000, 100_000))
    print_table("Time and memory, 31 classes", header, (row(*each) for each in sizes))


def timed(folder):
    arrays = {path.stem: np.load(path, mmap_mode="r") for path in folder.iterdir()}
    truth, times = arrays.pop("target_labels"), [time.perf_counter()]
    prepared, labels = Solver(Problem(classes=len(arrays["names"]), **arrays)), None
    for _ in range(6):
        solution = prepared.solve(labels)
        labels, chosen = solution.labels, prepared.choose(solution, 10)
        labels[chosen] = truth[chosen]
        times.append(time.perf_counter())
    first, *rounds = np.diff(times)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return first, f"{max(rounds):.2f}", int(peak[1]) // 1000


PARTS = {part.__name__: part for part in (headline, peers, ablation, names, light, scale)}


@click.command(help=__doc__)
@real_tasks.data_folder
@click.option("--only", multiple=True, type=click.Choice(list(PARTS)))
def main(data, only):
    for name in only or PARTS:
        PARTS[name](data)


if __name__ == "__main__":
    main()
