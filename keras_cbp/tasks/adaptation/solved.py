"""Adapting by the solver, which sees all frozen features at once."""

import time
from functools import partial
from typing import Any

import numpy as np

from keras_cbp.backbones import text
from keras_cbp.deploy.predictions import Guesses
from keras_cbp.errors import InputError
from keras_cbp.reports import scores
from keras_cbp.settings.adaptation import AdaptationRecipe, SolverSettings
from keras_cbp.solvers import names
from keras_cbp.solvers.head import Head
from keras_cbp.solvers.problem import Problem
from keras_cbp.solvers.solver import Solver
from keras_cbp.solvers.vectors import sample
from keras_cbp.tasks.adaptation import data as reading
from keras_cbp.tasks.adaptation.examples import Examples
from keras_cbp.tasks.adaptation.learned import EMBEDDED, Learned, flags_of


def name_embeddings(recipe: AdaptationRecipe, data: reading.Data) -> np.ndarray | None:
    """None where the class names cannot count."""
    if getattr(recipe.method, "names", True) and text.has_text(recipe.backbone):
        described = reading.descriptions(recipe, data.classes)
        return text.embed(recipe.backbone, names.texts(data.classes.names, described))
    if recipe.describe or not (data.source or data.labelled or data.earlier):
        raise InputError(
            f"{'describe' if recipe.describe else 'Without a source, fit'} needs a backbone that "
            "reads class names, as the default one does, and method.names left true."
        )
    return None


def problem(
    recipe: AdaptationRecipe, data: reading.Data, examples: Examples, texts: np.ndarray | None
) -> Problem:
    """Labelled images from outside the target follow its rows."""
    target, labels, labelled = examples.target, data.given(), examples.labelled
    if labelled and len(outside := np.flatnonzero(~np.isin(labelled.digests, data.target_digests))):
        target = np.concatenate([target, labelled.images[outside]])
        labels = np.concatenate([labels, labelled.labels[outside]])
    shares = reading.shares(recipe, data.known, data.classes)
    method = recipe.method if isinstance(recipe.method, SolverSettings) else SolverSettings()
    return Problem(
        target,
        len(data.classes),
        examples.source,
        data.source.labels if data.source else None,
        texts,
        None if shares is None else np.array(shares),
        labels,
        **method.model_dump(exclude={"names"}),
    )


def learn(recipe: AdaptationRecipe, data: reading.Data, examples: Examples, posed: Problem) -> Any:
    """The model and, if there is one, its baseline: a `Learned` by role."""
    from keras_cbp.layers import solved_head

    began, count = time.monotonic(), len(data.target)
    solver = Solver(posed)
    solution = solver.solve()
    pace = (time.monotonic() - began) / len(solution.history)

    def learned(head: Head, guesses: Guesses) -> Learned:
        is_own = data.test is data.target
        # Each domain is centred by its own model; the baseline knows only the source's centre.
        domains = [(solution.baseline or head, examples.source), (head, examples.target)]
        return Learned(
            partial(solved_head.classifier, head),
            guesses,
            guesses if is_own else Guesses.of(head.probabilities(examples.test)),
            np.concatenate(
                [by.embed(x[sample(len(x), EMBEDDED)]) for by, x in domains if x is not None]
            ),
            [],
            head=head,
        )

    def choose(wanted: int, excluded: np.ndarray) -> np.ndarray:
        everywhere = np.pad(excluded, (0, len(posed.target) - count), constant_values=True)
        return solver.choose(solution, wanted, everywhere)

    model = learned(solution.head, Guesses.of(solution.probabilities[:count]))
    model.flags, model.choose, model.facts = flags_of(solution.head), choose, solution.facts
    model.probabilities = solution.head.probabilities
    for step, stage in enumerate(solution.history, 1):
        model.stages.append(stage.name)
        model.history.append({"step": step, "seconds_per_step": pace, **stage.scalars})
        if data.test is data.target and data.test.has_labels:
            accuracy = scores.accuracy(stage.predicted[:count], data.test.labels)
            model.history[-1]["target_accuracy"] = accuracy or 0.0
    if not (solution.baseline and recipe.train.baseline):
        return {"model": model}
    unadapted = Guesses.of(solution.baseline.probabilities(examples.target))
    return {"baseline": learned(solution.baseline, unadapted), "model": model}
