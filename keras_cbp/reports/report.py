"""`report.html`: one self-contained page of evidence."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from keras_cbp import storage
from keras_cbp.data.reading.domains import Domain
from keras_cbp.reports import plots, scores
from keras_cbp.runs.folder import RunFolder
from keras_cbp.runs.outcomes import Guesses
from keras_cbp.settings import yaml_files
from keras_cbp.settings.recipe import Recipe

_THUMBNAILS = 18
_ROLES = {"model": "adapted", "baseline": "source only"}


def of_classifier(
    folder: RunFolder,
    recipe: Recipe,
    metrics: dict[str, Any],
    classes: list[str],
    target: Domain | None,
    guesses: dict[str, Guesses],
    labels: np.ndarray,
    tested: dict[str, np.ndarray],
) -> None:
    """`guesses` are each model's on `target`; `tested` are those that `labels` score."""
    content: dict[str, Any] = {
        "figures": {
            title: f"{metrics[key]:.1f}%"
            for key, title in scores.TITLES.items()
            if metrics.get(key) is not None
        },
        "roles": [_ROLES[role] for role in sorted(guesses, reverse=True)],
    }
    shares, accuracies = [], []
    for role in sorted(guesses, reverse=True):
        chosen = guesses[role].classes
        shares.append(100 * np.bincount(chosen, minlength=len(classes)) / len(chosen))
        accuracies.append(scores.per_class(tested[role], labels, classes))
    content["widest_share"] = max(each.max() for each in shares)
    content["classes"] = [
        (name, [each[index] for each in shares], [each.get(name) for each in accuracies])
        for index, name in enumerate(classes)
    ]
    if (labels >= 0).any():
        content["confusion"] = _uri(plots.confusion(tested["model"], labels, classes))
    if (folder / "embeddings.npz").exists():
        with np.load(folder / "embeddings.npz") as file:
            titles = {"baseline": "Before: source only", "model": "After: adapted"}
            sources = len(file["source_labels"])
            panels = {titles[role]: (plots.project(file[role]), sources) for role in guesses}
        content["embeddings"] = _uri(plots.scatters(panels))
    if target is not None:
        content["galleries"] = _galleries(target, guesses, classes)
    _write(folder, recipe, metrics, content)


def of_generator(folder: RunFolder, recipe: Recipe, metrics: dict[str, Any]) -> None:
    content: dict[str, Any] = {
        "samples": _uri((folder / "samples.png").read_bytes()),
        "figures": {},
    }
    if metrics["inception_score"] is not None:
        score = f"{metrics['inception_score']:.2f} ± {metrics['inception_score_deviation']:.2f}"
        content["figures"] = {f"Inception Score under {Path(metrics['scored_by']).name}": score}
    _write(folder, recipe, metrics, content)


def _galleries(target: Domain, guesses: dict[str, Guesses], classes: list[str]) -> dict[str, list]:
    model = guesses["model"]
    chosen = {"Least certain": np.argsort(model.confidence, kind="stable")}
    if baseline := guesses.get("baseline"):
        differing = np.flatnonzero(model.classes != baseline.classes)
        chosen[f"Where the two models differ ({len(differing)} of {len(target)} images)"] = (
            differing
        )

    def card(row: int) -> dict[str, Any]:
        file = io.BytesIO()
        Image.fromarray(target.images[np.array([row])][0]).resize((128, 128)).save(file, "JPEG")
        return {
            "image": _uri(file.getvalue(), "jpeg"),
            "path": target.names[row],
            "name": Path(target.names[row]).name,
            "guess": f"{classes[model.classes[row]]} ({model.confidence[row]:.0%})",
            "baseline": baseline and classes[baseline.classes[row]],
        }

    return {title: [card(row) for row in rows[:_THUMBNAILS]] for title, rows in chosen.items()}


def _write(
    folder: RunFolder, recipe: Recipe, metrics: dict[str, Any], content: dict[str, Any]
) -> None:
    panels: dict[str, dict[str, plots.Curve]] = {}
    histories = storage.read_json(folder / "history.json")
    for role in sorted(histories, reverse=True):
        for name in dict.fromkeys(name for entry in histories[role] for name in entry):
            if name not in ("step", "seconds_per_step") and not name.endswith(("_rate", "_loss")):
                entries = [entry for entry in histories[role] if name in entry]
                curve = [each["step"] for each in entries], [each[name] for each in entries]
                panels.setdefault(name.replace("_", " "), {})[_ROLES[role]] = curve
    template = jinja2.Template(
        Path(__file__).with_suffix(".html").read_text(encoding="utf-8"),
        autoescape=True,
        trim_blocks=True,
    )
    page = template.render(
        title=folder.path.absolute().name,
        run=str(folder.path),
        recipe=recipe,
        settings=yaml_files.render(recipe.dump()),
        metrics=metrics,
        curves=panels and _uri(plots.curves(panels)),
        **content,
    )
    storage.write_text(folder / "report.html", page)


def _uri(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
