"""Each loss against a plain NumPy reading of its paper."""

import itertools

import numpy as np
import pytest
from helpers import array, gradient
from scipy.special import expit, softmax
from scipy.stats import entropy

from keras_cbp import losses
from keras_cbp.losses.moments import mean_and_covariance

RANDOM = np.random.default_rng(0)
N = 10
S, T = RANDOM.normal(size=(2, N, 4)).astype("float32") + np.float32([[[0]], [[0.7]]])
LOGITS = (2 * RANDOM.normal(size=(N, 4))).astype("float32")
P = softmax(LOGITS, axis=1)
LABELS, GUESSES = np.arange(N) % 3, P.argmax(1)
PAIRS = list(itertools.product(range(N), repeat=2))


def close(found, expected):
    return np.allclose(array(found), expected, rtol=1e-4, atol=1e-5)


def kernel(a, b):
    distances = [np.sum((x - y) ** 2) for x, y in itertools.permutations([*S, *T], 2)]
    return sum(np.exp(-np.sum((a - b) ** 2) / (2.0**j * np.mean(distances))) for j in range(-2, 3))


KSS, KTT, KST = (
    np.array([[kernel(a, b) for b in y] for a in x]) for x, y in ((S, S), (T, T), (S, T))
)


def test_losses_on_predictions():
    assert close(losses.cross_entropy(LOGITS, LABELS), -np.log(P[np.arange(N), LABELS]))
    assert close(losses.binary_cross_entropy(LOGITS, True), -np.log(expit(LOGITS)))
    assert close(losses.binary_cross_entropy(LOGITS, False), -np.log(1 - expit(LOGITS)))
    assert close(losses.entropy(LOGITS), entropy(P, axis=1))
    assert close(
        losses.information_maximisation(LOGITS), entropy(P, axis=1).mean() - entropy(P.mean(0))
    )
    assert close(losses.class_balance(LOGITS), -np.log(P.mean(0) + 1e-6).mean())


def test_consistency():
    other = softmax(T, axis=1)
    assert close(losses.consistency(P, other), -(softmax(2 * LOGITS, 1) * np.log(other)).sum(1))
    to_plain, to_augmented = gradient(losses.consistency, P, other)
    assert (to_plain is None or not to_plain.any()) and to_augmented.any()


def test_class_confusion():
    q = softmax(LOGITS / 2.5, axis=1)
    weights = 1 + np.exp(-entropy(q, axis=1))
    matrix = q.T @ np.diag(N * weights / weights.sum()) @ q
    assert close(losses.class_confusion(LOGITS, 2.5), 1 - np.mean(np.diag(matrix) / matrix.sum(1)))


def test_mmd():
    within = np.mean([KSS[i, j] + KTT[i, j] for i, j in PAIRS if i != j])
    assert close(losses.maximum_mean_discrepancy(S, T), within - 2 * KST.mean())


def test_local_mmd():
    terms = []
    for label in set(LABELS) & set(GUESSES):
        u, v = (label == LABELS) / np.sum(label == LABELS), P[:, label] / P[:, label].sum()
        terms.append(u @ KSS @ u + v @ KTT @ v - 2 * u @ KST @ v)
    assert close(losses.local_mmd(S, T, LABELS, P), np.mean(terms))


def test_conditional_mmd():
    total = sum(
        KSS[i, j] * (LABELS[i] == LABELS[j])
        + KTT[i, j] * (GUESSES[i] == GUESSES[j])
        - 2 * KST[i, j] * (LABELS[i] == GUESSES[j])
        for i, j in PAIRS
    )
    hot = np.eye(4, dtype="float32")
    assert close(losses.conditional_mmd(S, T, hot[LABELS], hot[GUESSES]), total / N**2)


def test_density_divergence():
    u, v = softmax(S, axis=1), softmax(T, axis=1)
    spreads = [
        np.mean([np.linalg.norm(x[i] - x[j]) for i, j in PAIRS if i != j and y[i] == y[j]])
        for x, y in ((u, LABELS), (v, GUESSES))
    ]
    between = np.linalg.norm(u - v, axis=1).sum() / (2 * N)
    assert close(losses.density_divergence(S, T, LABELS, GUESSES), between + sum(spreads))


def test_coral():
    assert close(losses.coral(S, T), np.sum((np.cov(S.T) - np.cov(T.T)) ** 2) / (4 * 4**2))


def kl(first, second, ridge=0.0):
    return losses.gaussian_kl(mean_and_covariance(first), mean_and_covariance(second), ridge)


def test_gaussian_kl_is_the_mean_of_both_directions():
    def one_way(a, b):
        shift, (ca, cb) = b.mean(0) - a.mean(0), (np.cov(a.T), np.cov(b.T))
        inverse, volumes = np.linalg.inv(cb), np.log(np.linalg.det(cb) / np.linalg.det(ca))
        return (np.trace(inverse @ ca) + shift @ inverse @ shift - 4 + volumes) / 2

    assert close(kl(S, T), (one_way(S, T) + one_way(T, S)) / 2)
    mixing = (np.eye(4) + 0.3 * np.random.default_rng(1).normal(size=(4, 4))).astype("float32")
    assert np.isclose(array(kl(S @ mixing, T @ mixing)), array(kl(S, T)), rtol=1e-3)


@pytest.mark.parametrize(
    "loss",
    [
        lambda s, t: kl(s, t, 1e-3),
        losses.maximum_mean_discrepancy,
        lambda s, t: losses.density_divergence(s, t, np.arange(4), np.zeros(4, int)),
    ],
)
@pytest.mark.parametrize("spread", [0, 1])
def test_gradients_stay_finite_for_small_or_constant_batches(loss, spread):
    batches = spread * RANDOM.normal(size=(2, 4, 32)).astype("float32")
    assert all(np.isfinite(each).all() for each in gradient(loss, *batches))
