"""Features on a CPU, through OpenVINO. Once its graph is cached, this needs no Keras."""

import functools
import platform
import re
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from keras_cbp.backbones import openvino_graph, transformer
from keras_cbp.backbones.openvino_graph import openvino
from keras_cbp.data import cache, parallel
from keras_cbp.settings.backbone import Backbone

_PARTS = ("graph.xml", "graph.bin")
# Those whose int8 features were compared with their float32 ones.
_CHECKED = ("google/siglip2-base-patch16-224", "facebook/dinov2-small")


def precision_for(settings: Backbone) -> str | None:
    """The quickest of `OPENVINO_PRECISIONS` here, if the backbone is known to bear int8."""
    is_checked = settings.name.removeprefix("hf://") in _CHECKED and settings.pretrained
    if not (is_checked and platform.machine().lower() in ("x86_64", "amd64")):
        return None
    if _int8_overflows() or not re.search(r"brg\w+_i8", _kernels("f32")):
        return "openvino_float32"  # The other kernel for int8 is slower than that.
    return "int8_bfloat16" if _has_bfloat16() else "int8"


@functools.cache
def _int8_overflows() -> bool:
    """Processors without VNNI add pairs of products in 16 bits, and silently clip them."""
    options, count = {"INFERENCE_PRECISION_HINT": "f32"}, 64
    probe = openvino.Core().compile_model(openvino_graph.sums(count), "CPU", options)
    return not np.allclose(probe(np.ones((1, count, count), "float32"))[0], count, rtol=0.05)


def _has_bfloat16() -> bool:
    return "avx512" in _kernels("f32") and bool(re.search(r"brg\w+_bf16", _kernels("bf16")))


@functools.cache
def _kernels(arithmetic: str) -> str:
    """Those that OpenVINO picks show what the processor has, on any operating system."""
    options = {"INFERENCE_PRECISION_HINT": arithmetic}
    probe = openvino.Core().compile_model(openvino_graph.two_products(), "CPU", options)
    nodes = probe.get_runtime_model().get_ops()
    return " ".join(each.rt_info["primitiveType"].astype(str) for each in nodes)


class Runner:
    """From uint8 images of the backbone's size to features, an image to each core."""

    def __init__(
        self, kind: str, precision: str, size: int, with_patches: bool, load: Callable[[], Any]
    ) -> None:
        in_int8 = "int8" in precision
        imitated = in_int8 and _int8_overflows()
        stored = cache.CacheFolder("compiled", kind + ", imitated" * imitated)
        graph, weights = map(stored.read, _PARTS)
        if not (graph and weights):
            built = openvino_graph.build(
                transformer.read(load()), size, with_patches, in_int8, imitated
            )
            graph, weights = _serialised(built)
            for name, content in zip(_PARTS, (graph, weights), strict=True):
                stored.write(name, content)
        core = openvino.Core()
        in_bfloat16 = precision == "int8_bfloat16" and _has_bfloat16()
        options = {
            "INFERENCE_PRECISION_HINT": "bf16" if in_bfloat16 else "f32",
            "NUM_STREAMS": parallel.WORKERS,
            "ENABLE_CPU_PINNING": False,
        }
        compiled = core.compile_model(core.read_model(graph, weights), "CPU", options)
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(parallel.WORKERS):
            self._idle.put(compiled.create_infer_request())

    def __call__(self, images: np.ndarray) -> np.ndarray:
        with ThreadPoolExecutor(parallel.WORKERS) as pool:
            return np.concatenate(list(pool.map(self._one, images)))

    def _one(self, image: np.ndarray) -> np.ndarray:
        request = self._idle.get()
        try:
            return request.infer(np.ascontiguousarray(image[None]))[0]
        finally:
            self._idle.put(request)


def _serialised(model: Any) -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        openvino.save_model(model, Path(folder, _PARTS[0]), compress_to_fp16=False)
        return [Path(folder, name).read_bytes() for name in _PARTS]
