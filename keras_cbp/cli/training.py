"""The commands that make runs."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from keras_cbp import progress
from keras_cbp.cli import options, startup

if TYPE_CHECKING:
    from keras_cbp.settings.recipe import Recipe


@click.command(context_settings={"allow_extra_args": True})
@click.argument("recipe", required=False)
@options.source
@options.target
@click.option(
    "--labels", multiple=True, metavar="FILE",
    help="Target labels to learn from, added to those that the run at --out has. Repeatable.",
)  # fmt: skip
@click.option(
    "--describe", metavar="TEXT", help='The class names in context: "an apple leaf with {}".'
)
@click.option("--out", type=options.PATH, help="The run folder. Default: under saved_models/.")
@options.overwrite
@options.assignments
@options.backend
def fit(
    recipe: str | None,
    source: tuple[str, ...],
    target: tuple[str, ...],
    labels: tuple[str, ...],
    describe: str | None,
    out: Path | None,
    overwrite: bool,
    assignments: tuple[str, ...],
    backend: str | None,
) -> None:
    """Make a model, add labels to one, or resume an interrupted run.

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
    given = recipes.given_apart(source, target, labels, describe)
    resolved, path = fitting.plan(recipe, recipes.parse_settings(assignments) | given, out)
    start_for([resolved], backend)
    with progress.shown():
        printing.finished_run(fitting.fit(resolved, path, overwrite), path)


@click.command()
@click.argument("recipe", required=False)
@click.option("--over", multiple=True, metavar="KEY=A,B,C", help="An axis of the grid. Repeatable.")
@options.source
@options.target
@options.assignments
@click.option("--out", type=options.PATH, help="The sweep's folder. Default: under saved_models/.")
@options.overwrite
@options.backend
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
    from keras_cbp.settings import grid, recipes
    from keras_cbp.tasks import sweeping

    settings = recipes.parse_settings(assignments) | recipes.given_apart(source, target)
    planned = sweeping.plan(recipe, grid.parse_axes(over), settings, out)
    start_for([run.recipe for run in planned.runs], backend)
    with progress.shown():
        done = sweeping.fit_all(planned, overwrite)
        if done.table:
            progress.say(
                f"\n{done.table}\nTables and figures are in {done.folder}. "
                f"For the curves: tensorboard --logdir {done.folder}"
            )
    if failed := sum(run.failure is not None for run in done.runs):
        raise click.ClickException(f"{failed} of {len(done.runs)} runs failed.")


def start_for(recipes: list[Recipe], backend: str | None) -> None:
    needs_tensorflow = any(recipe.needs_tensorflow for recipe in recipes)
    startup.start(backend, needs_tensorflow, any(recipe.train.distributed for recipe in recipes))
