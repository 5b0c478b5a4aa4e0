"""`report.html`: one self-contained page of evidence."""

import base64
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2

from keras_cbp import storage
from keras_cbp.reports.scoring import USUAL_ACCURACY, Evaluation
from keras_cbp.settings import yaml_files
from keras_cbp.settings.recipe import Recipe

ROLES = {"model": "adapted", "baseline": "source only"}
_EVIDENCE = re.compile(r"(?<=<!--evidence-->).*(?=<!--/evidence-->)", re.DOTALL)
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
)


def render(
    run: Path,
    recipe: Recipe,
    metrics: dict[str, Any],
    histories: dict[str, list[dict[str, float]]],
    content: dict[str, Any],
) -> str:
    """`content` is what the task adds; `report.html` names its keys."""
    from keras_cbp.reports import plots

    panels: dict[str, dict[str, plots.Curve]] = {}
    for role in sorted(histories, reverse=True):
        for name in dict.fromkeys(name for entry in histories[role] for name in entry):
            if name not in ("step", "seconds_per_step") and not name.endswith(("_rate", "_loss")):
                entries = [entry for entry in histories[role] if name in entry]
                curve = [each["step"] for each in entries], [each[name] for each in entries]
                panels.setdefault(name.replace("_", " "), {})[ROLES[role]] = curve
    return _TEMPLATES.get_template("report.html").render(
        title=run.absolute().name,
        run=str(run),
        recipe=recipe,
        settings=yaml_files.render(recipe.dump()),
        metrics=metrics,
        curves=panels and uri(plots.curves(panels)),
        accuracy=USUAL_ACCURACY,
        **content,
    )


def replace_evidence(report: Path, audit: Evaluation, accuracy: float) -> None:
    """Bring one section of a finished report up to date, if the run has a report to write to."""
    section = _TEMPLATES.get_template("evidence.html").render(
        evidence=audit, accuracy=accuracy, is_audit=True
    )
    with suppress(OSError):
        storage.write_text(report, _EVIDENCE.sub(lambda _: section, storage.read_text(report)))


def uri(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
