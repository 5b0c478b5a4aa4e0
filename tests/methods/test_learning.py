"""Each method by what it learns, on clusters that the target turns and moves."""

import keras
import numpy as np
import pytest
from helpers import blobs

import keras_cbp
from keras_cbp.methods.catalogue import method_class
from keras_cbp.runs import checkpoints
from keras_cbp.settings.methods import METHODS

pytestmark = pytest.mark.once

FALLS, RISES = -1, +1
# The logged value that a method's own loss must move, and which way. A discriminator's loss rises
# as the domains become alike.
EFFECTS = {
    **dict.fromkeys(("coral", "dan", "dsan", "mcc", "mran"), ("adaptation", FALLS)),
    **dict.fromkeys(("cbp", "bcdm", "mcd", "star"), ("discrepancy", FALLS)),
    **dict.fromkeys(("dann", "cdan"), ("domain", RISES)),
    "atm": ("density", FALLS),
    "dfa": ("entropy", FALLS),
    "dfcm": ("certainty", RISES),
    "mdd": ("disparity", RISES),
    "minmax": ("kl", FALLS),
    "vada": ("target_entropy", FALLS),
}
# With three classes and few steps these two need other weights than the usual.
WEIGHTS = {"mcd": {"weight": 0.3}, "vada": {"weight": 0.5}}
TERMS = {f"{term}_weight": term for term in ("mcc", "im", "vote", "consistency")}


def as_maps(points, labels):
    return points.reshape(-1, 1, 1, 8), labels


SOURCE, (TARGET, TRUTH) = as_maps(*blobs()), as_maps(*blobs(shift=1, seed=1))


def trained(name, **settings):
    """The target's accuracy and the last logs, with the method's weights as given and at zero."""
    keras.utils.set_random_seed(0)
    method = method_class("adaptation", name)
    small = {"width": 8, "hidden": 16, "repeats": 2, "dropout": 0.1, "vote_memory": 240}
    small = {key: value for key, value in small.items() if key in method.Settings.model_fields}
    backbone = keras.Sequential([keras.Input((1, 1, 8)), keras.layers.Dense(16, "leaky_relu")])
    rates = {"learning_rate": 1e-2, "extractor_rate": 1e-2, "annealing": 1}
    model = method(backbone, 3, **small | rates | settings)
    model.compile(steps_per_execution=10)
    start, results = checkpoints.state_of(model), []
    for kept in (1, [not name.endswith("weight") for name in model.tuned.names]):
        checkpoints.set_state(model, start)
        model.tuned.values.assign(model.tuned.values.numpy() * kept)
        history = model.fit(keras_cbp.pair(SOURCE, TARGET, 48), epochs=2, verbose=0).history
        logs = {key: values[-1] for key, values in history.items()}
        results.append(logs | {"accuracy": np.mean(model(TARGET).numpy().argmax(1) == TRUTH)})
    return results


@pytest.fixture(scope="module")
def source_only():
    return trained("source_only")[0]["accuracy"]


@pytest.mark.parametrize("name", sorted(METHODS["adaptation"].keys() - {"source_only"}))
def test_a_method_beats_the_source_alone_and_its_own_loss_acts(name, source_only):
    adapted, idle = trained(name, **WEIGHTS.get(name, {}))
    key, direction = EFFECTS[name]
    assert adapted["accuracy"] > source_only + 0.1
    assert direction * (adapted[key] - idle[key]) > 0.002 * abs(idle[key])


@pytest.mark.parametrize("term", TERMS)
def test_a_term_acts_in_any_method(term, source_only):
    adapted, idle = trained("dan", weight=0, **{term: 1.0})
    assert adapted["accuracy"] > source_only + 0.1 and adapted[TERMS[term]] < idle[TERMS[term]]
