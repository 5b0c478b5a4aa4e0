"""The solver, by what it learns."""

from dataclasses import replace

import numpy as np
import pytest

from keras_cbp.data.answers import NONE_OF_THESE, UNKNOWN
from keras_cbp.errors import InputError
from keras_cbp.solvers import pool
from keras_cbp.solvers.problem import Problem
from keras_cbp.solvers.solver import Solver, solve

pytestmark = pytest.mark.once


def accuracy(head, features, truth):
    return np.mean(head.probabilities(features).argmax(axis=1) == truth)


def flagged(head, features):
    return np.mean(head.probabilities(features).max(axis=1) < head.unfamiliar_below)


def label(solver, truth, rounds=1, classes=None):
    solution = solver.solve(None, classes)
    for _ in range(rounds):
        labels, chosen = solution.labels, solver.choose(solution, 10)
        labels[chosen] = truth[chosen]
        solution = solver.solve(labels, classes)
    return solution


@pytest.mark.parametrize("counts", [(40, 40, 40, 40), (8, 15, 40, 90), (0, 60, 0, 60)])
def test_it_undoes_a_shift_whatever_the_class_shares(world, counts):
    problem, _ = world.problem(counts)
    solution, new = solve(problem), world.images(counts)
    assert accuracy(solution.baseline, *new) < 0.7
    assert accuracy(solution.head, *new) > 0.93


def test_classes_that_the_target_lacks_are_still_recognised(world):
    head = solve(world.problem((60, 60, 0, 0))[0]).head
    assert accuracy(head, *world.images((0, 0, 50, 50))) > 0.9


@pytest.mark.parametrize("counts", [(40, 40, 40, 40), (0, 0, 80, 0)])
def test_a_target_that_has_not_shifted_is_left_alone(world, counts):
    problem, truth = world.problem(counts, shifted=False)
    solution = solve(problem)
    assert solution.facts["foreignness"] < 0.2
    assert accuracy(solution.head, problem.target, truth) > 0.98


def test_each_switch_takes_its_part_away(world):
    problem, truth = world.problem((100,) * 4)
    whole, unaligned = solve(problem), solve(replace(problem, align=False))
    right = [accuracy(each.head, problem.target, truth) for each in (whole, unaligned)]
    assert right[0] > right[1] + 0.1
    assert not np.allclose(solve(replace(problem, smooth=False)).probabilities, whole.probabilities)
    assert flagged(solve(replace(problem, screen=False)).head, world.junk(20)) == 0


def test_good_names_help_a_poor_source_and_bad_ones_do_no_harm(make_world):
    world = make_world(noise=0.08)
    problem, truth = world.problem((80,) * 4, source=(3,) * 4)

    def score(names):
        return accuracy(solve(replace(problem, names=names)).head, problem.target, truth)

    plain = score(None)
    assert score(world.names) > plain + 0.02
    for names in (world.names[[1, 2, 3, 0]], world.names[[1, 0, 2, 3]], np.ones((4, 48))):
        assert score(names) > plain - 0.02


def test_names_alone_make_a_model(world):
    solution = solve(Problem(world.images((40,) * 4)[0], 4, names=world.names))
    assert solution.baseline is None
    assert accuracy(solution.head, *world.images((40,) * 4)) > 0.9


def test_labels_alone_make_a_model_and_nothing_makes_none(world):
    target, truth = world.images((40,) * 4)
    labels = np.where(np.arange(160) < 16, truth, UNKNOWN)
    assert accuracy(solve(Problem(target, 4, labels=labels)).head, target, truth) > 0.9
    with pytest.raises(InputError, match="Nothing tells the classes"):
        solve(Problem(target, 4))


def test_known_shares_are_met_and_zero_rules_out(make_world):
    world, shares = make_world(noise=0.1), np.array([0, 1, 2, 7])
    solution = solve(world.problem(30 * shares, shares=shares)[0])
    found = np.bincount(solution.probabilities.argmax(axis=1)) / 300
    np.testing.assert_allclose(found, shares / 10, atol=0.03)
    assert solution.head.probabilities(world.images([50])[0])[:, 0].max() < 1e-6


def test_chosen_labels_put_right_what_the_source_has_wrong(world):
    problem, truth = world.problem()
    truth = np.array([1, 0, 2, 3])[truth]
    solver = Solver(problem)
    assert accuracy(solver.solve().head, problem.target, truth) < 0.6
    assert accuracy(label(solver, truth, 2).head, problem.target, truth) > 0.93


def test_a_class_that_the_source_lacks_is_offered_and_learned(world):
    problem, truth = world.problem((60, 60, 60, 20), source=(30, 30, 30))
    assert solve(problem).probabilities.argmax(axis=1).max() == 2
    solution = label(Solver(replace(problem, classes=3)), truth, 2, classes=4)
    assert accuracy(solution.head, *world.images((0, 0, 0, 50))) > 0.85
    assert solution.baseline.probabilities(problem.target).shape == (200, 4)
    again = solve(replace(problem, labels=solution.labels))
    np.testing.assert_array_equal(again.probabilities, solution.probabilities)


def test_junk_is_flagged_and_does_not_steer(world):
    problem, _ = world.problem()
    mixed = replace(problem, target=np.vstack([problem.target, world.junk(40)]))
    heads, new = [solve(each).head for each in (problem, mixed)], world.images((50,) * 4)[0]
    for head in heads:
        assert flagged(head, world.junk(50)) == 1
        assert flagged(head, new) <= 0.02
    np.testing.assert_allclose(*(head.probabilities(new) for head in heads), atol=1e-3)


