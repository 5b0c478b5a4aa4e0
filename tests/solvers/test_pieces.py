"""Each piece against an independent formula."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from keras_cbp.solvers import calibration, choosing, graph, head, names, outliers, probe, source
from keras_cbp.solvers.vectors import one_hot, unit

pytestmark = pytest.mark.once


@pytest.fixture
def points(world):
    features, labels = world.images([20, 30, 10])
    weights = world.random.uniform(0.5, 2, len(labels)).astype("float32")
    return unit(features - features.mean(axis=0)), labels, weights


def with_constant(rows):
    return np.c_[rows, np.full(len(rows), 0.5)]


def test_logistic_regression_is_scikit_learns(points):
    rows, labels, weights = points
    theirs = LogisticRegression(alpha=0.5, fit_intercept=False, tol=1e-8)
    expected = theirs.fit(with_constant(rows), labels, weights).predict_proba(with_constant(rows))
    found = probe.logistic(rows, one_hot(labels, 3), weights, 0.5)(rows)
    np.testing.assert_allclose(softmax(found, axis=1), expected, atol=2e-3)


def test_an_opinion_that_is_already_right_is_not_corrected(points):
    rows, labels, weights = points
    truth = one_hot(labels, 3)
    assert np.abs(probe.logistic(rows, truth, weights, 0.5, 20 * truth)(rows)).max() < 1e-3


def test_least_squares_with_changed_weights_is_ridge_regression(points):
    rows, labels, weights = points
    changed = np.r_[0, 9, weights[2:]].astype("float32")
    ridge = Ridge(0.5, fit_intercept=False).fit(with_constant(rows), one_hot(labels, 3), changed)
    found = probe.LeastSquares(rows, weights, 0.5).fit(one_hot(labels, 3), changed)
    np.testing.assert_allclose(found(rows), ridge.predict(with_constant(rows)), atol=1e-4)


def test_leverages_give_the_fit_without_a_point(points):
    rows, labels, weights = points
    squares, truth = probe.LeastSquares(rows, weights, 0.5), one_hot(labels, 3)
    leverage = squares.leverages(slice(1))[0]
    expected = squares.fit(truth, np.r_[0, weights[1:]].astype("float32"))(rows[0])
    found = (squares.fit(truth)(rows[0]) - leverage * truth[0]) / (1 - leverage)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_graph_joins_nearest_neighbours_both_ways(points):
    rows = unit(points[0] - points[0].mean(axis=0))
    cosines = rows @ rows.T - 9 * np.eye(len(rows))
    edges = np.where(cosines >= np.sort(cosines, axis=1)[:, [-3]], cosines**3, 0)
    expected = (edges + edges.T) / (edges + edges.T).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(graph.neighbours(points[0]).toarray(), expected, atol=1e-5)


def test_spreading_solves_the_linear_system(points):
    edges, opinions = graph.neighbours(points[0]), one_hot(np.arange(60) % 3, 3)
    expected = np.linalg.solve(np.eye(60) - 0.6 * edges.toarray(), 0.4 * opinions)
    np.testing.assert_allclose(graph.spread(edges, opinions, 0.6), expected, atol=6e-3)


def test_a_large_source_keeps_its_small_classes_whole(world, monkeypatch):
    monkeypatch.setattr(source, "_MOST", 45)
    kept = source.Source(*world.images([200, 5, 0, 90]))
    assert kept.present.tolist() == [0, 1, 3]
    assert np.bincount(kept.labels).tolist() == [20, 5, 20]


@pytest.mark.parametrize(
    ("describe", "expected"),
    [
        (None, ["apple cedar rust", "speed limit"]),
        (
            "A  leaf\N{NO-BREAK SPACE}with {}.\n",
            ["a leaf with apple cedar rust", "a leaf with speed limit"],
        ),
        ({"speedLimit": "a {round} sign"}, ["apple cedar rust", "a {round} sign"]),
    ],
)
def test_names_become_sentences(describe, expected):
    found = names.texts(["Apple___Cedar_rust", "speedLimit"], describe)
    assert found == [f"this is a photo of {each}." for each in expected]


@given(st.lists(st.text(), max_size=3), st.none() | st.text())
def test_any_names_give_one_text_each(classes, describe):
    assert len(names.texts(classes, describe)) == len(classes)


def test_swapped_names_merge_and_the_others_stay(world):
    offsets = world.centres - world.centres.mean(axis=0)
    texts, trusted = names.checked(world.names[[0, 2, 1, 3]], offsets)
    assert trusted.tolist() == [True, False, False, True]
    middle = world.names[1:3].mean(axis=0)
    np.testing.assert_allclose(texts, [world.names[0], middle, middle, world.names[3]], atol=1e-6)


def test_names_weigh_by_their_correlation_with_the_source_whatever_their_biases():
    first, noise = np.random.default_rng(0).normal(size=(2, 100, 2))
    second = first + noise
    expected = np.corrcoef(np.diff(first)[:, 0], np.diff(second)[:, 0])[0, 1]
    logits, weight = names.weighed(first + [9, 0], second)
    assert weight == pytest.approx(1.5 * expected)
    np.testing.assert_allclose(logits, weight * (first + [9, 0]), atol=1e-9)
    assert not names.weighed(first[:, ::-1], second)[0].any()


def test_names_that_have_two_close_classes_the_wrong_way_round_do_not_part_them():
    truth = np.arange(200) % 4
    by_source = np.array([[5, 4, 0, 0], [4, 5, 0, 0], [0, 0, 5, 4], [0, 0, 4, 5.0]])[truth]
    logits, weight = names.weighed(by_source[:, [1, 0, 2, 3]], by_source)
    assert weight > 1
    np.testing.assert_allclose(logits[truth < 2, 0], logits[truth < 2, 1])
    assert (logits.argmax(axis=1) == truth)[truth > 1].all()


def test_the_temperature_gives_the_confidence_asked_for():
    logits = np.random.default_rng(0).normal(size=(200, 5))
    found = calibration.temperature(logits, 0.7, (0.01, 100))
    assert softmax(logits / found, axis=1).max(axis=1).mean() == pytest.approx(0.7, abs=1e-3)


@pytest.mark.parametrize("classes", [2, 31, 1000])
def test_flattening_keeps_the_class_and_falls_under_the_threshold(classes):
    logits = np.random.default_rng(0).normal(0, 20, (100, classes)).astype("float32")
    flat = head.flattened(softmax(logits, axis=1), np.zeros(100, bool))
    assert (flat.argmax(axis=1) == logits.argmax(axis=1)).all()
    assert (flat.max(axis=1) < head.unfamiliar_below(classes)).all()
    np.testing.assert_allclose(flat.sum(axis=1), 1, atol=1e-5)


def test_junk_is_found_among_features_that_spread_widely():
    random, axes = np.random.default_rng(0), np.eye(200)

    def images(axis, count):
        noise = unit(random.normal(size=(count, 200)))
        return axes[axis] + random.uniform(0.4, 1.8, (count, 1)) * noise

    test = outliers.familiarity(images(0, 100), np.vstack([images(0, 300), images(1, 50)]))
    assert test.passes(images(0, 200)).mean() > 0.95
    assert not test.passes(images(1, 50)).any()


def test_the_first_choices_cover_every_class(world):
    features, truth = world.images([100, 40, 20, 20])
    chosen = choosing.choose(features, one_hot(truth * 0, 4), 4)
    assert truth[chosen[0]] == 0
    assert sorted(truth[chosen]) == [0, 1, 2, 3]


def test_later_choices_go_where_the_doubt_is(world, monkeypatch):
    monkeypatch.setattr(choosing, "_CANDIDATES", 40)
    features, truth = world.images([100, 100, 100, 20])
    probabilities = np.where(truth[:, None] == 3, [0, 0, 0.5, 0.5], one_hot(truth, 4))
    labels = np.where(np.arange(320) == truth.argmin(), 0, -1)
    assert (truth[choosing.choose(features, probabilities, 3, labels)] == 3).all()


def test_labelled_and_excluded_images_are_never_chosen(world):
    features, truth = world.images([4, 4])
    labels, excluded = np.array([0, -2, -1, -1, -1, -1, -1, -1]), np.arange(8) > 4
    assert sorted(choosing.choose(features, one_hot(truth, 2), 10, labels, excluded)) == [2, 3, 4]
    assert not len(choosing.choose(features, one_hot(truth, 2), 10, truth))


def test_the_solver_loads_neither_keras_nor_scikit_learn():
    loaded = "{'keras', 'sklearn'} & {*sys.modules}"
    code = f"import sys, keras_cbp.solvers.solver; sys.exit(bool({loaded}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
