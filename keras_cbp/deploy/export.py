"""`export`: a run's model in a form that runs without this package."""

import contextlib
import io
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from keras_cbp import storage
from keras_cbp.backends import adapter
from keras_cbp.deploy import stored
from keras_cbp.errors import InputError

SUFFIXES = {"keras": ".keras", "saved_model": "", "onnx": ".onnx", "litert": ".tflite"}


def export(run: Path, form: str, out: Path, overwrite: bool = False) -> tuple[Path, Path]:
    """Returns the model's path and that of its description. All but Keras need TensorFlow."""
    description = stored.describe(run)
    if form == "keras" and out.suffix != ".keras":
        raise InputError(f"Keras loads only files that end in .keras; name it {out.name}.keras.")
    beside = out.with_name(f"{out.name}.json")
    for path in (out, beside):
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Choose another --out, or give --overwrite.")
    if out.is_dir() and any(out.iterdir()) and not (out / "saved_model.pb").exists():
        raise InputError(f"{out} is a folder with other files in it. Choose another --out.")
    if form == "onnx" and not (find_spec("onnx") and find_spec("tf2onnx")):
        raise InputError("ONNX needs the onnx extra: pip install onnx tf2onnx")
    out.parent.mkdir(parents=True, exist_ok=True)
    with storage.atomic(out) as partial:
        if form == "keras":
            shutil.copyfile(run / "model.keras", partial)
        else:
            _convert(run / "model.keras", form, partial)
        if partial.is_dir() or out.is_dir():
            storage.remove(out)
    storage.write_json(beside, description)
    return out, beside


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
