import numpy as np
import pytest
from helpers import array, dense_backbone
from keras import ops
from scipy.special import log_softmax, softmax

import keras_cbp


def test_the_teacher_is_believed_where_it_speaks():
    model = keras_cbp.CBPUDA(dense_backbone(), 3, teacher_weight=1.0)
    (term,) = model.terms
    logits = np.random.default_rng(0).normal(size=(2, 2, 3)).astype("float32")
    rows = np.float32([[0.1, 0.1, 0.8], [0, 0, 0]])
    heads, batch = ops.unstack(ops.convert_to_tensor(logits)), {"teacher": rows}
    features = term.extract(model, {}, batch)
    expected = -(rows * log_softmax(logits, axis=-1)).sum() / 2
    assert array(term.loss(model, heads, features, batch)) == pytest.approx(expected, rel=1e-5)
    beliefs = array(model.target_beliefs(heads[0], features))
    assert np.allclose(beliefs, [rows[0], softmax(logits[0, 1])], atol=1e-6)
    assert array(term.loss(model, heads, term.extract(model, {}, {}), {})) == 0
