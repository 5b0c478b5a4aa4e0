"""Callbacks that work on every backend."""

import io
import os
import time
from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter

__all__ = ["TensorBoard"]


class TensorBoard(keras.callbacks.Callback):
    """Writes each epoch's logs for TensorBoard. Unlike the stock callback, it needs no TensorFlow.

    Args:
        log_dir: The folder to write to.
        hparams: Settings to show in the HParams view.

    Example:
        >>> callbacks = [keras_cbp.callbacks.TensorBoard("logs", hparams={"tau": 0.25})]
    """

    def __init__(
        self, log_dir: str | os.PathLike, hparams: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__()
        os.makedirs(log_dir, exist_ok=True)
        self._path = os.path.join(log_dir, f"events.out.tfevents.{time.time():.6f}.{os.getpid()}")
        self._write(file_version="brain.Event:2")
        if hparams:
            self._write(summary=hparams_pb(dict(hparams)).SerializeToString())

    def on_epoch_end(self, epoch: int, logs: Mapping[str, Any] | None = None) -> None:
        self.scalars(int(self.model.optimizer.iterations.numpy()), logs or {})

    def scalars(self, step: int, values: Mapping[str, Any]) -> None:
        entries = [Summary.Value(tag=tag, simple_value=float(each)) for tag, each in values.items()]
        self._write(Summary(value=entries).SerializeToString(), step=step)

    def image(self, step: int, tag: str, pixels: np.ndarray) -> None:
        png = io.BytesIO()
        Image.fromarray(pixels).save(png, "PNG")
        height, width = pixels.shape[:2]
        image = Summary.Image(height=height, width=width, encoded_image_string=png.getvalue())
        self._write(
            Summary(value=[Summary.Value(tag=tag, image=image)]).SerializeToString(), step=step
        )

    def _write(self, summary: bytes | None = None, **fields: Any) -> None:
        event = Event(wall_time=time.time(), **fields)
        if summary:
            # Through bytes, because the hparams plugin may use TensorFlow's own message classes.
            event.summary.ParseFromString(summary)
        # EventFileWriter's thread would hide a full disk, and then hang.
        with open(self._path, "ab") as file:
            RecordWriter(file).write(event.SerializeToString())
