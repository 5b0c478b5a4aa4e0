"""Progress bars and notices. Both are silent until a console is attached."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_consoles: list[Console | None] = [None]
# Control characters but the line break, and those that reverse the direction of text.
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@contextmanager
def shown(visible: bool = True) -> Iterator[None]:
    """Show or hide progress within the block."""
    from rich.console import Console

    _consoles.append(Console(markup=False, highlight=False, emoji=False) if visible else None)
    try:
        yield
    finally:
        _consoles.pop()


def printable(text: str) -> str:
    """Escape sequences in a user's names are spelled out, so that no terminal obeys them."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def say(message: str) -> None:
    if console := _consoles[-1]:
        console.print(printable(message), soft_wrap=True)


def table(header: list[str], rows: list[list[str]]) -> None:
    """The first column is text, and the others numbers."""
    if console := _consoles[-1]:
        from rich.table import Column, Table

        numbers = (Column(title, justify="right") for title in header[1:])
        grid = Table(Column(header[0], overflow="fold"), *numbers, box=None, pad_edge=False)
        for row in rows:
            grid.add_row(*map(printable, row))
        console.print(grid, "")


@contextmanager
def bar(
    title: str, total: int | None, done: int = 0, transient: bool = False
) -> Iterator[Callable[..., None]]:
    """Yield `advance(count, note=None)`."""
    console = _consoles[-1]
    if console is None or total == done:
        yield lambda count, note=None: None
        return

    from rich import progress

    with progress.Progress(
        progress.TextColumn("{task.description:<16}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=console,
        refresh_per_second=4,
        transient=transient,
        disable=transient and not console.is_terminal,
    ) as bars:
        task = bars.add_task(title, total=total, completed=done, note="")

        def advance(count: int, note: str | None = None) -> None:
            bars.advance(task, count)
            if note is not None:
                bars.update(task, note=printable(note))

        yield advance
