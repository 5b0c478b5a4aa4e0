"""Each method by what it learns, against the very same model with its losses' weights at zero."""

import keras
import numpy as np
import pytest
from helpers import blobs

import keras_cbp
from keras_cbp.methods.catalogue import method_class
from keras_cbp.runs import checkpoints
from keras_cbp.settings.methods import METHODS
from keras_cbp.settings.terms import TERMS

pytestmark = [pytest.mark.once, pytest.mark.optimised]

FALLS, RISES = -1, +1
# The logged values that each weight must move, and which way. A discriminator's loss rises as the
# domains become alike.
EFFECTS = {
    **dict.fromkeys(("coral", "dan", "dsan", "mcc", "mran"), {"weight": {"adaptation": FALLS}}),
    **dict.fromkeys(("cbp", "bcdm", "mcd", "star"), {"weight": {"discrepancy": FALLS}}),
    **dict.fromkeys(("dann", "cdan"), {"weight": {"domain": RISES}}),
    "atm": {"weight": {"domain": RISES}, "density_weight": {"density": FALLS}},
    "dfa": {"weight": {"norm": RISES}, "prior_weight": {"prior": FALLS}},
    "dfcm": {"weight": {"certainty": RISES}},
    "mdd": {"weight": {"disparity": RISES}},
    "minmax": {"weight": {"kl": FALLS}},
    "vada": {"weight": {"domain": FALLS, "target_vat": FALLS, "target_entropy": FALLS}},
}
# With three classes and few steps these need other settings than the usual.
SETTINGS = {
    "bcdm": {"weight": 0.003},
    "dfa": {"prior_weight": 10.0, "entropy_weight": 0.0},
    "mcd": {"weight": 0.3},
    "vada": {"weight": 0.5},
}


def turned(angle, seed):
    """Clusters as maps. Turning them is a shift that normalising each domain cannot undo."""
    points, labels = blobs(seed=seed)
    cosine, sine = np.cos(angle), np.sin(angle)
    points[:, :2] = points[:, :2] @ [[cosine, sine], [-sine, cosine]]
    return points.reshape(-1, 1, 1, 8), labels


SOURCE, (TARGET, TRUTH) = turned(0, 0), turned(0.85, 1)
NOISE = np.random.default_rng(2).normal(0, 0.6, TARGET.shape).astype("float32")


def trainer(name, **settings):
    """A function that trains one compiled model from one start, with some weights at zero."""
    keras.utils.set_random_seed(0)
    method = method_class("adaptation", name)
    small = {"width": 8, "hidden": 16, "repeats": 2, "dropout": 0.1, "vote_memory": 240}
    small = {key: value for key, value in small.items() if key in method.Settings.model_fields}
    backbone = keras.Sequential([keras.Input((1, 1, 8)), keras.layers.Dense(16, "leaky_relu")])
    rates = {"learning_rate": 1e-2, "extractor_rate": 1e-2, "annealing": 1}
    model = method(backbone, 3, **small | rates | settings)
    if name == "dfcm":
        # Its pull towards agreement has no weight, and would adapt by itself.
        model.discrepancy = lambda first, second: 0.0
    model.compile(steps_per_execution=10)
    start = checkpoints.state_of(model)

    def train(is_off=lambda name: False):
        checkpoints.set_state(model, start)
        kept = [not is_off(name) for name in model.tuned.names]
        model.tuned.values.assign(model.tuned.values.numpy() * kept)
        history = model.fit(keras_cbp.pair(SOURCE, TARGET, 48), epochs=2, verbose=0).history
        logs = {key: values[-1] for key, values in history.items()}
        plain, shaken = (model(each).numpy() for each in (SOURCE[0], SOURCE[0] + NOISE))
        logs["sensitivity"] = np.mean(np.sum(plain * np.log(plain / shaken), axis=1))
        return logs | {"accuracy": np.mean(model(TARGET).numpy().argmax(1) == TRUTH)}

    return train


@pytest.mark.parametrize("name", sorted(METHODS["adaptation"].keys() - {"source_only"}))
def test_a_method_beats_itself_without_its_losses_and_each_of_them_acts(name):
    train = trainer(name, **SETTINGS.get(name, {}))
    adapted, idle = train(), train(lambda name: name.endswith("weight"))
    assert adapted["accuracy"] > idle["accuracy"] + 0.05
    for weight, effects in EFFECTS[name].items():
        without = idle if len(EFFECTS[name]) == 1 else train(weight.__eq__)
        for key, direction in effects.items():
            assert direction * (adapted[key] - without[key]) > 0.01 * abs(without[key]), key


def test_vadas_source_loss_makes_predictions_resist_noise():
    """By itself, since dropout and the domain game would drown it. It must reach a boundary."""
    train = trainer("vada", weight=0, source_weight=3.0, radius=0.3, dropout=0)
    smoothed, idle = train(), train("source_weight".__eq__)
    for key in ("sensitivity", "source_vat"):
        assert smoothed[key] < 0.9 * idle[key], key


@pytest.mark.parametrize("term", [term for term in TERMS if term != "teacher"])
def test_a_term_helps_a_method_whose_own_loss_is_off(term):
    train = trainer("dan", weight=0, **{f"{term}_weight": 1.0})
    adapted, idle = train(), train(lambda name: name.endswith("weight"))
    assert adapted["accuracy"] > idle["accuracy"] + 0.05
    assert idle[term] - adapted[term] > 0.1 * abs(idle[term])