def test_a_label_makes_unfamiliar_images_a_class(world):
    problem, _ = world.problem()
    labels = np.r_[np.full(160, UNKNOWN), 4, 4, np.full(18, UNKNOWN)]
    target = np.vstack([problem.target, world.junk(20)])
    head = solve(replace(problem, target=target, classes=5, labels=labels)).head
    assert flagged(head, world.junk(50)) < 0.2
    assert accuracy(head, world.junk(50), 4) > 0.95
    assert accuracy(head, *world.images((30,) * 4)) > 0.93


def test_images_like_those_marked_none_of_these_become_unfamiliar(world):
    problem, truth = world.problem((60, 60, 60, 30), source=(30, 30, 30))
    solver, others = Solver(replace(problem, classes=3)), world.images((0, 0, 0, 50))[0]
    assert flagged(solver.solve().head, others) < 0.1
    head = label(solver, np.where(truth == 3, NONE_OF_THESE, truth), 2).head
    assert flagged(head, others) > 0.85
    assert flagged(head, world.images((50, 50, 50))[0]) < 0.03


@pytest.mark.parametrize("noise", [0.045, 0.1])
def test_confidence_follows_accuracy(make_world, noise):
    world = make_world(noise=noise)
    problem, truth = world.problem((100,) * 4, source=(100,) * 4)
    solver, new = Solver(problem), world.images((200,) * 4)
    for head in (solver.solve().head, label(solver, truth, 3).head):
        confidence = head.probabilities(new[0]).max(axis=1).mean()
        assert confidence == pytest.approx(accuracy(head, *new), abs=0.08)


def test_the_history_runs_from_the_baseline_to_the_head(world):
    problem, _ = world.problem()
    solution = solve(problem)
    first, *_, last = solution.history
    assert (first.predicted == solution.baseline.probabilities(problem.target).argmax(axis=1)).all()
    assert (last.predicted == solution.probabilities.argmax(axis=1)).all()
    assert last.scalars["share_changed_since_start"] == np.mean(first.predicted != last.predicted)


def test_a_target_beyond_the_pool_is_predicted_and_labelled_whole(world, monkeypatch, tmp_path):
    monkeypatch.setattr(pool, "MOST", 100)
    problem, truth = world.problem((100,) * 4)
    np.save(tmp_path / "target.npy", problem.target)
    problem = replace(problem, target=np.load(tmp_path / "target.npy", mmap_mode="r"))
    solver = Solver(problem)
    solution = solver.solve()
    assert np.mean(solution.history[-2].predicted == truth) > 0.93
    assert np.isin(solver.choose(solution, 10), solver.pool.indices).all()
    assert len(set(solver.choose(solution, 150))) == 150
    labels = np.where(np.arange(400) < 30, truth, UNKNOWN)
    expected = solve(replace(problem, labels=labels)).probabilities
    np.testing.assert_array_equal(solver.solve(labels).probabilities, expected)


ONE_LABEL = np.r_[2, np.full(159, UNKNOWN)]
ODD = {
    "one target image": lambda p: replace(p, target=p.target[:1]),
    "two target images": lambda p: replace(p, target=p.target[:2], names=np.eye(4, 48)),
    "one image and names": lambda p: Problem(p.target[:1], 4, names=np.eye(4, 48)),
    "one image a class": lambda p: replace(p, source=p.source[:4], source_labels=np.arange(4)),
    "one source class": lambda p: replace(p, source_labels=p.source_labels * 0),
    "one class": lambda p: replace(p, classes=1, source_labels=p.source_labels * 0),
    "duplicates": lambda p: replace(p, target=np.repeat(p.target[:2], 30, axis=0)),
    "constant": lambda p: replace(p, source=p.source * 0 + 1, target=p.target * 0 + 1),
    "zeros": lambda p: replace(p, source=p.source * 0, target=p.target * 0),
    "the source itself": lambda p: replace(p, target=p.source),
    "one label": lambda p: replace(p, labels=ONE_LABEL),
    "all labelled": lambda p: replace(p, labels=np.arange(160) % 4),
    "all none of these": lambda p: replace(p, labels=np.full(160, NONE_OF_THESE)),
    "a label ruled out": lambda p: replace(p, shares=np.array([1, 0, 0, 0]), labels=ONE_LABEL),
    "many classes": lambda p: replace(p, classes=60, source_labels=np.arange(120) // 2),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", ODD)
def test_odd_problems_give_probabilities_and_always_the_same(world, case):
    problem = ODD[case](world.problem()[0])
    solver = Solver(problem)
    solution = solver.solve()
    assert solution.probabilities.shape == (len(problem.target), problem.classes)
    assert solution.probabilities.dtype == "float32"
    np.testing.assert_allclose(solution.probabilities.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(solve(problem).probabilities, solution.probabilities)
    assert np.isfinite(list(solution.facts.values())).all()
    assert len(set(solver.choose(solution, 5))) == min(5, np.sum(solution.labels == UNKNOWN))


def test_one_target_image_gets_the_sources_answer(world):
    problem, _ = world.problem((0, 0, 1, 0), shifted=False)
    assert accuracy(solve(problem).head, *world.images((30,) * 4, shifted=False)) > 0.97
