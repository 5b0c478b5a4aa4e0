"""Trying an exported file on sample images before it is accepted."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp import storage
from keras_cbp.deploy.classifying import Classifier, items_in
from keras_cbp.deploy.predictions import UNFAMILIAR, Guesses
from keras_cbp.deploy.runtimes import Runtime
from keras_cbp.deploy.stored import Stored
from keras_cbp.errors import InputError

# A large model gets fewer samples, so that the check takes about as long as converting.
_SAMPLE_BYTES, _FEWEST, _MOST = 4 * 10**9, 16, 400
# Of a quantised file: the share of other answers, and the mean change in confidence.
_OTHER_ANSWERS, _CONFIDENCE_SHIFT = 0.03, 0.05
_EXACT = 2e-3
_TIMED = 9


@dataclass
class Trial:
    megabytes: float
    milliseconds_per_image: float
    samples: int
    agreement: float  # The percentage of the samples that get the run's answer.
    confidence_shift: float

    def describe(self, form: str) -> str:
        threads = " on one thread" if form in ("litert", "onnx") else ""
        return (
            f"{self.megabytes:.1f} MB, {self.milliseconds_per_image:.1f} ms an image{threads}. "
            f"It agrees with the model on {self.agreement:.1f}% of {self.samples} samples."
        )


def sample_images(model: Stored, given: Any, model_bytes: int, at_least: int) -> np.ndarray | None:
    """Some of `given`, or else of the run's target if that is still there."""
    count = max(int(np.clip(_SAMPLE_BYTES // model_bytes, _FEWEST, _MOST)), at_least)
    if model.description["task"] == "generation":
        return None
    if given is not None:
        return _drawn(model, given, count)
    if model.run and (model.run / "run.json").exists():
        recipe = storage.read_versioned(model.run / "run.json")["recipe"]
        with suppress(InputError):
            return _drawn(model, recipe["target"] or recipe["source"], count)
    return None


def _drawn(model: Stored, images: Any, count: int) -> np.ndarray:
    items = list(items_in(images, model, "input"))
    chosen = [items[row] for row in np.random.default_rng(0).permutation(len(items))[:count]]
    if examples := Classifier(model).read(chosen)[1]:
        return np.stack(examples)
    raise InputError("None of the sample images can be read.")


def noise_for(network: Any) -> np.ndarray:
    random = np.random.default_rng(0)
    shape = (_FEWEST, *(size or 32 for size in network.input.shape[1:]))
    if network.input.dtype == "uint8":
        return random.integers(0, 256, shape, "uint8")
    return random.standard_normal(shape, "float32")


def try_out(
    file: Path, form: str, quantize: str | None, model: Stored, network: Any, samples: np.ndarray
) -> Trial:
    """Raises InputError if the file's answers are not those of `network`."""
    runtime = Runtime(file, form, threads=1)
    batches = np.array_split(samples, math.ceil(len(samples) / runtime.batch_size))
    expected = network.predict(samples, batch_size=runtime.batch_size, verbose=0)
    found = np.concatenate([runtime(batch)[0] for batch in batches])
    if model.description["task"] == "generation":
        errors = np.abs(found - expected).reshape(len(samples), -1).mean(axis=1) / 255
        same, shift = errors < _CONFIDENCE_SHIFT, float(errors.mean())
    else:
        same, shift = _compare(found, expected, model.description.get("flags"))
    files = [each for each in (file, *file.rglob("*")) if each.is_file()]
    trial = Trial(
        sum(each.stat().st_size for each in files) / 1e6,
        _milliseconds(runtime, samples[:1]),
        len(samples),
        float(100 * same.mean()),
        shift,
    )
    allowed = (_OTHER_ANSWERS, _CONFIDENCE_SHIFT) if quantize else (0, _EXACT)
    if not (np.mean(~same) <= allowed[0] and shift <= allowed[1]):
        advice = {
            "int8": "Try --quantize float16, which nearly every network bears.",
            "float16": "Try it without --quantize.",
        }.get(quantize or "", "Try another --format.")
        raise InputError(
            f"The exported file gives the model's answer for only {trial.agreement:.1f}% of "
            f"{trial.samples} samples, and moves confidence by {shift:.3f}, so it was not kept. "
            f"{advice}"
        )
    return trial


def _compare(found: np.ndarray, expected: np.ndarray, flags: Any) -> tuple[np.ndarray, float]:
    ours, theirs = Guesses.of(found), Guesses.of(expected)
    unfamiliar = [each.flags(flags) == UNFAMILIAR for each in (ours, theirs)]
    # Rounding may decide a tie, and an unfamiliar image's class is no answer.
    is_best = expected[np.arange(len(found)), ours.classes] >= theirs.confidence - _EXACT
    same = np.where(unfamiliar[0] | unfamiliar[1], unfamiliar[0] == unfamiliar[1], is_best)
    return same, float(np.abs(ours.confidence - theirs.confidence).mean())


def _milliseconds(runtime: Runtime, image: np.ndarray) -> float:
    times = []
    for _ in range(_TIMED):
        began = time.perf_counter()
        runtime(image)
        times.append(time.perf_counter() - began)
    return 1000 * float(np.median(times))
