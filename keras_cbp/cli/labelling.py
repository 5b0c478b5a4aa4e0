"""The command that opens the labelling page."""

import threading
from pathlib import Path

import click

from keras_cbp import progress
from keras_cbp.cli import options, training


@click.command()
@options.run
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="PORT",
    help="On this machine only. Default: any free one.",
)  # fmt: skip
@click.option("--no-browser", is_flag=True, help="Only print the address, as for an SSH tunnel.")
@options.backend
def label(run: Path, port: int, no_browser: bool, backend: str | None) -> None:
    """Label a few target images in a browser, to improve a run's model and to measure it."""
    import webbrowser

    from keras_cbp.labelling import opening, serving

    def ready(address: str) -> None:
        progress.say(f"\nLabel at {address}\nTo finish, press Finish there, or Ctrl-C here.")
        if not no_browser:  # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    run = run.expanduser()
    training.start_for([opening.recipe_of(run)], backend)
    with progress.shown():
        outcome = serving.label(run, port, ready)
        steps = (f"  {purpose}:  {command}" for purpose, command in outcome.next_steps)
        progress.say("\n".join(["", *outcome.model, *outcome.audit, "Next:", *steps]))
