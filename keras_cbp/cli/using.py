"""The commands that use a finished model."""

from pathlib import Path
from typing import Any

import click

from keras_cbp import progress
from keras_cbp.cli import options, startup


@click.command()
@options.run
@click.argument("images")
@click.option("--out", type=options.PATH, required=True, help="The CSV file to write.")
@click.option("--all-classes", is_flag=True, help="Add a column for each class's probability.")
@click.option(
    "--heatmaps", type=options.PATH, metavar="DIR", help="Draw what each prediction rests on. Slow."
)
@options.overwrite
@options.precision
@options.backend
def predict(run: Path, images: str, out: Path, backend: str | None, **more: Any) -> None:
    """Classify IMAGES: a folder of any size, one image, a list, or arrays.

    RUN is a run folder or an exported file.
    """
    from keras_cbp.cli import printing
    from keras_cbp.deploy import predicting

    startup.start(backend, _needs_tensorflow(run, images))
    with progress.shown():
        printing.predictions(predicting.predict(run, images, out, **more), out)


@click.command()
@options.run
@click.argument("labelled_images")
@click.option(
    "--against", type=options.PATH, metavar="RUN",
    help="Compare to another run, in place of the source-only baseline.",
)  # fmt: skip
@click.option(
    "--accuracy", type=float, default=90.0, show_default=True, metavar="PERCENT",
    help="Find the confidence from which predictions are this accurate.",
)  # fmt: skip
@options.precision
@options.backend
def evaluate(run: Path, labelled_images: str, backend: str | None, **more: Any) -> None:
    """Score a run and its baseline on labelled images, such as its filled-in audit.csv.

    RUN is a run folder or an exported file.
    """
    from keras_cbp.cli import printing
    from keras_cbp.reports import evaluation

    startup.start(backend, _needs_tensorflow(run, labelled_images))
    with progress.shown():
        result = evaluation.evaluate(run, labelled_images, **more)
        printing.evaluation(result, more["accuracy"], run)


@click.command()
@options.run
@click.option(
    "--format", "form", type=click.Choice(["keras", "saved_model", "onnx", "litert"]), required=True
)
@click.option(
    "--out", type=options.PATH, required=True, help="Class names go beside it, in OUT.json."
)
@click.option("--quantize", type=click.Choice(["float16", "int8"]), help="For litert and onnx.")
@click.option(
    "--samples", metavar="IMAGES", help="To calibrate and try the file on. Default: the target."
)
@options.overwrite
def export(run: Path, form: Any, out: Path, **more: Any) -> None:
    """Write the model, preprocessing included, to run without this package."""
    from keras_cbp.deploy import export as exporting

    startup.start(None if form == "keras" else "tensorflow")
    exporting.export(run, form, out, **more)
    click.echo("When new images arrive:  keras-cbp fit --source RUN --target NEW_IMAGES")


@click.command()
@options.run
@click.option("--count", type=click.IntRange(1, 10**6), default=64, show_default=True)
@click.option("--out", type=options.PATH, required=True, help="The folder to write PNG files to.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@options.overwrite
@options.backend
def generate(
    run: Path, count: int, out: Path, seed: int, overwrite: bool, backend: str | None
) -> None:
    """Draw images from a run with `task: generation`."""
    startup.start(backend)
    from keras_cbp.tasks import generation

    with progress.shown():
        generation.generate(run, count, out, seed, overwrite)
        progress.say(f"Wrote {count} images to {out}.")


def _needs_tensorflow(model: Path, images: str) -> bool:
    return images.startswith("tfds:") or (model / "saved_model.pb").exists()
