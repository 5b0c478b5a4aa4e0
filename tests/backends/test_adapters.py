import gc
from unittest import mock

import keras
import numpy as np
import pytest
from helpers import array, blob_pair, dense_backbone, values
from keras import ops
from PIL import Image

import keras_cbp
from keras_cbp.backends import adapter
from keras_cbp.layers.views import plain_view


def only_on(backend):
    return pytest.mark.skipif(keras.backend.backend() != backend, reason=f"Needs {backend}.")


def compiled(function, inputs):
    """By XLA where the backend has it, as on a GPU."""
    return adapter().predictor(keras.Sequential([keras.layers.Lambda(function)]), True)(inputs)


@pytest.mark.parametrize("size", [(5, 7), (40, 9), (23, 50)])
def test_resizing_compiles_and_is_antialiased(size):
    images = np.random.default_rng(0).uniform(0, 255, (2, 23, 31, 1)).astype("float32")
    expected = [Image.fromarray(x[..., 0]).resize(size[::-1], Image.BILINEAR) for x in images]
    found = compiled(lambda batch: plain_view(batch, size), images)
    assert np.allclose(array(found)[..., 0], np.stack(expected), atol=0.01)


@only_on("jax")
def test_jax_asks_for_exact_products_forwards_and_backwards():
    import jax

    def loss(x):
        with adapter().exact_float32():
            return ops.sum(ops.matmul(x, x))

    program = jax.jit(jax.value_and_grad(loss)).lower(np.ones((2, 2), "float32")).as_text()
    products = [line for line in program.splitlines() if "dot_general" in line]
    assert len(products) == 3 and all("HIGHEST" in line for line in products)


@only_on("tensorflow")
def test_tensorflow_asks_for_exact_products_when_it_compiles_later():
    import tensorflow as tf

    @tf.function(jit_compile=True)
    def product(x):
        with adapter().exact_float32():
            return ops.matmul(x, x)

    tf.config.experimental.enable_tensor_float_32_execution(True)
    assert "highest" in product.experimental_get_compiler_ir(tf.ones((2, 2)))("hlo").lower()


@only_on("torch")
def test_torch_suspends_the_users_tf32(monkeypatch):
    import torch

    monkeypatch.setattr(torch.backends.cuda.matmul, "fp32_precision", "tf32")
    with adapter().exact_float32():
        assert torch.backends.cuda.matmul.fp32_precision == "ieee"
    assert torch.backends.cuda.matmul.fp32_precision == "tf32"


@only_on("torch")
def test_torch_counts_steps_without_reading_them_and_resumes_exactly():
    model = keras_cbp.SourceOnly(dense_backbone(dropout=0.5), 3, width=8)
    model.compile()
    options = {"total_steps": 12, "verbose": 0}
    model.fit(blob_pair(), steps_per_epoch=2, **options)
    variables = [*model.variables, *model.optimizer.variables]
    start = values(variables)
    with mock.patch.object(model.seed, "numpy", wraps=model.seed.numpy) as read:
        model.fit(blob_pair(), steps_per_epoch=10, **options)
    assert read.call_count <= 1
    first = values(model.trainable_weights)
    for variable, value in zip(variables, start, strict=True):
        variable.assign(value)
    for _ in range(2):
        model.fit(blob_pair(), steps_per_epoch=5, **options)
        model.step.assign(model.step.numpy())
    assert all(map(np.array_equal, first, values(model.trainable_weights)))


@only_on("tensorflow")
@pytest.mark.parametrize("width", [2, 10**6])
def test_an_abandoned_feed_is_collected_in_silence(capfd, width):
    class Counting:
        def __getitem__(self, index):
            return {"number": np.array(index), "values": np.zeros(width, "float32")}

    cycle = [adapter().feed(Counting())]
    cycle += [iter(cycle[0]), cycle]
    assert cycle[0].element_spec["values"].shape == (width,)
    assert [int(next(cycle[1])["number"]) for _ in range(40)] == list(range(40))
    del cycle
    gc.collect()
    assert capfd.readouterr().err == ""
