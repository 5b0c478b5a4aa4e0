"""Overlapping input work with its consumer, in bounded memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

WORKERS = min(os.process_cpu_count() or 1, 16)


def ahead[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """`map` on threads, in order. It takes endless input."""
    pool = ThreadPoolExecutor(WORKERS)
    try:
        yield from pool.map(function, items, buffersize=WORKERS)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
