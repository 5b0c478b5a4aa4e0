"""Accuracy, confidence and flags with a few target labels. Prints tables of docs/results.md.

    python benchmarks/labels.py data

On each of the twelve tasks a random half of the target is the pool, from which labels are asked
ten at a time. The saved head is scored on the other half. Three draws; no description.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import real_tasks
from matplotlib.figure import Figure
from real_tasks import percent, print_table

from keras_cbp.data.answers import UNKNOWN
from keras_cbp.solvers.solver import Solver, solve

SEEDS = (0, 1, 2)
ROUND, ROUNDS = 10, 10
COUNTS = ROUND * np.arange(ROUNDS + 1)
SHOWN = [0, 1, 2, 5, 10]
FIGURE = Path(__file__).absolute().parent.parent / "docs" / "images" / "labels.png"


def halves(task, seed):
    """The pool's rows, in a random order, and the rows to score."""
    order = np.random.default_rng(seed).permutation(len(task.target.labels))
    return order[::2], order[1::2]


def labelling(problem, truth, at_random=False):
    """The solution after each round, from none."""
    solver, labels = Solver(problem), np.full(len(truth), UNKNOWN)
    for count in COUNTS:
        yield (solution := solver.solve(labels))
        asked = slice(count, count + ROUND) if at_random else solver.choose(solution, ROUND)
        labels[asked] = truth[asked]


def curve(task, seed, at_random):
    """For each round: accuracy, mean confidence, the share not flagged, and its accuracy."""
    pool, unseen = halves(task, seed)
    rows = []
    for solution in labelling(task.problem(pool), task.target.labels[pool], at_random):
        probabilities = solution.head.probabilities(task.target.features[unseen])
        right, top = (
            probabilities.argmax(axis=1) == task.target.labels[unseen],
            probabilities.max(axis=1),
        )
        sure = top >= solution.head.unsure_below
        rows.append([percent(each) for each in (right, top, sure, right & sure)])
    return rows


def learning(tasks, figure):
    # By task, round and figure, as means over the draws.
    chosen, random = (
        np.array(
            [np.mean([curve(task, seed, at_random) for seed in SEEDS], axis=0) for task in tasks]
        )
        for at_random in (False, True)
    )
    accuracy, confidence, sure, sure_and_right = np.moveaxis(chosen, 2, 0)
    gaps = confidence - accuracy
    rows = {
        "accuracy, chosen labels": accuracy.mean(axis=0),
        "accuracy, random labels": random[..., 0].mean(axis=0),
        "least gain of a task over no labels": (accuracy - accuracy[:, :1]).min(axis=0),
        "gap between confidence and accuracy, mean of tasks": np.abs(gaps).mean(axis=0),
        "the same, worst task": np.abs(gaps).max(axis=0),
        "images without a flag": sure.mean(axis=0),
        "their accuracy": 100 * sure_and_right.sum(axis=0) / sure.sum(axis=0),
    }
    print_table("Labels", ("", *COUNTS[SHOWN]), ((name, *row[SHOWN]) for name, row in rows.items()))
    header = ("", "none", "20", "50", "confidence less accuracy, none", "50")
    by_task = zip(tasks, *accuracy.T[[0, 2, 5]], *gaps.T[[0, 5]], strict=True)
    print_table("Task by task", header, by_task)
    draw({"chosen by keras-cbp": accuracy, "chosen at random": random[..., 0]}, figure)


def draw(curves, path):
    figure = Figure((5.5, 3.4), dpi=130, layout="constrained")
    axes = figure.add_subplot(
        xlabel="labelled target images", ylabel="accuracy on unseen images (%)"
    )
    for (name, accuracy), style in zip(curves.items(), ("o-", "s--"), strict=True):
        axes.plot(COUNTS, accuracy.mean(axis=0), style, markersize=4, label=name)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend(title="mean of twelve real shifts", loc="lower right", frameon=False)
    figure.savefig(path)


def flagged(task, seed, photos, share):
    """Of unseen photos and unseen true images, when photos are `share` of the pool."""
    pool, unseen = halves(task, seed)
    photos, problem = np.random.default_rng(seed).permutation(photos), task.problem(pool)
    count = round(len(pool) * share / (1 - share))
    head = solve(replace(problem, target=np.vstack([problem.target, photos[:count]]))).head
    return [
        percent(head.probabilities(features).max(axis=1) < head.unfamiliar_below)
        for features in (photos[count:], task.target.features[unseen])
    ]


def junk(tasks, photos):
    def row(name, share):
        found = [[flagged(task, seed, photos, share) for seed in SEEDS] for task in tasks]
        caught, lost = np.mean(found, axis=1).T
        return name, caught.mean(), caught.min(), lost.mean(), lost.max()

    header = ("photos in the target", "photos flagged", "worst task", "true images", "worst task")
    shares = {"none": 0, "a seventh": 1 / 7, "a third": 1 / 3}
    print_table(
        "Office photos flagged as unfamiliar", header, (row(*each) for each in shares.items())
    )


def with_class_missing(task, seed):
    """The labels that it took to meet the class, and its recall after 20 and 50."""
    pool, unseen = halves(task, seed)
    source, labels = task.source, task.target.labels
    missing = np.random.default_rng(seed).integers(len(source.classes))
    known = pool[labels[pool] != missing]
    new = pool[labels[pool] == missing][: len(known) // 9]
    pool, kept = np.sort(np.r_[known[: 9 * len(new)], new]), source.labels != missing
    problem = replace(
        task.problem(pool), source=source.features[kept], source_labels=source.labels[kept]
    )
    solutions = list(labelling(problem, labels[pool]))
    met = [(each.labels == missing).any() for each in solutions]
    features = task.target.features[unseen[labels[unseen] == missing]]
    recalls = [percent(solutions[at].head.predicted(features) == missing) for at in (2, 5)]
    return COUNTS[met].min(initial=COUNTS[-1] + ROUND), *recalls


def new_class(tasks):
    needed, *recalls = np.array(
        [with_class_missing(task, seed) for task in tasks for seed in SEEDS]
    ).T
    header = ("offered within 10", "within 20", "its recall with 20 labels", "with 50")
    row = [f"{np.sum(needed <= count)} of {len(needed)}" for count in (10, 20)]
    title = "A class that the source lacks, a tenth of the target"
    print_table(title, header, [(*row, *np.mean(recalls, axis=1))])


@click.command(help=__doc__)
@real_tasks.data_folder
@click.option("--figure", default=FIGURE, type=click.Path(dir_okay=False))
def main(data, figure):
    tasks = real_tasks.twelve(data)
    learning(tasks, figure)
    folders = (data / "office31" / name for name in real_tasks.OFFICE)
    junk(tasks, np.vstack([real_tasks.images_in(folder).features for folder in folders]))
    new_class(tasks)


if __name__ == "__main__":
    main()
