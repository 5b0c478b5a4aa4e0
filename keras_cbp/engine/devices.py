"""Saying what a run computes on, and spreading it over devices and hosts."""

import functools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import keras
import numpy as np

from keras_cbp import progress
from keras_cbp.backends import adapter, hardware, native_log
from keras_cbp.data import cache
from keras_cbp.errors import InputError
from keras_cbp.settings.recipe import Train


def describe() -> str:
    return f"{keras.backend.backend()} on {adapter().gpu() or 'CPU'}"


def announce() -> None:
    progress.say(f"Using {describe()}.")
    note_idle_gpu()
    adapter().keep_compiled(lambda: cache.CacheFolder("compiled", "compiled programs").folder)


@functools.cache
def note_idle_gpu() -> None:
    """Once a process, and on stderr: it matters also to those who asked for no progress."""
    backend = keras.backend.backend()
    if adapter().gpu() is None and (advice := hardware.idle_gpu_advice(backend)):
        cause = native_log.ending() if backend in hardware.gpu_backends() else ""
        sys.stderr.write(f"This machine's GPU is idle. {advice}\n{cause}")


def join(train: Train) -> None:
    """Meet the other hosts, if there are any. This must come before any computation."""
    if not train.distributed:
        return
    if keras.backend.backend() != "jax":
        progress.say(f"train.distributed needs JAX: {keras.backend.backend()} uses one device.")
        return
    if "KERAS_DISTRIBUTION_NUM_PROCESSES" in os.environ:
        adapter().join_hosts()
    count = len(keras.distribution.list_devices())
    if train.batch_size % count:
        raise InputError(f"train.batch_size must be a multiple of the {count} devices.")
    progress.say(f"Training on {count} devices in {adapter().processes()[1]} process(es).")


def is_first_host() -> bool:
    return adapter().processes()[0] == 0


def from_first_host(values: list[np.ndarray]) -> list[np.ndarray]:
    return adapter().from_first_host(values) if adapter().processes()[1] > 1 else values


@contextmanager
def spread(train: Train) -> Iterator[bool]:
    """Models built and trained in the block use every device. Yields whether that applies."""
    if train.distributed and keras.backend.backend() == "jax":
        with keras.distribution.DataParallel(auto_shard_dataset=False).scope():
            yield True
    else:
        yield False
