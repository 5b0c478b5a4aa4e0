"""The commands and their options."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from keras_cbp import progress
from keras_cbp.cli import startup

if TYPE_CHECKING:
    from keras_cbp.settings.recipe import Recipe

_PATH = click.Path(path_type=Path)
_run = click.argument("run", type=_PATH)
_source = click.option(
    "--source", multiple=True, metavar="S",
    help="Labelled images: class folders, a .txt or .csv file, .npz or tfds:NAME. Repeatable.",
)  # fmt: skip
_target = click.option(
    "--target", multiple=True, metavar="T", help="Images to adapt to. They need no labels."
)
_set = click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change a recipe key. Repeatable.",
)
_overwrite = click.option("--overwrite", is_flag=True, help="Replace what is at --out.")
_backend = click.option(
    "--backend", type=click.Choice(startup.BACKENDS), help="Default: JAX on a GPU, else TensorFlow."
)
_precision = click.option(
    "--precision", type=click.Choice(["auto", "float32", "bfloat16"]),
    help="Of the backbone. Default: as in training. Exported models are float32.",
)  # fmt: skip


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="keras-cbp")
def commands() -> None:
    """Train a classifier on labelled images from one place, for unlabelled ones from another.

    \b
    Try:       keras-cbp fit quickstart
    Own data:  keras-cbp fit --source lab/ --target field/
    """


@commands.command(context_settings={"allow_extra_args": True})
@click.argument("recipe", required=False)
@_source
@_target
@click.option("--out", type=_PATH, help="The run folder. Default: under saved_models/.")
@_overwrite
@_set
@_backend
def fit(
    recipe: str | None,
    source: tuple[str, ...],
    target: tuple[str, ...],
    out: Path | None,
    overwrite: bool,
    assignments: tuple[str, ...],
    backend: str | None,
) -> None:
    """Train a model, or resume an interrupted run.

    RECIPE is a YAML file or the name of a shipped one (see `recipes`); `default` if left out.
    """
    from keras_cbp.cli import printing
    from keras_cbp.settings import recipes
    from keras_cbp.tasks import fitting

    if extra := click.get_current_context().args:
        raise click.UsageError(
            f"Unexpected argument '{extra[0]}'. Give images with --source FOLDER --target FOLDER, "
            "and put quotes around a path with spaces."
        )
    resolved, path = fitting.plan(recipe, source, target, out, recipes.parse_settings(assignments))
    _start_for([resolved], backend)
    with progress.shown():
        printing.finished_run(fitting.fit(resolved, path, overwrite), path)


@commands.command()
@_run
@click.argument("images")
@click.option("--out", type=_PATH, required=True, help="The CSV file to write.")
@_overwrite
@_precision
@_backend
def predict(
    run: Path, images: str, out: Path, overwrite: bool, precision: str | None, backend: str | None
) -> None:
    """Classify IMAGES: a folder of any size, one image, a list, or arrays."""
    from keras_cbp.deploy import stored

    stored.require_predictions_file(out, overwrite)
    _start_on(run, images, backend)
    from keras_cbp.deploy import inference

    with progress.shown():
        progress.say(
            f"Wrote {inference.predict(run, images, out, precision)} predictions to {out}."
        )


@commands.command()
@_run
@click.argument("labelled_images")
@_precision
@_backend
def evaluate(run: Path, labelled_images: str, precision: str | None, backend: str | None) -> None:
    """Score a run and its baseline on labelled images, such as its filled-in audit.csv."""
    from keras_cbp.cli import printing

    _start_on(run, labelled_images, backend)
    from keras_cbp.deploy import inference

    with progress.shown():
        printing.evaluation(inference.evaluate(run, labelled_images, precision))


@commands.command()
@click.argument("recipe", required=False)
@click.option("--over", multiple=True, metavar="KEY=A,B,C", help="An axis of the grid. Repeatable.")
@_source
@_target
@_set
@click.option("--out", type=_PATH, help="The sweep's folder. Default: under saved_models/.")
@_overwrite
@_backend
def sweep(
    recipe: str | None,
    over: tuple[str, ...],
    source: tuple[str, ...],
    target: tuple[str, ...],
    assignments: tuple[str, ...],
    out: Path | None,
    overwrite: bool,
    backend: str | None,
) -> None:
    """Fit a grid of settings, and tabulate the results. It resumes like fit."""
    from keras_cbp.runs import sweep as sweeps
    from keras_cbp.settings import recipes

    file = recipes.find(recipe)
    settings = recipes.parse_settings(assignments) | recipes.places(source, target)
    points = sweeps.plan(file, sweeps.parse_axes(over), settings)
    out = out or Path("saved_models", f"{file.stem}-sweep")
    _start_for([point.recipe for point in points], backend)
    with progress.shown():
        progress.say("\n" + sweeps.run(points, out, overwrite))
        progress.say(f"Tables and figures are in {out}. For the curves: tensorboard --logdir {out}")
    if failed := sum(point.failure is not None for point in points):
        raise click.ClickException(f"{failed} of {len(points)} runs failed.")


@commands.command()
@_run
@click.option(
    "--format", "form", type=click.Choice(["keras", "saved_model", "onnx", "litert"]), required=True
)
@click.option("--out", type=_PATH, required=True, help="Class names go beside it, in OUT.json.")
@_overwrite
def export(run: Path, form: str, out: Path, overwrite: bool) -> None:
    """Write the model, preprocessing included, to run without this package."""
    from keras_cbp.deploy import export as exporting

    if form != "keras":
        startup.start("tensorflow")
    model, description = exporting.export(run, form, out, overwrite)
    click.echo(f"Wrote {model}, and its class names and input size to {description}.")


@commands.command()
@_run
@click.option("--count", type=click.IntRange(1), default=64, show_default=True)
@click.option("--out", type=_PATH, required=True, help="The folder to write PNG files to.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@_overwrite
@_backend
def generate(
    run: Path, count: int, out: Path, seed: int, overwrite: bool, backend: str | None
) -> None:
    """Draw images from a run with `task: generation`."""
    from keras_cbp.deploy import stored

    stored.describe(run, generator=True)
    startup.start(backend)
    from keras_cbp.tasks import generation

    with progress.shown():
        generation.generate(run, count, out, seed, overwrite)
        progress.say(f"Wrote {count} images to {out}.")


@commands.command("recipes")
def list_recipes() -> None:
    """List the shipped recipes."""
    from keras_cbp.settings import recipes

    for file in sorted(recipes.SHIPPED.rglob("*.yaml")):
        title = file.read_text(encoding="utf-8").splitlines()[0]
        click.echo(f"{file.stem:<24}{title.lstrip('# ')}")
    click.echo(f"\nThey are in {recipes.SHIPPED}.")


@commands.command("cache")
@click.option("--clear", is_flag=True, help="Delete it. It fills again as needed.")
def show_cache(clear: bool) -> None:
    """Show or clear the cache of decoded images, features and compiled programs."""
    from keras_cbp.data import cache

    if clear:
        cache.clear()
    shelves = cache.usage()
    for shelf in shelves:
        click.echo(f"{shelf.size / 1e6:10.1f} MB  {shelf.folder.parent.name:<9} {shelf.about}")
    used = sum(shelf.size for shelf in shelves)
    click.echo(f"{used / 1e9:.2f} of {cache.budget() / 1e9:g} GB used in {cache.root()}")


def _start_for(recipes: list["Recipe"], backend: str | None) -> None:
    needs_tensorflow = any(recipe.needs_tensorflow for recipe in recipes)
    startup.start(backend, needs_tensorflow, any(recipe.train.distributed for recipe in recipes))


def _start_on(run: Path, images: str, backend: str | None) -> None:
    from keras_cbp.deploy import stored
    from keras_cbp.settings import places

    stored.describe(run, generator=False)
    places.require(images, "input")
    startup.start(backend, images.startswith("tfds:"))
