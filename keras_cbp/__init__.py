"""Unsupervised domain adaptation for image classifiers, on Keras 3.

Names are imported on first use, so that the backend can be chosen before Keras is loaded.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "errors",
    "pair": "data.pairing",
    "GradientScaling": "layers.gradients",
    "load_backbone": "backbones.loading",
    "Phase": "engine.step",
    "load_model": "methods.catalogue",
    "Method": "methods.method",
    "run": "runs.fitting",
    "ATM": "methods.atm",
    "BCDM": "methods.bcdm",
    "CBPUDA": "methods.cbp",
    "CDAN": "methods.cdan",
    "CORAL": "methods.coral",
    "DAN": "methods.dan",
    "DANN": "methods.dann",
    "DFA": "methods.dfa",
    "DFCM": "methods.dfcm",
    "DSAN": "methods.dsan",
    "MCC": "methods.mcc",
    "MCD": "methods.mcd",
    "MDD": "methods.mdd",
    "MinMax": "methods.minmax",
    "MRAN": "methods.mran",
    "SourceOnly": "methods.source_only",
    "STAR": "methods.star",
    "VADA": "methods.vada",
    "MinMaxZeroShot": "methods.zero_shot",
    "SAE": "methods.sae",
    "MinMaxGenerator": "methods.minmax_generator",
    "WGAN": "methods.wgan",
}
_MODULES = ("callbacks", "losses")

__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
