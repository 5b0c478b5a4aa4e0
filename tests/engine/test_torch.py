"""What only the torch backend can get wrong."""

import copy

import keras
import numpy as np
import pytest
from helpers import blob_pair, blobs

import keras_cbp
from keras_cbp.settings.terms import TERMS
from tests.methods.test_contract import ALL, tiny

pytestmark = pytest.mark.skipif(keras.backend.backend() != "torch", reason="is about torch")


def wrapped(module, width):
    inputs = keras.Input((8,))
    return keras.Model(
        inputs, keras.layers.TorchModuleWrapper(module, output_shape=(None, width))(inputs)
    )


def test_a_torch_module_trains_as_the_same_keras_layer_does():
    import torch

    linear, dense = torch.nn.Linear(8, 16), keras.layers.Dense(16)
    backbones = wrapped(linear, 16), keras.Sequential([keras.Input((8,)), dense])
    start = copy.deepcopy(linear.weight.detach().numpy().T)
    dense.set_weights([start, linear.bias.detach().numpy()])
    for backbone in backbones:
        keras.utils.set_random_seed(0)
        model = keras_cbp.CBPUDA(backbone, 3, width=4, weight_decay=0, extractor_rate=0.01)
        model.compile()
        model.fit(blob_pair(), steps_per_epoch=3, verbose=0)
    assert np.abs(dense.kernel.numpy() - start).max() > 1e-3
    assert np.allclose(linear.weight.detach().numpy().T, dense.kernel.numpy(), atol=1e-5)


def test_a_torch_modules_running_statistics_follow_the_target():
    import torch

    norm = torch.nn.BatchNorm1d(8)
    model = keras_cbp.DAN(wrapped(norm, 8), 3, width=4)
    norm.reset_running_stats()
    model.compile()
    model.fit(blob_pair(240), steps_per_epoch=1, verbose=0)
    assert np.allclose(norm.running_mean, 0.1 * blobs(shift=1, seed=1)[0].mean(0), atol=1e-5)


@pytest.mark.parametrize(("task", "name"), ALL)
def test_a_step_leaves_nothing_on_the_host(task, name, monkeypatch):
    """Meta tensors refuse NumPy arrays and tensors of the CPU, as a GPU's do."""
    import torch

    terms = {f"{term}_weight": 1.0 for term in TERMS} | {"target_shares": [2, 1, 0]}
    model, data, _ = tiny(task, name, **terms if task == "adaptation" else {})
    model.compile()
    model.open(data)
    batch = data.batch(0)
    if task == "adaptation":
        batch |= {"labelled": batch["source"], "labelled_labels": batch["labels"]}
    # Under `keras.device("meta")` no gradient would be taken.
    monkeypatch.setattr("keras.src.backend.torch.core.DEFAULT_DEVICE", torch.device("meta"))
    monkeypatch.setattr("keras.src.backend.torch.random.torch_seed_generator", lambda seed: None)
    variables = [*model.variables, *model.optimizer.variables]
    with keras.StatelessScope([(each, each.value) for each in variables]):
        logs = model._play(keras.tree.map_structure(keras.ops.convert_to_tensor, batch))
    assert logs["loss"].is_meta


def test_losses_are_exact_and_the_backbone_is_left_to_the_users_choice(request):
    import torch

    products, seen = torch.backends.cuda.matmul, {}
    request.addfinalizer(
        lambda old=products.fp32_precision: setattr(products, "fp32_precision", old)
    )
    products.fp32_precision = "tf32"

    def noting(name, values):
        seen[name] = products.fp32_precision
        values.register_hook(lambda _: seen.update({f"{name} backward": products.fp32_precision}))
        return values

    class Noting(keras_cbp.DAN):
        def extract(self, *inputs):
            features = super().extract(*inputs)
            return features | {"target": noting("backbone", features["target"])}

        def adaptation_loss(self, *inputs):
            return noting("loss", super().adaptation_loss(*inputs))

    model = Noting(wrapped(torch.nn.Linear(8, 4), 4), 3, width=4)
    model.compile()
    model.fit(blob_pair(), steps_per_epoch=1, verbose=0)
    assert seen == {
        **dict.fromkeys(("backbone", "backbone backward"), "tf32"),
        **dict.fromkeys(("loss", "loss backward"), "ieee"),
    }
