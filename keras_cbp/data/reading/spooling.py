"""Arrays of any size, kept in nameless files beside the cache and read as they are used."""

import math
import shutil
import tempfile
from collections.abc import Iterable
from typing import IO, Any

import numpy as np

from keras_cbp.data import cache

_CHUNK_BYTES = 2**16  # Unzipping holds several chunks at once.


def from_npy(stream: IO[bytes]) -> np.ndarray:
    """The array in a stream of the `.npy` format. Raises ValueError if there is none."""
    is_first_version = np.lib.format.read_magic(stream) == (1, 0)
    shape, is_fortran, dtype = (
        np.lib.format.read_array_header_1_0(stream)
        if is_first_version
        else np.lib.format.read_array_header_2_0(stream)
    )
    if dtype.hasobject:
        raise ValueError("an array of objects")
    with _scratch() as file:
        shutil.copyfileobj(stream, file, _CHUNK_BYTES)
        return _mapped(file).view(dtype).reshape(shape, order="F" if is_fortran else "C")


def from_images(images: Iterable[np.ndarray]) -> Any:
    """uint8 images as one array, or as a list if their shapes differ."""
    shapes = []
    with _scratch() as file:
        for image in images:
            file.write(image.tobytes())
            shapes.append(image.shape)
        values = _mapped(file)
    if len(set(shapes)) == 1:
        return values.reshape(len(shapes), *shapes[0])
    pieces = np.split(values, np.cumsum([math.prod(shape) for shape in shapes], dtype=int))
    return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=False)]


def _scratch() -> IO[bytes]:
    # The system's own temporary folder may lie in memory.
    cache.root().mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryFile(dir=cache.root())


def _mapped(file: IO[bytes]) -> np.ndarray:
    file.flush()
    return np.asarray(np.memmap(file, "uint8", "r")) if file.tell() else np.zeros(0, "uint8")
