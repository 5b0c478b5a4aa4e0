"""The command line. It parses, calls and prints, and imports nothing heavy until it must."""

import atexit
import errno
import gc
import io
import os
import re
import sys

import click

from keras_cbp import garbage, progress
from keras_cbp.backends.native_log import MEMORY_ADVICE
from keras_cbp.cli.commands import commands
from keras_cbp.errors import InputError

# The backends have no common class for this, and some give it none of its own.
_NO_MEMORY = re.compile(
    r"MemoryError|Resource_?Exhausted|out of memory|can(no|')t allocate memory", re.IGNORECASE
)


@garbage.rarely_collected()
def main() -> None:
    atexit.register(gc.freeze)  # Nor is there any need to search for garbage at exit.
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show must not stop a run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands(prog_name=None, standalone_mode=False)
    except click.ClickException as error:
        error.message = progress.printable(error.message)  # type: ignore[misc]
        error.show()
        sys.exit(error.exit_code)
    except click.Abort, KeyboardInterrupt:
        _stop("Stopped. A fit or a sweep resumes when you give the same command again.", 130)
    except InputError as error:
        _stop(f"Error: {error}")
    except Exception as error:
        if isinstance(error, MemoryError) or _NO_MEMORY.search(f"{type(error).__name__} {error}"):
            _stop(f"Error: Memory ran out. {MEMORY_ADVICE}")
        if not isinstance(error, OSError):
            raise
        place = f"{error.filename}: " if error.filename else ""
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = " Free some space and give the same command again." if full else ""
        _stop(f"Error: {place}{error.strerror or error}.{advice}")


def _stop(message: str, status: int = 1) -> None:
    if os.environ.get("KERAS_CBP_DEBUG"):
        raise
    click.echo(progress.printable(message), err=True)
    sys.exit(status)
