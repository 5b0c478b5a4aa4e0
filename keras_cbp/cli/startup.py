"""What must be settled before Keras is imported: the backend, and the frameworks' logging."""

import json
import logging
import os
import sys
import warnings
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from keras_cbp.backends import hardware
from keras_cbp.errors import InputError

BACKENDS = ("tensorflow", "jax", "torch")


class _WithoutTensorFlow(MetaPathFinder, Loader):
    """Keras and keras-hub import TensorFlow whenever it is installed, which takes seconds."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:  # type: ignore[override]
        return ModuleSpec(name, self) if name == "tensorflow" else None

    def exec_module(self, module: ModuleType) -> None:
        raise ModuleNotFoundError("This command does not need TensorFlow.", name="tensorflow")


def start(backend: str | None, needs_tensorflow: bool = False, prefers_jax: bool = False) -> None:
    backend = backend or _chosen_earlier() or best_backend(prefers_jax)
    if backend not in BACKENDS:
        raise InputError(f"The backend must be one of {', '.join(BACKENDS)}, not '{backend}'.")
    if not find_spec(backend):
        raise InputError(f"This needs {backend}, which is not installed: pip install {backend}")
    os.environ["KERAS_BACKEND"] = backend
    if backend != "tensorflow":
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
        if not needs_tensorflow:
            sys.meta_path.insert(0, _WithoutTensorFlow())
    if not os.environ.get("KERAS_CBP_DEBUG"):
        _silence_frameworks()


def best_backend(prefers_jax: bool = False) -> str:
    """JAX is fastest on a GPU, and TensorFlow on a CPU."""
    if find_spec("jax") and (
        prefers_jax or (find_spec("jax_plugins") and hardware.has_nvidia_gpu())
    ):
        return "jax"
    return next((name for name in BACKENDS if find_spec(name)), "tensorflow")


def _chosen_earlier() -> str | None:
    if chosen := os.environ.get("KERAS_BACKEND"):
        return chosen
    config = Path(os.environ.get("KERAS_HOME", "~/.keras"), "keras.json").expanduser()
    chosen = json.loads(config.read_text()).get("backend") if config.exists() else None
    # Keras writes this file by itself, so its default is no choice of the user's.
    return None if chosen == "tensorflow" else chosen


def _silence_frameworks() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    logging.disable(logging.ERROR)
    warnings.simplefilter("ignore")
    # Native code logs to descriptor 2 whatever the settings, so Python's stderr moves elsewhere.
    sys.stderr.flush()
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
