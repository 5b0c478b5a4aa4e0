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
    "load_model": "methods.catalogue",
    "Method": "methods.adaptation.method",
    "run": "tasks.fitting",
    "ATM": "methods.adaptation.atm",
    "BCDM": "methods.adaptation.bcdm",
    "CBPUDA": "methods.adaptation.cbp",
    "CDAN": "methods.adaptation.cdan",
    "CORAL": "methods.adaptation.coral",
    "DAN": "methods.adaptation.dan",
    "DANN": "methods.adaptation.dann",
    "DFA": "methods.adaptation.dfa",
    "DFCM": "methods.adaptation.dfcm",
    "DSAN": "methods.adaptation.dsan",
    "MCC": "methods.adaptation.mcc",
    "MCD": "methods.adaptation.mcd",
    "MDD": "methods.adaptation.mdd",
    "MinMax": "methods.adaptation.minmax",
    "MRAN": "methods.adaptation.mran",
    "SourceOnly": "methods.adaptation.source_only",
    "STAR": "methods.adaptation.star",
    "VADA": "methods.adaptation.vada",
    "MinMaxZeroShot": "methods.zero_shot.minmax",
    "SAE": "methods.zero_shot.sae",
    "MinMaxGenerator": "methods.generation.minmax",
    "WGAN": "methods.generation.wgan",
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
