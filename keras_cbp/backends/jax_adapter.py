"""JAX. See `tensorflow_adapter` for what each function does."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import jax
import keras
import numpy as np
from jax.experimental import multihost_utils

from keras_cbp.backends import Tensor

STEPS_PER_CALL = 1

# XLA fuses Keras's own batch normalisation.
normalise_batch = None
convolve_depthwise = None


def vjp(function: Callable, inputs: list[Tensor]) -> tuple[list[Tensor], Callable, Any]:
    outputs, pullback, aux = jax.vjp(function, inputs, has_aux=True)
    return outputs, lambda gradients: pullback(gradients)[0], aux


def train_step(model: keras.Model, play: Callable, state: Any, data: Any) -> Any:
    groups = (
        model.trainable_variables,
        model.non_trainable_variables,
        model.optimizer.variables,
        model.metrics_variables,
    )
    mapping = [
        pair
        for variables, values in zip(groups, state, strict=True)
        for pair in zip(variables, values, strict=True)
    ]
    with keras.StatelessScope(mapping) as scope:
        logs = play(data)
    return logs, tuple([scope.get_current_value(v) for v in variables] for variables in groups)


def feed(batches: keras.utils.PyDataset) -> Any:
    return batches


def predictor(model: keras.Model, transformer: bool) -> Callable[[np.ndarray], Any]:
    @jax.jit
    def forward(trainable: list[Tensor], fixed: list[Tensor], inputs: Tensor) -> Any:
        return model.stateless_call(trainable, fixed, inputs, training=False)[0]

    def local(variables: list[keras.Variable]) -> list[Tensor]:
        # Replicated variables are read from this host's copy, so that hosts need not keep step.
        return [variable.value.addressable_data(0) for variable in variables]

    return lambda inputs: forward(
        local(model.trainable_variables), local(model.non_trainable_variables), inputs
    )


def trains_with_jit() -> bool:
    return True


def exact_float32() -> AbstractContextManager[None]:
    return jax.default_matmul_precision("highest")


def gpu() -> str | None:
    device = jax.local_devices()[0]
    return None if device.platform == "cpu" else device.device_kind


def has_bfloat16() -> bool:
    device = jax.local_devices()[0]
    # XLA's bfloat16 kernels for CPUs are no faster than its float32 ones.
    return device.platform == "tpu" or float(getattr(device, "compute_capability", 0)) >= 8


def keep_compiled(folder: Callable[[], Path]) -> None:
    if jax.config.jax_compilation_cache_dir is None:
        jax.config.update("jax_compilation_cache_dir", str(folder()))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


def processes() -> tuple[int, int]:
    return jax.process_index(), jax.process_count()


def join_hosts() -> None:
    """Only JAX has this. It must run before any computation."""
    if not jax.distributed.is_initialized():
        keras.distribution.initialize()


def from_first_host(values: list[np.ndarray]) -> list[np.ndarray]:
    """Only JAX has this. Every host gets the first one's values."""
    return [np.asarray(value) for value in multihost_utils.broadcast_one_to_all([*values])]
