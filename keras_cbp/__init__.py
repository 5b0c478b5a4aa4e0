"""Unsupervised domain adaptation for image classifiers, on Keras 3.

Names are imported on first use, so that the backend can be chosen before Keras is loaded.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "errors",
    "pair": "data.batching.pairing",
    "GradientScaling": "layers.gradients",
    "load_backbone": "backbones.loading",
    "Phase": "engine.step",
    "Term": "methods.terms.term",
    "Method": "methods.adaptation.method",
    "load_model": "tasks.reopening",
    "run": "tasks.fitting",
    "shrink": "tasks.student",
    "sweep": "tasks.sweeping",
    "predict": "deploy.predicting",
    "evaluate": "reports.evaluation",
    "export": "deploy.export",
}
_MODULES = ("callbacks", "losses")


def _homes() -> dict[str, str]:
    """With the methods, whose list takes a moment to import."""
    tasks = import_module(f"{__name__}.settings.methods").METHODS
    return _HOMES | {
        exported: f"methods.{task}.{name}"
        for task, names in tasks.items()
        for name, (exported, _) in names.items()
    }


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    # `from keras_cbp import storage` also asks here first, perhaps while the list is imported.
    if home := (_homes() if name[0].isupper() else _HOMES).get(name):
        return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_homes(), *_MODULES]
