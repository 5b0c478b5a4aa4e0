"""Opening a finished run."""

from pathlib import Path
from typing import Any

from keras_cbp.errors import InputError
from keras_cbp.runs.folder import read_versioned


def describe(run: Path, generator: bool | None = None) -> dict[str, Any]:
    """The content of `model.json`, once the run is known to hold the right kind of model."""
    if not ((run / "model.json").is_file() and (run / "model.keras").is_file()):
        if (run / "metrics.json").is_file():
            raise InputError(f"{run} kept no model. Fit it with outputs.model set to true.")
        if (run / "run.json").is_file():
            raise InputError(f"{run} is not finished. Run its fit command again to resume it.")
        raise InputError(
            f"{run} is not a run folder. Give the folder that fit wrote, which holds model.keras "
            "and model.json."
        )
    description = read_versioned(run / "model.json")
    if generator is not None and generator != (description["task"] == "generation"):
        use = "'predict' or 'evaluate'" if generator else "'generate'"
        raise InputError(f"{run} holds a model for {description['task']}. Use {use} on it.")
    return description


def require_predictions_file(out: Path, overwrite: bool) -> None:
    """Earlier predictions may be replaced, but not a user's labels given by mistake."""
    if out.is_dir():
        raise InputError(
            f"{out} is a folder. Give --out a file, such as {out / 'predictions.csv'}."
        )
    if out.exists() and not overwrite:
        with out.open("rb") as file:
            if file.readline(100).strip() not in (b"", b"path,prediction,confidence"):
                raise InputError(
                    f"{out} holds something else. Choose another --out, or give --overwrite."
                )


def load(path: Path) -> Any:
    """Safe mode refuses files that would run code of their own."""
    import keras

    try:
        return keras.saving.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # A damaged archive fails in zipfile, json, h5py or Keras.
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(f"{path} cannot be loaded: {reason}") from error
