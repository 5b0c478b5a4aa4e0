"""A sweep's results: tables of mean ± deviation, overlaid curves and t-SNE panels."""

import re
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp import storage
from keras_cbp.data.reading import tables
from keras_cbp.errors import InputError
from keras_cbp.reports import scores
from keras_cbp.settings.grid import Point, short, show

_SEED = "train.seed"
_DATA_AXES = ("data", "source", "target")
_MEASURES = (
    "harmonic_mean", "unseen_accuracy", "seen_accuracy", "inception_score", "target_accuracy",
    "mean_class_accuracy", "source_only_accuracy", "seconds_per_step",
)  # fmt: skip
_CURVES = ("target_accuracy", "loss", "confidence")
_MOST_PANELS = 20
_FILES = ("results.csv", "results.md", "curves.png", "tsne.png")


def require_replaceable(out: Path) -> None:
    """An earlier sweep's results may be replaced. Its table tells them from a user's files."""
    present = [name for name in _FILES if (out / name).exists()]
    if present and not (present[0] == _FILES[0] and _is_own(out / _FILES[0])):
        raise InputError(
            f"{out} holds a {present[0]} that no sweep wrote as it is. Move it, or choose another "
            "folder with --out."
        )


def _is_own(table: Path) -> bool:
    try:
        header, *rows = (cells for _, cells in tables.read_rows(table, lambda cells: True))
        measures = header[header.index("runs") + 2 :]
    except InputError, ValueError, OSError:
        return False
    is_ours = all(name.endswith(("_mean", "_deviation")) for name in measures)
    return is_ours and "failed" in header and all(len(cells) == len(header) for cells in rows)


def headline(point: Point) -> str:
    if point.failure:
        return f"failed: {point.failure}"
    measures = _measures([point])
    return f"{measures[0]} {_values([point], measures[0])[0]:.4g}" if measures else "done"


def write(points: list[Point], out: Path) -> str:
    groups: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for point in points:
        groups[_settings_title(point), _data_title(point, points)].append(point)
    measures = _measures(points)
    axes = [axis for axis in points[0].labels if axis != _SEED]
    header = [
        *axes,
        "runs",
        "failed",
        *(f"{m}_{part}" for m in measures for part in ("mean", "deviation")),
    ]
    rows = [
        [
            *(show(group[0].labels[axis]) for axis in axes),
            len(group),
            sum(point.failure is not None for point in group),
            *(each for measure in measures for each in _spread(_values(group, measure))),
        ]
        for group in groups.values()
    ]
    tables.write_rows(out / "results.csv", header, rows)
    markdown = _markdown(groups, measures)
    storage.write_text(out / "results.md", markdown)
    finished = {
        key: kept for key, group in groups.items() if (kept := [p for p in group if p.metrics])
    }
    if finished:
        _draw(finished, out)
    return markdown


def _settings_title(point: Point) -> str:
    named = [
        show(each) if isinstance(each, str | type) else f"{short(axis)}={show(each)}"
        for axis, each in point.labels.items()
        if axis not in (_SEED, *_DATA_AXES)
    ]
    return ", ".join(named) or point.recipe.method_name


def _data_title(point: Point, points: list[Point]) -> str:
    """Of each path, as much of its end as tells it from the others on its axis."""

    def ending(value: Any, length: int) -> str:
        return "/".join(Path(show(value)).parts[-length:])

    titles = []
    for axis in (axis for axis in point.labels if axis in _DATA_AXES):
        values = {show(other.labels[axis]) for other in points}
        lengths = range(1, max(len(Path(value).parts) for value in values) + 1)
        telling = (n for n in lengths if len({ending(value, n) for value in values}) == len(values))
        length, own = next(telling, None), point.labels[axis]
        titles.append(ending(own, length) if length else show(own))
    return " → ".join(titles)


def _measures(points: list[Point]) -> list[str]:
    return [measure for measure in _MEASURES if _values(points, measure)]


def _values(points: list[Point], measure: str) -> list[float]:
    return [value for point in points if (value := (point.metrics or {}).get(measure)) is not None]


def _spread(values: list[float]) -> tuple[float | None, float | None]:
    return scores.mean(values), statistics.stdev(values) if len(values) > 1 else None


def _cell(group: list[Point], measure: str) -> str:
    mean, deviation = _spread(_values(group, measure))
    digits = {"seconds_per_step": 4, "inception_score": 2}.get(measure, 1)
    text = " ± ".join(f"{value:.{digits}f}" for value in (mean, deviation) if value is not None)
    failed = sum(point.failure is not None for point in group)
    return f"{text} ({failed} failed)".strip() if failed else text


def _markdown(groups: dict[tuple[str, str], list[Point]], measures: list[str]) -> str:
    """Several data sets become columns of the main measure; with one, each measure is a column."""
    settings, data = (list(dict.fromkeys(column)) for column in zip(*groups, strict=True))
    measures = measures or ["target_accuracy"]
    if len(data) == 1:
        rows = [["", *measures]]
        rows += [[name, *(_cell(groups[name, data[0]], m) for m in measures)] for name in settings]
    else:
        rows = [[measures[0], *data, "mean"]]
        for name in settings:
            means = [_spread(_values(groups[name, each], measures[0]))[0] for each in data]
            overall = "" if None in means else f"{np.mean(np.array(means)):.1f}"
            rows.append([name, *(_cell(groups[name, each], measures[0]) for each in data), overall])
    escaped = [[re.sub(r"([\\|<\[*`])", r"\\\1", cell) for cell in row] for row in rows]
    escaped.insert(1, ["---"] * len(rows[0]))
    return "".join(f"| {' | '.join(row)} |\n" for row in escaped)


def _draw(groups: dict[tuple[str, str], list[Point]], out: Path) -> None:
    from keras_cbp.reports import plots

    curves: dict[str, dict[str, plots.Curve]] = defaultdict(dict)
    scatters: dict[str, tuple[np.ndarray, int]] = {}
    first_data = next(iter(groups))[1]
    for (name, data), group in groups.items():
        histories = [
            storage.read_json(out / point.name / "history.json")["model"] for point in group
        ]
        entries = [entry for history in histories for entry in history]
        measure = next((key for key in _CURVES if any(key in entry for entry in entries)), "step")
        by_step = defaultdict(list)
        for entry in (entry for entry in entries if measure in entry):
            by_step[entry["step"]].append(entry[measure])
        steps, title = sorted(by_step), f"{data} {measure.replace('_', ' ')}".strip()
        curves[title][name] = steps, [statistics.mean(by_step[step]) for step in steps]
        file = out / group[0].name / "embeddings.npz"
        if file.exists() and data == first_data and len(scatters) < _MOST_PANELS:
            with np.load(file) as content:
                scatters[name] = content["model"], len(content["source_labels"])
    figures = {"curves.png": plots.curves(curves, 6, 4)}
    if scatters:
        figures["tsne.png"] = plots.scatters(scatters, 3.2)
    for name, png in figures.items():
        with storage.atomic(out / name) as partial:
            partial.write_bytes(png)
