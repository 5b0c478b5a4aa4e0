"""Options that several commands have."""

from pathlib import Path

import click

from keras_cbp.cli import startup

PATH = click.Path(path_type=Path)

run = click.argument("run", type=PATH)
source = click.option(
    "--source", multiple=True, metavar="S",
    help="Labelled images: class folders, a .txt or .csv file, .npz or tfds:NAME. Repeatable. "
    "Or an earlier run, for what it kept of them.",
)  # fmt: skip
target = click.option(
    "--target", multiple=True, metavar="T", help="Images to adapt to. They need no labels."
)
assignments = click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE",
    help="Change a recipe key. Repeatable.",
)  # fmt: skip
overwrite = click.option("--overwrite", is_flag=True, help="Replace what is at --out.")
backend = click.option(
    "--backend", type=click.Choice(startup.BACKENDS),
    help="Default: one that can use the GPU, else TensorFlow.",
)  # fmt: skip
precision = click.option(
    "--precision", type=click.Choice(["auto", "float32", "bfloat16"]),
    help="Of the backbone. Default: as in training. Exported models are float32.",
)  # fmt: skip
