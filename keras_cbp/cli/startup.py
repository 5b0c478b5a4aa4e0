"""What must be settled before Keras is imported: the backend, and the frameworks' logging."""

import os
import sys
import warnings
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from keras_cbp import storage
from keras_cbp.backends import hardware, native_log
from keras_cbp.errors import InputError

BACKENDS = ("tensorflow", "jax", "torch")


class _WithoutTensorFlow(MetaPathFinder, Loader):
    """Keras and keras-hub import TensorFlow whenever it is installed, which takes seconds."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:  # type: ignore[override]
        # keras-cv cannot do without it, and a saved model may turn out to hold its layers.
        hidden = name == "tensorflow" and "keras_cv" not in sys.modules
        return ModuleSpec(name, self) if hidden else None

    def exec_module(self, module: ModuleType) -> None:
        raise ModuleNotFoundError("This command does not need TensorFlow.", name="tensorflow")


def start(backend: str | None, needs_tensorflow: bool = False, prefers_jax: bool = False) -> None:
    if not os.environ.get("KERAS_CBP_DEBUG"):
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1")
        warnings.simplefilter("ignore")
        native_log.divert()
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


def best_backend(prefers_jax: bool = False) -> str:
    """JAX is fastest on a GPU, and TensorFlow on a CPU. Any GPU beats a CPU."""
    on_gpu = hardware.gpu_backends()
    if find_spec("jax") and (prefers_jax or "jax" in on_gpu):
        return "jax"
    if "torch" in on_gpu and _torch_starts_gpu():
        return "torch"
    return next((name for name in BACKENDS if find_spec(name)), "tensorflow")


def _torch_starts_gpu() -> bool:
    """Its usual build holds CUDA whether or not that suits the driver and the card."""
    import torch

    try:
        return bool(torch.ones(1, device="mps" if hardware.has_apple_gpu() else "cuda").sum())
    except RuntimeError, AssertionError:
        return False


def _chosen_earlier() -> str | None:
    if chosen := os.environ.get("KERAS_BACKEND"):
        return chosen
    config = Path(os.environ.get("KERAS_HOME", "~/.keras"), "keras.json").expanduser()
    chosen = storage.read_json(config).get("backend") if config.exists() else None
    # Keras writes this file by itself, so its default is no choice of the user's.
    return None if chosen == "tensorflow" else chosen
