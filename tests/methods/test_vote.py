from types import SimpleNamespace

import numpy as np
import pytest
from helpers import array
from keras import ops

from keras_cbp.methods.terms.vote import NeighbourVote

CENTRES = 3 * np.eye(3, 8)
LABELS = np.arange(30) % 3


def votes(truth, spread=0.3, shares=None, steps=8):
    random = np.random.default_rng(0)
    source = CENTRES[LABELS] + random.normal(0, 0.3, (30, 8))
    target = CENTRES[truth] + random.normal(0, spread, (30, 8)) + np.eye(8)[5]
    return voted(source, target, shares, steps)


def voted(source, target, shares=None, steps=8):
    layer = NeighbourVote(SimpleNamespace(vote_memory=32, target_shares=shares), 8, 3)
    rows = {"labels": LABELS, "source_index": np.arange(30), "target_index": np.arange(30)}
    batch = {key: ops.convert_to_tensor(each, "int32") for key, each in rows.items()}
    inputs = [ops.convert_to_tensor(each, "float32") for each in (source, target)]
    return [array(layer.vote(*inputs, batch, step > 1)) for step in range(steps)][-1]


@pytest.mark.parametrize("counts", [(10, 10, 10), (20, 7, 3), (15, 15, 0)])
def test_it_follows_the_clusters_whatever_their_sizes(counts):
    truth = np.repeat(np.arange(3), counts)
    found = votes(truth)
    assert np.allclose(found.sum(1), 1) and np.array_equal(found.argmax(1), truth)


def test_known_shares_steer_it():
    found = votes(LABELS, spread=1.5, shares=[3, 1, 0], steps=150).mean(0)
    assert found[2] == 0 and abs(found[0] / found.sum() - 0.75) < 0.1


def test_it_abstains_where_something_else_dominates_the_target():
    assert not votes(LABELS, spread=np.array([0.3] * 3 + [10] * 5)).any()


def test_the_probe_finds_classes_that_nearness_hides(monkeypatch):
    spread = np.array([0.05] * 3 + [1.0] * 5)
    source, target = CENTRES[LABELS] / 3 + np.random.default_rng(0).normal(0, spread, (2, 30, 8))
    with_probe = np.mean(voted(source, target, steps=100).argmax(1) == LABELS)
    monkeypatch.setattr("keras_cbp.methods.terms.vote._PROBE_RATE", 0.0)
    without = np.mean(voted(source, target, steps=100).argmax(1) == LABELS)
    assert with_probe > without + 0.1
