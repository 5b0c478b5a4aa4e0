"""The twelve real tasks that `shifts.py` and `labels.py` share, as the product sees them.

The data folder holds `apple/<domain>/<class>/`, `shifts/<set>/<domain>/<class>/` and
`office31/<domain>/<class>/`. Features come from the product's cache, and fill it when first used.
"""

import itertools
import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import click
import numpy as np

from keras_cbp.backbones import text
from keras_cbp.cli import startup
from keras_cbp.data.reading import domains
from keras_cbp.settings import recipes
from keras_cbp.solvers import names
from keras_cbp.solvers.problem import Problem

# Each set's folder, two domains, and a description that was written once and never tuned.
SETS = (
    ("apple", "lab", "field", "an apple leaf with {}"),
    ("shifts/aerial", "ucmerced", "aid", "an aerial photo of {}"),
    ("shifts/blood", "pbc", "bccd", "a {} in a blood smear"),
    ("shifts/satellite", "aid", "eurosat", "a satellite image of {}"),
    ("shifts/signs", "germany", "belgium", "a {} traffic sign"),
    ("shifts/steel", "neu", "xsdd", "a steel surface with {}"),
)
OFFICE = ("amazon", "dslr", "webcam")
SETTINGS = {}  # What the command line changes in every recipe.


def data_folder(command):
    """The argument and the option that all these benchmarks have."""
    precision = click.option(
        "--precision", default="auto", expose_value=False, help="Of the frozen features.",
        callback=lambda _, __, value: SETTINGS.update({"backbone.precision": value}),
    )  # fmt: skip
    folder = click.Path(exists=True, file_okay=False, path_type=Path)
    return click.argument("data", type=folder)(precision(command))


@dataclass(frozen=True)
class Images:
    """In the order of their paths."""

    features: np.ndarray
    labels: np.ndarray
    classes: list[str]


@cache
def recipe_named(name):
    return recipes.resolve(recipes.read(recipes.find(name)), SETTINGS)


@cache
def backbone_of(recipe):
    startup.start("tensorflow")
    from keras_cbp.runs.features import FrozenBackbone

    return FrozenBackbone(recipe_named(recipe).backbone, recipe_named(recipe).frame)


@cache
def images_in(folder, recipe="default"):
    listings, classes = domains.list_source([str(folder)])
    domain = domains.load_source(listings, classes, recipe_named(recipe).frame)
    order = sorted(range(len(domain)), key=lambda row: Path(domain.names[row]))
    features = backbone_of(recipe).features(domain)
    return Images(features[order], domain.labels[order], list(classes.names))


@dataclass(frozen=True)
class Task:
    folder: Path
    source_name: str
    target_name: str
    description: str | None = None
    recipe: str = "default"

    def __str__(self):
        return f"{self.folder.name}:{self.source_name}>{self.target_name}"

    @property
    def source(self):
        return images_in(self.folder / self.source_name, self.recipe)

    @property
    def target(self):
        return images_in(self.folder / self.target_name, self.recipe)

    def embedded(self, classes=None, described=False):
        """None for a backbone that reads no text."""
        backbone = recipe_named(self.recipe).backbone
        texts = names.texts(classes or self.source.classes, self.description if described else None)
        return text.embed(backbone, texts) if text.has_text(backbone) else None

    def problem(self, rows, described=False):
        source = self.source
        return Problem(
            self.target.features[rows],
            len(source.classes),
            source.features,
            source.labels,
            self.embedded(described=described),
        )

    def drawn(self, setting):
        """Rows of the target, drawn from the task's name so that they are always the same.

        whole: all.  tail: class sizes fall 10:1.  half: half of the classes.  small: 60 images.
        """
        draw, labels = random.Random(f"{self}{setting}"), self.target.labels
        classes = [np.flatnonzero(labels == each).tolist() for each in np.unique(labels)]
        draw.shuffle(classes)
        for rows in classes:
            draw.shuffle(rows)
        if setting == "half":
            classes = classes[: (len(classes) + 1) // 2]
        if setting == "tail":
            most, last = sorted(map(len, classes))[len(classes) // 2], len(classes) - 1
            sizes = [max(2, int(most * 0.1 ** (rank / last))) for rank in range(len(classes))]
            classes = [rows[:size] for rows, size in zip(classes, sizes, strict=True)]
        rows = list(itertools.chain(*classes))
        return np.sort(draw.sample(rows, 60) if setting == "small" else rows)


def twelve(data, recipe="default"):
    return [
        Task(data / folder, *pair, description, recipe)
        for folder, first, second, description in SETS
        for pair in ((first, second), (second, first))
    ]


def office(data):
    return [Task(data / "office31", *pair) for pair in itertools.permutations(OFFICE, 2)]


def percent(flags):
    return 100 * float(np.mean(flags))


def print_table(title, header, rows):
    def line(cells):
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
        return f"| {' | '.join(cells)} |"

    print(f"\n{title}\n", line(header), "|---" * len(header) + "|", sep="\n", flush=True)
    for row in rows:
        print(line(row), flush=True)
