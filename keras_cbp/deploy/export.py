"""`export`: a model in a form that runs without this package."""

import os
import shutil
import tempfile
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from keras_cbp import garbage, progress, storage
from keras_cbp.deploy import checking, converting, stored
from keras_cbp.errors import InputError, suggest

SUFFIXES = {"keras": ".keras", "saved_model": "", "onnx": ".onnx", "litert": ".tflite"}
_NEEDS = {
    "keras": [],
    "saved_model": ["tensorflow"],
    "onnx": ["tensorflow", "onnx", "tf2onnx", "onnxruntime"],
    "litert": ["tensorflow"],
}
_QUANTIZED_SAMPLES = 100
_SAVED_MODEL = {"saved_model.pb", "fingerprint.pb", "variables", "assets"}
_OF_A_RUN = {"model.keras", "baseline.keras", "model.json", "run.json", "metrics.json"}


@garbage.rarely_collected()
def export(
    model: Any,
    format: Literal["keras", "saved_model", "onnx", "litert"],
    out: stored.Location,
    *,
    quantize: Literal["float16", "int8"] | None = None,
    samples: Any = None,
    overwrite: bool = False,
    verbose: bool = True,
) -> Path:
    """Do what `keras-cbp export` does, and return the file's path.

    The file is tried on sample images, and refused if it disagrees with the model.
    The class names, the input size and the thresholds of the flags go beside it, in `OUT.json`.

    Args:
        model: A run folder, a fitted method such as `CBPUDA`, or the `.keras` file of one.
        format: All but "keras" need TensorFlow to be installed.
        out: The file to write, or for "saved_model" the folder.
        quantize: For "litert" and "onnx": a half or a quarter of the size.
        samples: Images to calibrate int8 on and to try the file on; by default the run's target.
        overwrite: Replace an earlier export.
        verbose: Show the file's size, speed and agreement.

    Example:
        >>> model = keras_cbp.CBPUDA(keras_cbp.load_backbone("small_cnn"), num_classes=10)
        >>> keras_cbp.export(model, "keras", "digits.keras", verbose=False).name
        'digits.keras'
    """
    if format not in SUFFIXES:
        raise InputError(f"There is no format '{format}'. {suggest(str(format), SUFFIXES)}")
    if quantize not in (None, "float16", "int8") or (quantize and format not in ("litert", "onnx")):
        raise InputError("Only litert and onnx can be quantised, to float16 or int8.")
    found, out = stored.open_model(model), Path(out).expanduser()
    if found.exported:
        raise InputError(f"{found.exported} is an export already. Give the run that it came from.")
    beside = _require_place(found, format, out, overwrite)
    for package in _NEEDS[format]:
        if not find_spec(package):
            raise InputError(f"This format needs {package}: pip install {package}")
    out.parent.mkdir(parents=True, exist_ok=True)
    with storage.atomic(out) as partial, tempfile.TemporaryDirectory() as scratch:
        file = (found.run or Path(scratch)) / "model.keras"
        if not found.run:
            found.load().save(file)
        stored.require_whole(file)
        trial = _write(found, file, format, partial, quantize, samples)
        if partial.is_dir() or out.is_dir():
            storage.remove(out)
    about: dict[str, Any] = {"format": format, "quantize": quantize, "trial": asdict(trial)}
    if found.run and found.run.resolve().drive == out.resolve().drive:
        # By this, `evaluate` finds the images that the model was trained on.
        about["run"] = os.path.relpath(found.run.resolve(), out.resolve().parent)
    storage.write_versioned(beside, found.description | about)
    with progress.shown(verbose):
        progress.say(f"Wrote {out}: {trial.describe(format)}\nIts description is in {beside}.")
    return out


def _write(
    model: stored.Stored, file: Path, form: str, out: Path, quantize: str | None, given: Any
) -> checking.Trial:
    at_least = _QUANTIZED_SAMPLES * (2 if quantize == "int8" else bool(quantize))
    samples = checking.sample_images(model, given, file.stat().st_size, at_least)
    if samples is None and quantize and model.description["task"] != "generation":
        raise InputError(
            "Quantising needs some images like the target's. Give them with --samples."
        )
    network = stored.load(file)
    samples = checking.noise_for(network) if samples is None else samples
    # int8 is judged on other images than those that set its ranges, if there are enough.
    half = len(samples) // 2 if quantize == "int8" and len(samples) >= _QUANTIZED_SAMPLES else 0
    if form == "keras":
        shutil.copyfile(file, out)
    else:
        converting.convert(file, form, out, quantize, samples[: half or None])
    return checking.try_out(out, form, quantize, model, network, samples[half:])


def _require_place(model: stored.Stored, form: str, out: Path, overwrite: bool) -> Path:
    """Returns the path of the description."""
    if out.name in ("", ".."):
        raise InputError(f"Give --out a name of its own, such as {out / 'model'}{SUFFIXES[form]}.")
    if form == "keras" and out.suffix != ".keras":
        raise InputError(f"Keras loads only files that end in .keras; name it {out.name}.keras.")
    beside = out.with_name(f"{out.name}.json")
    for path in (out, beside):
        storage.require_ordinary(path)
        if model.run and path.name in _OF_A_RUN and path.parent.resolve() == model.run.resolve():
            raise InputError(f"{path} is part of the run. Choose another --out.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Choose another --out, or give --overwrite.")
    names = {entry.name for entry in out.iterdir()} if out.is_dir() else set()
    if beside.is_dir() or (names and not {"saved_model.pb"} <= names <= _SAVED_MODEL):
        raise InputError(f"{out} is a folder with other files in it. Choose another --out.")
    return beside
