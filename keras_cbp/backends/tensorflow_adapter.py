"""TensorFlow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import keras
import numpy as np
import tensorflow as tf

from keras_cbp.backends import Tensor, hardware

# How many light steps to run in each call of the compiled function.
STEPS_PER_CALL = 10


def vjp(function: Callable, inputs: list[Tensor]) -> tuple[list[Tensor], Callable, Any]:
    """Run `function(inputs) -> (outputs, aux)`; return the outputs, a pullback and aux.

    The pullback turns the outputs' gradients into the inputs', once. Any gradient may be None.
    """
    inputs = [tf.convert_to_tensor(value) for value in inputs]
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(inputs)
        outputs, aux = function(inputs)

    def pullback(gradients: list[Tensor]) -> list[Tensor]:
        used = [pair for pair in zip(outputs, gradients, strict=True) if pair[1] is not None]
        if not used:
            return [None] * len(inputs)
        targets, seeds = map(list, zip(*used, strict=True))
        found = tape.gradient(targets, inputs, output_gradients=seeds)
        return [None if each is None else tf.convert_to_tensor(each) for each in found]

    return outputs, pullback, aux


def train_step(model: keras.Model, play: Callable, data: Any) -> Any:
    """Give `play(batch) -> logs`, which assigns variables, this backend's `train_step` form."""
    return play(data)


def feed(batches: keras.utils.PyDataset) -> Any:
    """Turn endless batches into what `fit` takes, with every shape static."""
    spec = {key: tf.TensorSpec(value.shape, value.dtype) for key, value in batches[0].items()}
    # Each call into Python costs about as much as a step on features, so small batches go in packs.
    size = sum(int(np.prod(each.shape)) * each.dtype.size for each in spec.values())
    pack = int(np.clip(4 * 10**6 // size, 1, 32))

    def take(number: np.ndarray) -> list[np.ndarray]:
        taken = [batches[int(number) * pack + offset] for offset in range(pack)]
        return [taken[0][k] if pack == 1 else np.stack([b[k] for b in taken]) for k in spec]

    def load(number: Tensor) -> dict[str, Tensor]:
        values = tf.numpy_function(take, [number], [each.dtype for each in spec.values()])
        packed = () if pack == 1 else (pack,)
        return {
            key: tf.ensure_shape(value, (*packed, *spec[key].shape))
            for key, value in zip(spec, values, strict=True)
        }

    # Not `from_generator`: its iterators call back into Python when they are collected, too late.
    packs = tf.data.Dataset.counter().map(tf.autograph.experimental.do_not_convert(load))
    # Freeing an iterator waits for its autotuning thread, which may be asleep for a minute.
    options = tf.data.Options()
    options.autotune.enabled = False
    packs = packs.with_options(options)
    return packs.prefetch(2) if pack == 1 else packs.prefetch(1).unbatch()


def predictor(model: keras.Model, transformer: bool) -> Callable[[np.ndarray], Any]:
    """A compiled function from a NumPy batch to the model's output in inference."""
    return tf.function(
        lambda inputs: model(inputs, training=False),
        jit_compile=gpu() is not None or transformer,
        autograph=False,
    )


def trains_with_jit() -> bool:
    """Whether to hand the step's graph to XLA, which on a CPU is no faster than oneDNN."""
    return gpu() is not None


@contextmanager
def exact_float32() -> Iterator[None]:
    """Float32 matrix products in the block keep all their bits, where a GPU would use TF32.

    TensorFlow reads its one switch when a graph runs, after the block, so the switch stays off.
    """
    tf.config.experimental.enable_tensor_float_32_execution(False)
    yield


def normalise_batch(
    maps: Tensor, scale: Tensor, offset: Tensor, epsilon: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Batch normalisation of channels-last maps in one kernel: outputs, mean, biased variance."""
    outputs, mean, unbiased = tf.compat.v1.nn.fused_batch_norm(maps, scale, offset, epsilon=epsilon)
    count = tf.cast(tf.size(maps) // maps.shape[-1], "float32")
    return outputs, mean, unbiased * (count - 1) / count


def convolve_depthwise(
    maps: Tensor, kernel: Tensor, strides: tuple[int, int], padding: str
) -> Tensor:
    """Channels last, with a 5 x 5 kernel. `padding` is "valid", or "same" without strides.

    oneDNN's quick gradient is for kernels up to 3 wide, so the gradient is taken in two parts.
    """
    steps, padding = (1, *strides, 1), padding.upper()

    @tf.custom_gradient
    def convolve(maps: Tensor, kernel: Tensor) -> tuple[Tensor, Callable]:
        def pullback(gradient: Tensor) -> tuple[Tensor, Tensor]:
            margin = (2, 2) if padding == "SAME" else (0, 0)
            padded = tf.pad(maps, ((0, 0), margin, margin, (0, 0)))
            parts = [
                tf.nn.depthwise_conv2d_backprop_filter(
                    part, (5, width, *kernel.shape[2:]), gradient, steps, "VALID"
                )
                for part, width in ((padded[:, :, :-2], 3), (padded[:, :, 3:], 2))
            ]
            to_maps = tf.nn.depthwise_conv2d_backprop_input(
                tf.shape(maps), kernel, gradient, steps, padding
            )
            return to_maps, tf.concat(parts, axis=1)

        return tf.nn.depthwise_conv2d(maps, kernel, steps, padding), pullback

    return convolve(maps, tf.convert_to_tensor(kernel))


def gpu() -> str | None:
    """The name of the GPU in use."""
    for device in tf.config.list_physical_devices("GPU"):
        return tf.config.experimental.get_device_details(device).get("device_name", "GPU")
    return None


def has_bfloat16() -> bool:
    """Whether bfloat16 is faster than float32 here."""
    for device in tf.config.list_physical_devices("GPU"):
        details = tf.config.experimental.get_device_details(device)
        return details.get("compute_capability", (0, 0)) >= (8, 0)
    return hardware.cpu_has_bfloat16()


def keep_compiled(folder: Callable[[], Path]) -> None:
    """Keep compiled programs between runs, if the backend can."""


def processes() -> tuple[int, int]:
    """This process's number, and how many there are."""
    return 0, 1


@contextmanager
def exportable_gelu() -> Iterator[None]:
    """Only TensorFlow has this. Its exact GELU uses erfc, which ONNX and LiteRT lack."""
    original = tf.nn.gelu

    def gelu(features: Tensor, approximate: bool = False) -> Tensor:
        if approximate:
            return original(features, True)
        # Abramowitz and Stegun 7.1.26, which is as exact as float32.
        size = tf.abs(features)
        t = 1 / (1 + 0.3275911 * size / 2**0.5)
        series = [1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0.0]
        return tf.nn.relu(features) - size / 2 * tf.math.polyval(series, t) * tf.exp(
            -size * size / 2
        )

    with mock.patch.object(tf.nn, "gelu", gelu):
        yield
