"""The last steps of every task: its models, history, report and metrics go into the run folder."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from keras_cbp import storage
from keras_cbp.data.reading import tables
from keras_cbp.deploy import evidence
from keras_cbp.runs.folder import RunFolder


@dataclass
class Result:
    """What a task hands over. Models and the report are made only if the recipe asks for them."""

    description: dict[str, Any]
    metrics: dict[str, Any]
    # Both by role: "model", and perhaps "baseline".
    models: dict[str, Callable[[], Any]]
    histories: dict[str, list[dict[str, float]]]
    report: Callable[[], dict[str, Any]]
    skipped: dict[str, str]
    # The digests of the images whose labels it learned from.
    trained_on: set[str] = field(default_factory=set)


def write(folder: RunFolder, result: Result) -> dict[str, Any]:
    """Returns the metrics, with those that all tasks have."""
    from keras_cbp.engine import devices

    recipe, history = folder.recipe, result.histories["model"]
    models = {role: make() for role, make in result.models.items() if recipe.outputs.model}
    # A large model takes as long to write as the report takes to draw.
    with ThreadPoolExecutor(1) as writer:
        saved = writer.submit(_save, folder, models)
        sections = result.report() if recipe.outputs.report else {}
        saved.result()
    about = {"task": recipe.task} | result.description
    if models:
        about["model_stamp"] = storage.archive_stamp(folder / "model.keras")
    storage.write_versioned(folder / "model.json", about)
    storage.write_json(folder / "history.json", result.histories)
    if result.trained_on:
        evidence.write_trained_on(folder / evidence.TRAINED_ON, result.trained_on)
    if result.skipped:
        tables.write_rows(folder / "skipped.csv", ("path", "reason"), result.skipped.items())
    # The median over the logging intervals, so that compiling does not count.
    pace = sorted(entry["seconds_per_step"] for entry in history)[(len(history) - 1) // 2]
    metrics = result.metrics | {
        "skipped_images": len(result.skipped),
        "steps": int(history[-1]["step"]),
        "seconds_per_step": pace,
        "seed": recipe.train.seed,
        "device": devices.describe(),
    }
    if recipe.outputs.report:
        from keras_cbp.reports import report

        page = report.render(folder.path, recipe, metrics, result.histories, sections)
        storage.write_text(folder / "report.html", page)
    return metrics


def _save(folder: RunFolder, models: dict[str, Any]) -> None:
    for role, model in models.items():
        with storage.atomic(folder / f"{role}.keras") as partial:
            model.save(partial)
