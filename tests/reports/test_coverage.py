import numpy as np
import pytest

from keras_cbp import progress
from keras_cbp.deploy.predictions import Guesses
from keras_cbp.reports import coverage
from keras_cbp.reports.scoring import Evaluation

pytestmark = pytest.mark.once


def test_accuracy_rises_as_fewer_images_are_answered():
    confidence = np.linspace(1, 0.5, 20)
    levels = coverage.levels(confidence, np.arange(20) < 15)
    assert [(level.answered, round(level.accuracy)) for level in levels] == [
        (100, 75), (90, 83), (75, 100), (50, 100), (25, 100),
    ]  # fmt: skip


@pytest.mark.parametrize(("accuracy", "needed"), [(90, 29), (95, 59)])
def test_the_fewest_labels_that_can_promise(accuracy, needed):
    for count in (needed - 1, needed):
        text = coverage.explain(np.linspace(1, 0.5, count), np.ones(count, bool), accuracy)
        assert ("Too few labels" in text) == (count < needed)


def test_a_promise_is_broken_at_most_one_time_in_twenty():
    random, thresholds = np.random.default_rng(0), []
    for _ in range(150):
        confidence = random.uniform(0.5, 1, 400)
        level = coverage.promise(confidence, random.random(400) < confidence, 90)
        thresholds += [level.threshold] if level else []
    # Above a threshold t, this model is right (1 + t) / 2 of the time.
    assert len(thresholds) > 30 and np.sum(np.array(thresholds) < 0.8) <= 150 / 20


def test_answering_for_an_image_of_no_class_is_wrong():
    guesses = Guesses(np.array([0, 1, 0, 0]), np.array([0.9, 0.9, 0.9, 0.5]))
    flags = {"unfamiliar_below": 0.501, "unsure_below": 0.8}
    result = Evaluation(["a", "b"], np.array([0, 1, -2, -2]), guesses, flags=flags)
    assert result.accuracy == 100 and [round(each.accuracy) for each in result.coverage] == [50, 67]
    assert "unfamiliar: 1 of 2" in result.summary()[-1]


def test_escape_sequences_in_names_stay_text(capsys):
    with progress.shown():
        progress.say("a\x1b]0;title\x07")
        progress.table(["Class", "Images"], [["\x1b[2J[red]b", "1"]])
    shown = capsys.readouterr().out
    assert "\x1b" not in shown and r"a\x1b]0;title\x07" in shown and r"\x1b[2J[red]b" in shown
