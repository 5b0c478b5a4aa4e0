"""The command line. It parses, calls and prints, and imports nothing heavy until it must."""

import errno
import io
import os
import sys

import click

from keras_cbp.cli.commands import commands
from keras_cbp.errors import InputError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show must not stop a run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands(prog_name=None, standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _stop("Stopped. A fit or a sweep resumes when you give the same command again.", 130)
    except InputError as error:
        _stop(f"Error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = " Free some space and give the same command again." if full else ""
        _stop(f"Error: {place}{error.strerror or error}.{advice}")


def _stop(message: str, status: int = 1) -> None:
    if os.environ.get("KERAS_CBP_DEBUG"):
        raise
    click.echo(message, err=True)
    sys.exit(status)
