"""Running an exported file in the runtime that it was made for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp.data import parallel
from keras_cbp.errors import InputError


class Runtime:
    """Called on a batch, it gives a list of one array, as a run's network does."""

    batch_size = 8

    def __init__(self, path: Path, form: str, threads: int = parallel.WORKERS) -> None:
        try:
            self._run = _OPENERS[form](path, threads)
        except ImportError as error:
            raise InputError(f"To run {path}: pip install {error.name}") from None
        except Exception as error:  # Each runtime has error classes of its own.
            reason = str(error).strip().partition("\n")[0][:300]
            raise InputError(f"{path} cannot be run: {reason}") from error

    def __call__(self, examples: np.ndarray) -> list[np.ndarray]:
        return [np.asarray(self._run(examples))]


def _litert(path: Path, threads: int) -> Callable[[np.ndarray], Any]:
    from ai_edge_litert.interpreter import Interpreter

    signature = Interpreter(str(path), num_threads=threads).get_signature_runner()
    (name,) = signature.get_input_details()

    def run(examples: np.ndarray) -> np.ndarray:
        # One at a time, since another batch size makes it plan its memory again.
        outputs = (signature(**{name: each[None]}).popitem()[1] for each in examples)
        return np.concatenate(list(outputs))

    return run


def _onnx(path: Path, threads: int) -> Callable[[np.ndarray], Any]:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda examples: session.run(None, {session.get_inputs()[0].name: examples})[0]


def _saved_model(path: Path, threads: int) -> Callable[[np.ndarray], Any]:
    import tensorflow as tf

    loaded = tf.saved_model.load(str(path))
    return lambda examples: loaded.serve(examples)


def _keras(path: Path, threads: int) -> Callable[[np.ndarray], Any]:
    import keras

    model = keras.saving.load_model(path, compile=False, safe_mode=True)
    return model.predict_on_batch


_OPENERS = {"litert": _litert, "onnx": _onnx, "saved_model": _saved_model, "keras": _keras}
