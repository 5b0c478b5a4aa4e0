"""Keeping Python's garbage collector out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rarely_collected() -> Iterator[None]:
    """Importing and tracing make millions of objects that stay, and searching them is slow."""
    before = gc.get_threshold()
    # A program that has turned collection off keeps it so.
    gc.set_threshold(before[0] and 200_000, 20, 50)
    try:
        yield
    finally:
        gc.set_threshold(*before)
