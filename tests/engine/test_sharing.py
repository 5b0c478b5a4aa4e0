"""When one compiled step may serve another game."""

import keras
import numpy as np
import pytest
from helpers import blob_pair, dense_backbone, values
from keras import ops

import keras_cbp

pytestmark = pytest.mark.once


class Mine(keras_cbp.Method):
    class Settings(keras_cbp.Method.Settings):
        as_variable: float = 1.0
        as_constant: float = 1.0
        as_both: float = 1.0
        by_property: float = 1.0
        by_dump: float = 1.0

        @property
        def doubled(self):
            return 2 * self.by_property

    def adaptation_loss(self, embedded, logits, batch):
        own, tuned = self.settings, self.tuned
        variables = tuned["as_variable"] * tuned["as_both"] * tuned["by_property"]
        constants = own.as_constant * own.as_both * own.doubled * own.model_dump()["by_dump"]
        return variables * constants * ops.mean(embedded[1])


def built(method=Mine, **settings):
    keras.utils.set_random_seed(0)
    model = method(dense_backbone(), 3, **{"width": 4} | settings)
    model.compile()
    return model


def trained(model):
    model.fit(blob_pair(), steps_per_epoch=2, verbose=0)
    return model


def test_only_floats_read_through_tuned_alone_may_differ():
    compiled = trained(built())
    assert compiled.same_program(built(as_variable=2.0, weight=0.5, seed=3))
    constants = ("as_constant", "as_both", "by_property", "by_dump", "ramp", "learning_rate")
    for name in (*constants, "dropout", "mcc_weight"):
        assert not compiled.same_program(built(**{name: 0.5})), name
    assert not compiled.same_program(built(width=5))
    assert not compiled.same_program(built(keras_cbp.DAN))

    compiled.become(built(as_variable=2.0))
    assert not compiled.same_program(built(as_both=0.5))


def test_a_game_that_becomes_another_trains_as_that_one_would():
    other = {"temperature": 0.5, "epsilon": 3.0, "scale": 0.5, "vote_weight": 0.5, "seed": 1}
    compiled = trained(built(keras_cbp.CBPUDA, vote_weight=1.0))
    fresh = built(keras_cbp.CBPUDA, **other)
    assert compiled.same_program(fresh)
    compiled.become(fresh)
    assert compiled.settings == fresh.settings
    pairs = zip(values(trained(compiled).weights), values(trained(fresh).weights), strict=True)
    assert all(np.allclose(*pair, atol=1e-6) for pair in pairs)
