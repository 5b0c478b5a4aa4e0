import gc
import time
import weakref
from unittest import mock

import keras
import numpy as np
import pytest
from helpers import array, blob_pair, blobs, dense_backbone, values
from keras import ops
from PIL import Image

import keras_cbp
from keras_cbp.backbones.batches import FunctionModel
from keras_cbp.backends import adapter
from keras_cbp.layers.views import plain_view

pytestmark = pytest.mark.optimised


def only_on(backend):
    return pytest.mark.skipif(keras.backend.backend() != backend, reason=f"Needs {backend}.")


@pytest.mark.parametrize("size", [(5, 7), (40, 9), (23, 50)])
def test_resizing_compiles_and_is_antialiased(size):
    images = np.random.default_rng(0).uniform(0, 255, (2, 23, 31, 1)).astype("float32")
    expected = [Image.fromarray(x[..., 0]).resize(size[::-1], Image.BILINEAR) for x in images]
    viewing = FunctionModel(None, lambda _, batch: plain_view(batch, size))
    found = adapter().predictor(viewing, transformer=True)(images)  # By XLA, as on a GPU.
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
def test_torch_suspends_the_users_tf32():
    import torch

    products = torch.backends.cuda.matmul
    usual, products.fp32_precision = products.fp32_precision, "tf32"
    with adapter().exact_float32():
        within = products.fp32_precision
    after, products.fp32_precision = products.fp32_precision, usual
    assert (within, after) == ("ieee", "tf32")


@only_on("torch")
def test_torch_counts_steps_without_reading_them_and_resumes_exactly():
    model = keras_cbp.SourceOnly(dense_backbone(dropout=0.5), 3)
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
    assert all(map(np.array_equal, first, values(model.trainable_weights), strict=True))


@only_on("torch")
def test_torch_frees_activations_without_collecting_garbage():
    seen = []

    class Watching(keras.layers.Layer):
        def call(self, inputs):
            outputs = inputs * 2
            seen.append(weakref.ref(outputs))
            return outputs

    backbone = dense_backbone()
    model = keras_cbp.CBPUDA(keras.Model(backbone.inputs[0], Watching()(backbone.outputs[0])), 3)
    model.compile()
    seen.clear()
    gc.disable()
    try:
        model.fit(blob_pair(), steps_per_epoch=3, verbose=0)
        model.predict(blobs()[0], verbose=0)
        alive = [each for each in seen if each() is not None]
    finally:
        gc.enable()
    assert len(seen) > 6 and alive == []


@only_on("tensorflow")
@pytest.mark.parametrize("width", [2, 10**6])
def test_an_abandoned_feed_calls_no_function_that_is_gone(monkeypatch, width):
    from tensorflow.python.ops.script_ops import FuncRegistry

    class Counting:
        def __getitem__(self, index):
            return {"number": np.array(index), "values": np.zeros(width, "float32")}

    def watched(registry, token, *args):
        if token not in registry._funcs:
            gone.append(token)  # TensorFlow would log a traceback, which these tests hide.
        return call(registry, token, *args)

    gone, call = [], FuncRegistry.__call__
    monkeypatch.setattr(FuncRegistry, "__call__", watched)
    cycle = [adapter().feed(Counting())]
    cycle += [iter(cycle[0]), cycle]
    assert cycle[0].element_spec["values"].shape == (width,)
    assert cycle[0].options().autotune.enabled is False
    assert [int(next(cycle[1])["number"]) for _ in range(40)] == list(range(40))
    time.sleep(0.3)  # For the prefetching to fill its buffer.
    del cycle
    gc.collect()
    assert gone == []
