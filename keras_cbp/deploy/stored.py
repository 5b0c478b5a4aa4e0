"""Opening a model, wherever it is: in a run folder, a saved method, an export, or memory."""

import os
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_cbp import storage
from keras_cbp.data.reading.classes import Classes
from keras_cbp.errors import InputError
from keras_cbp.settings.augmentation import Frame

Location = str | os.PathLike


@dataclass
class Stored:
    """A model with the content of its `model.json`. Keras is not needed before `load`."""

    description: dict[str, Any]
    load: Callable[[], Any]
    run: Path | None = None
    exported: Path | None = None  # Such a file runs in its own runtime, and is not loaded.

    @property
    def classes(self) -> Classes:
        return Classes(self.description["classes"], self.description["aliases"])

    @property
    def frame(self) -> Frame | None:
        """None for a model that takes something else than images."""
        size, resizing = self.description["input_size"], self.description["resize"]
        return size and Frame(tuple(size), resizing["crop_to_aspect_ratio"])


def open_model(model: Any, generator: bool | None = None) -> Stored:
    """`generator` says which kind of model is wanted, if that matters."""
    if not isinstance(model, Location):
        found = _of_method(model)
    elif (path := Path(model).expanduser()).exists() and _is_export(path):
        found = _of_export(path)
    elif path.suffix == ".keras" and path.is_file():
        found = _of_method(_saved_method(path))
    else:
        found = Stored(describe(path), lambda: load(path / "model.keras"), path)
    task = found.description["task"]
    if generator is not None and generator != (task == "generation"):
        use = "'predict' or 'evaluate'" if generator else "'generate'"
        raise InputError(f"{found.run or 'This'} holds a model for {task}. Use {use} on it.")
    return found


def describe(run: Path) -> dict[str, Any]:
    """The content of `model.json`, once the run is known to hold a model."""
    if not ((run / "model.json").is_file() and (run / "model.keras").is_file()):
        if (run / "metrics.json").is_file():
            raise InputError(f"{run} kept no model. Fit it with outputs.model set to true.")
        if (run / "run.json").is_file():
            raise InputError(f"{run} is not finished. Run its fit command again to resume it.")
        raise _no_run(run)
    description = storage.read_versioned(run / "model.json")
    needed = {"noise_width"} if description.get("task") == "generation" else {"task", "classes"}
    if not needed <= description.keys():
        raise InputError(f"{run / 'model.json'} is damaged: it lacks '{min(needed)}'.")
    return description


def _no_run(path: Path) -> InputError:
    return InputError(
        f"{path} is not a run folder. Give the folder that fit wrote, which holds model.keras "
        "and model.json."
    )


def _is_export(path: Path) -> bool:
    if path.is_dir():
        return (path / "saved_model.pb").exists()
    return path.suffix in (".tflite", ".onnx") or Path(f"{path}.json").exists()


def _of_export(path: Path) -> Stored:
    beside = Path(f"{path.absolute()}.json")
    if not beside.exists():
        raise InputError(f"{beside} is missing. It holds the classes; copy it with the model.")
    description = storage.read_versioned(beside)
    by_name = {".keras": "keras", ".onnx": "onnx"}.get(path.suffix, "litert")
    description.setdefault("format", "saved_model" if path.is_dir() else by_name)
    run = path.resolve().parent / description["run"] if "run" in description else None
    return Stored(description, lambda: load(path), run if run and run.is_dir() else None, path)


def _saved_method(path: Path) -> Any:
    if (path.parent / "model.json").exists() and path.stem in ("model", "baseline"):
        raise _no_run(path)
    from keras_cbp.methods import catalogue

    return load(path, catalogue.load_model)


def _of_method(method: Any) -> Stored:
    from keras_cbp.deploy import saving

    if hasattr(method, "settings") and callable(getattr(type(method), "generator", None)):
        sizes = {"noise_width": method.settings.noise_width, "output_size": list(method.image_size)}
        return Stored({"task": "generation", **sizes}, method.generator)
    if not hasattr(method, "inspect"):
        raise InputError(
            "Give a run folder, a method such as keras_cbp.CBPUDA, or the .keras file of one; "
            f"not a {type(method).__name__}."
        )
    classes = Classes(method.classes or map(str, range(method.num_classes)), method.aliases)
    size = method.image_size
    if not (size and method.takes_bytes and method.example_shape[-1] == 3):
        description = saving.description(classes, None, "float32")
        return Stored({"task": "adaptation"} | description, method.classifier)
    frame = method.frame or Frame(size)
    return Stored(
        {"task": "adaptation"} | saving.description(classes, frame, "float32"),
        lambda: saving.with_preprocessing(method.classifier(), None, frame, size),
    )


def load(path: Path, loader: Callable[..., Any] | None = None) -> Any:
    """Safe mode refuses files that would run code of their own."""
    import keras

    from keras_cbp.backbones import initialisers

    try:
        with initialisers.skipped():
            return (loader or keras.saving.load_model)(path, compile=False, safe_mode=True)
    except Exception as error:  # A damaged archive fails in zipfile, json, h5py or Keras.
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(f"{path} cannot be loaded: {reason}") from error


def require_whole(path: Path) -> None:
    """Check a `.keras` file's checksums, which is far quicker than loading it."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is None and "model.weights.h5" in archive.namelist():
                return
    except zipfile.BadZipFile:
        pass
    raise InputError(f"{path} is damaged or cut short. Copy the run again, or fit it anew.")
