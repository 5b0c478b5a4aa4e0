"""PyTorch. See `tensorflow_adapter` for what each function does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, ref

import keras
import numpy as np
import torch
from torch.utils import _pytree

from keras_cbp.backends import Tensor, hardware

STEPS_PER_CALL = 1

convolve_depthwise = None

_next_seeds: WeakKeyDictionary[keras.Model, tuple[Any, int]] = WeakKeyDictionary()
_flatten = _pytree.tree_flatten


def _flatten_and_let_go(tree: Any, is_leaf: Callable | None = None) -> Any:
    """torch leaves `is_leaf` in a reference cycle, and the one that Keras gives holds tensors.

    Held strongly, every step's activations would pile up until Python next collects garbage.
    """
    if is_leaf is None or torch.compiler.is_compiling():
        return _flatten(tree, is_leaf)
    weak: Callable = ref(is_leaf)
    return _flatten(tree, lambda node: weak()(node))


_pytree.tree_flatten = _flatten_and_let_go


def vjp(function: Callable, inputs: list[Tensor]) -> tuple[list[Tensor], Callable, Any]:
    # A TorchModuleWrapper computes with its own parameters, so they must be the leaves.
    leaves = [
        value
        if isinstance(value, torch.nn.Parameter) and value.requires_grad
        else value.detach().requires_grad_()
        for value in inputs
    ]
    with torch.enable_grad():
        outputs, aux = function(leaves)

    def pullback(gradients: list[Tensor]) -> list[Tensor]:
        used = [
            (output, gradient)
            for output, gradient in zip(outputs, gradients, strict=True)
            if gradient is not None and output.requires_grad
        ]
        if not used:
            return [None] * len(leaves)
        targets, seeds = zip(*used, strict=True)
        return list(torch.autograd.grad(targets, leaves, seeds, allow_unused=True))

    return [output.detach() for output in outputs], pullback, aux


def train_step(model: keras.Model, play: Callable, data: Any) -> Any:
    def versions() -> tuple[int, int]:
        return model.seed.value._version, model.step.value._version

    # Here Keras's dropout ignores its own seed generator and draws from torch's. Reading a
    # variable waits for the GPU, so steps are counted here until something else assigns them.
    expected, seed = _next_seeds.get(model, (None, 0))
    if versions() != expected:
        seed = int(model.seed.numpy()) + int(model.step.numpy())
    torch.manual_seed(seed)
    with torch.no_grad():
        logs = play(data)
    _next_seeds[model] = versions(), seed + 1
    return logs


def feed(batches: keras.utils.PyDataset) -> Any:
    return batches


def predictor(model: keras.Model, transformer: bool) -> Callable[[np.ndarray], Any]:
    return torch.no_grad()(
        lambda inputs: model(keras.ops.convert_to_tensor(inputs), training=False)
    )


def trains_with_jit() -> bool:
    return False


@contextmanager
def exact_float32() -> Iterator[None]:
    products = torch.backends.cuda.matmul
    before, products.fp32_precision = products.fp32_precision, "ieee"
    try:
        yield
    finally:
        products.fp32_precision = before


def normalise_batch(
    maps: Tensor, scale: Tensor, offset: Tensor, epsilon: float
) -> tuple[Tensor, Tensor, Tensor]:
    outputs, mean, inverse_deviation = torch.native_batch_norm(
        maps.permute(0, 3, 1, 2), scale, offset, None, None, True, 0.0, epsilon
    )
    return outputs.permute(0, 2, 3, 1), mean, inverse_deviation**-2 - epsilon


def gpu() -> str | None:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    return "Apple GPU" if torch.backends.mps.is_available() else None


def has_bfloat16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.get_device_capability() >= (8, 0)
    return hardware.cpu_has_bfloat16()


def keep_compiled(folder: Callable[[], Path]) -> None:
    """Nothing is compiled."""


def processes() -> tuple[int, int]:
    return 0, 1
