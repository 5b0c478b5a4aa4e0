import keras
import pytest
from helpers import array, blob_pair, dense_backbone

import keras_cbp
from keras_cbp.engine.step import Step


@pytest.mark.once
@pytest.mark.parametrize(("name", "sign"), [("believer", +1), ("doubter", -1), ("extractor", +1)])
def test_only_the_doubter_lowers_its_certainty(name, sign):
    keras.utils.set_random_seed(0)
    # A large weight and small steps, so that the certainty outweighs the classification.
    rates = {"learning_rate": 1e-5, "extractor_rate": 1e-5}
    model = keras_cbp.DFCM(dense_backbone(), 3, width=8, dropout=0, weight=100, **rates)
    model.compile()
    data = blob_pair()
    model.open(data)
    batch = keras.tree.map_structure(keras.ops.convert_to_tensor, data.batch(0))
    phases = [phase for phase in model.phases() if phase.name == name]
    before, after = (array(Step(model, batch).play(phases)["certainty"]) for _ in range(2))
    assert sign * (after - before) > 0
