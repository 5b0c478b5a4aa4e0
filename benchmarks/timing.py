"""Timing whole processes, on Linux."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click

HERE = Path(__file__).absolute().parent
CLI = HERE.parent / "cli.py"


class Measured(NamedTuple):
    output: str
    seconds: float
    megabytes: float

    @property
    def rate(self):
        """What a timing script prints last."""
        return float(self.output.split()[-1])


def python(*arguments, status=0, env=None, cwd=None):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdout=output, stderr=errors, env=os.environ | (env or {}), cwd=cwd,
        )  # fmt: skip
        _, ending, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if os.waitstatus_to_exitcode(ending) != status:
            raise click.ClickException(f"{arguments} failed:\n{errors.read()[-2000:]}")
        return Measured(output.read(), seconds, usage.ru_maxrss / 1e3)


def assignments(*settings):
    return [part for setting in settings for part in ("--set", setting)]


def metrics_of(run):
    return json.loads((run / "metrics.json").read_text(encoding="utf-8"))


def header(*cells):
    print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|", flush=True)


def row(*cells):
    shown = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)
