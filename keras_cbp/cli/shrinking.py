"""The command that teaches a small network."""

from pathlib import Path

import click

from keras_cbp import progress
from keras_cbp.cli import options, training


@click.command()
@options.run
@click.option("--out", type=options.PATH, required=True, help="The student's run folder.")
@options.assignments
@options.overwrite
@options.backend
def shrink(
    run: Path, out: Path, assignments: tuple[str, ...], overwrite: bool, backend: str | None
) -> None:
    """Teach a phone-size network what RUN has learned. It resumes like fit."""
    from keras_cbp.cli import printing
    from keras_cbp.settings import recipes
    from keras_cbp.tasks import fitting, student

    recipe, path = student.plan(run, out, recipes.parse_settings(assignments))
    training.start_for([recipe], backend)
    with progress.shown():
        if metrics := fitting.fit(recipe, path, overwrite):
            printing.finished_run(metrics, path)
            progress.say(
                "Next, to deploy it:\n"
                f'  keras-cbp export "{path}" --format litert --quantize float16 --out model.tflite'
            )
