"""Bringing the run's model, predictions and report up to date with the answers."""

from dataclasses import dataclass
from pathlib import Path

from keras_cbp.errors import InputError
from keras_cbp.labelling import audit, opening
from keras_cbp.labelling.session import Session
from keras_cbp.reports import evaluation
from keras_cbp.reports.scoring import USUAL_ACCURACY
from keras_cbp.runs import contents
from keras_cbp.runs.locking import locked
from keras_cbp.tasks import fitting


@dataclass
class Outcome:
    """What the page and the terminal both end with."""

    model: list[str]
    audit: list[str]
    # Each is what it is for, and the command.
    next_steps: list[tuple[str, str]]


def finish(session: Session) -> Outcome:
    """The session must be closed, and the run's lock free."""
    run, counts = session.opened.run, session.audit.state()
    model = _update(session)
    if counts["labels"]:
        verdict = _verdict(run, counts["of"] - counts["labels"], counts["skipped"])
        first = "For the audit by class", f'keras-cbp evaluate "{run}" "{run / contents.AUDIT}"'
    else:
        verdict = ["The audit has no answers yet, so it cannot say how accurate the model is."]
        first = "To answer the audit", f'keras-cbp label "{run}"'
    shrink = "For a model that fits a phone", f'keras-cbp shrink "{run}" --out small'
    return Outcome(model, verdict, [first, shrink])


def _update(session: Session) -> list[str]:
    run, recipe = session.opened.run, session.opened.recipe
    if not (session.opened.unlearned or session.teaching.labels):
        return ["There are no new labels to learn from, so the model is as it was."]
    metrics = fitting.fit(opening.with_answers(recipe, run), run)
    with locked(run):
        audit.match_model(run)
    learned = f"The model has learned from {metrics['labelled_images']} target labels."
    warnings = [f"Warning: {metrics['collapse']}"] if metrics.get("collapse") else []
    return [f"{learned} Its predictions and report in {run} are up to date.", *warnings]


def _verdict(run: Path, unanswered: int, skipped: int) -> list[str]:
    """Of the saved model. The solver on the page may have only stood in for it."""
    try:
        result = evaluation.evaluate(run, run / contents.AUDIT)
    except InputError as error:
        return [f"The audit gives no verdict. {error}"]
    lines = [*result.summary(), result.advice_for(USUAL_ACCURACY)]
    if unanswered:
        counts = {"skipped": skipped, "not answered": unanswered - skipped}
        parts = " and ".join(f"{count} {why}" for why, count in counts.items() if count)
        lines.append(
            f"The audit leaves out images: {parts}. If they are harder than the rest, the true "
            "accuracy is lower."
        )
    return lines
