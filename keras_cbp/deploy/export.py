"""`export`: a model in a form that runs without this package."""

import contextlib
import io
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np

from keras_cbp import storage
from keras_cbp.backends import adapter
from keras_cbp.deploy import stored
from keras_cbp.errors import InputError, suggest

SUFFIXES = {"keras": ".keras", "saved_model": "", "onnx": ".onnx", "litert": ".tflite"}
_NEEDS = {
    "keras": [],
    "saved_model": ["tensorflow"],
    "onnx": ["tensorflow", "onnx", "tf2onnx"],
    "litert": ["tensorflow"],
}
_SAVED_MODEL = {"saved_model.pb", "fingerprint.pb", "variables", "assets"}
_OF_A_RUN = {"model.keras", "baseline.keras", "model.json", "run.json", "metrics.json"}


def export(
    model: Any,
    format: Literal["keras", "saved_model", "onnx", "litert"],
    out: stored.Location,
    *,
    overwrite: bool = False,
) -> Path:
    """Do what `keras-cbp export` does, and return the file's path.

    The class names, the input size and the thresholds of the flags go beside it, in `OUT.json`.

    Args:
        model: A run folder, a fitted method such as `CBPUDA`, or the `.keras` file of one.
        format: All but "keras" need TensorFlow to be installed.
        out: The file to write, or for "saved_model" the folder.
        overwrite: Replace an earlier export.

    Example:
        >>> model = keras_cbp.CBPUDA(keras_cbp.load_backbone("small_cnn"), num_classes=10)
        >>> keras_cbp.export(model, "keras", "digits.keras").name
        'digits.keras'
    """
    if format not in SUFFIXES:
        raise InputError(f"There is no format '{format}'. {suggest(str(format), SUFFIXES)}")
    found, out = stored.open_model(model), Path(out).expanduser()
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
        if format == "keras":
            shutil.copyfile(file, partial)
        else:
            _convert_on_tensorflow(file, format, partial)
        if partial.is_dir() or out.is_dir():
            storage.remove(out)
    storage.write_versioned(beside, found.description)
    return out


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


def _convert_on_tensorflow(source: Path, form: str, out: Path) -> None:
    """A process has one backend for good, so on another one a second process converts."""
    import keras

    if keras.backend.backend() == "tensorflow":
        return _convert(source, form, out)
    script = (
        "import sys, pathlib; sys.path[:0] = sys.argv[4:]; from keras_cbp.deploy.export import "
        "_convert; _convert(pathlib.Path(sys.argv[1]), sys.argv[2], pathlib.Path(sys.argv[3]))"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, source, form, out, *sys.path],
        env=os.environ | {"KERAS_BACKEND": "tensorflow"}, capture_output=True, text=True,
    )  # fmt: skip
    if result.returncode:
        reason = result.stderr.strip().rpartition("\n")[2]
        raise InputError(f"The model could not be converted: {reason}")
    return None


def _convert(source: Path, form: str, out: Path) -> None:
    model = stored.load(source)
    # The ONNX converter refuses a model that has not been called.
    model(np.zeros((1, *model.input.shape[1:]), model.input.dtype))
    # The converters print, and Keras insists on their usual suffixes.
    with contextlib.redirect_stdout(io.StringIO()), adapter().exportable_gelu():
        written = out.with_name(out.name + SUFFIXES[form])
        model.export(
            str(written), format="tf_saved_model" if form == "saved_model" else form, verbose=False
        )
    written.replace(out)
    if form == "onnx":
        import onnx

        try:
            # The converter only logs an operation that it cannot translate.
            onnx.checker.check_model(out)
        except onnx.checker.ValidationError as error:
            raise InputError(
                f"This backbone does not convert to ONNX: {str(error)[:200]}"
            ) from None
