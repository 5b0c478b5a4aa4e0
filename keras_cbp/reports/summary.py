"""A sweep's results: tables of mean ± deviation, overlaid curves and t-SNE panels."""

import re
import statistics
from collections import defaultdict
from pathlib import Path

import numpy as np

from keras_cbp import storage
from keras_cbp.data.reading import tables
from keras_cbp.reports import plots, scores
from keras_cbp.runs.sweep import Point, short, show

_SEED = "train.seed"
_DATA_AXES = ("data", "source", "target")
_MEASURES = (
    "harmonic_mean", "unseen_accuracy", "seen_accuracy", "inception_score", "target_accuracy",
    "mean_class_accuracy", "source_only_accuracy", "seconds_per_step",
)  # fmt: skip
_MOST_PANELS = 20


def headline(point: Point) -> str:
    if point.failure:
        return f"failed: {point.failure}"
    measure = _measures([point])[0]
    return f"{measure} {_values([point], measure)[0]:.4g}"


def write(points: list[Point], out: Path) -> str:
    groups: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for point in points:
        groups[_title(point, of_data=False), _title(point, of_data=True)].append(point)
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


def _title(point: Point, of_data: bool) -> str:
    axes = [axis for axis in point.labels if axis != _SEED and (axis in _DATA_AXES) == of_data]
    if of_data:
        return " → ".join(Path(show(point.labels[axis])).name for axis in axes)
    named = [
        each if isinstance(each := point.labels[axis], str) else f"{short(axis)}={show(each)}"
        for axis in axes
    ]
    return ", ".join(named) or point.recipe.method_name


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
    curves: dict[str, dict[str, plots.Curve]] = defaultdict(dict)
    scatters: dict[str, tuple[np.ndarray, int]] = {}
    first_data = next(iter(groups))[1]
    for (name, data), group in groups.items():
        histories = [
            storage.read_json(out / point.name / "history.json")["model"] for point in group
        ]
        measure = (
            "target_accuracy" if any("target_accuracy" in each for each in histories[0]) else "loss"
        )
        entries = [[entry for entry in history if measure in entry] for history in histories]
        mean = np.mean([[entry[measure] for entry in each] for each in entries], axis=0)
        title = f"{data} {measure.replace('_', ' ')}".strip()
        curves[title][name] = [entry["step"] for entry in entries[0]], mean
        file = out / group[0].name / "embeddings.npz"
        if file.exists() and data == first_data and len(scatters) < _MOST_PANELS:
            with np.load(file) as content:
                scatters[name] = plots.project(content["model"]), len(content["source_labels"])
    figures = {"curves.png": plots.curves(curves, 6, 4)}
    if scatters:
        figures["tsne.png"] = plots.scatters(scatters, 3.2)
    for name, png in figures.items():
        with storage.atomic(out / name) as partial:
            partial.write_bytes(png)
