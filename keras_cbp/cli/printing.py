"""Results, as the terminal shows them. Each ends by saying what the next step is."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_cbp.progress import say, table
from keras_cbp.reports import scores

if TYPE_CHECKING:
    from keras_cbp.deploy.predictions import Predictions
    from keras_cbp.reports.scoring import Evaluation


def finished_run(metrics: dict[str, Any], path: Path) -> None:
    if not metrics:
        return
    _percentages(metrics)
    if metrics.get("inception_score") is not None:
        say(f"Inception Score  {metrics['inception_score']:.2f} under {metrics['scored_by']}")
    if "unsure_images" in metrics:
        _flagged(metrics["unsure_images"], metrics["unfamiliar_images"], metrics["target_images"])
    if metrics.get("collapse"):
        say(f"Warning: {metrics['collapse']}")
    say(
        f"The run is in {path}"
        + ("; open its report.html." if (path / "report.html").exists() else ".")
    )
    if (path / "to_label.csv").exists():
        if metrics.get("target_accuracy") is None:
            say("Without target labels to score by, accuracy is not known.")
        say(
            "Next, label a few images for a far better model, and the audit to measure it:\n"
            f'  keras-cbp label "{path}"\n'
            "Or fill in to_label.csv and audit.csv there, and run:\n"
            f'  keras-cbp fit --labels "{path / "to_label.csv"}" --out "{path}"\n'
            f'  keras-cbp evaluate "{path}" "{path / "audit.csv"}"'
        )


def predictions(found: Predictions, out: Path) -> None:
    say(f"Wrote {len(found)} predictions to {out}.")
    if any(found.flags):
        counts = Counter(found.flags)
        _flagged(counts["unsure"], counts["unfamiliar"], len(found))


def evaluation(result: Evaluation, accuracy: float, run: Path) -> None:
    labels, models = result.labels, result.models()
    by_class = [scores.per_class(each.classes, labels, result.classes) for each in models.values()]
    rows = [
        [name, str((labels == index).sum()), *(f"{each[name]:.1f}%" for each in by_class)]
        for index, name in enumerate(result.classes)
        if name in by_class[0]
    ]
    means = (f"{scores.mean(each.values()):.1f}%" for each in by_class)
    table(["Class", "Images", *models], [*rows, ["Mean per class", "", *means]])
    table(
        ["Confidence of at least", "Images answered", "Accuracy", "95% interval"],
        [
            [
                f"{level.threshold:.3f}",
                f"{level.answered:.0f}%",
                f"{level.accuracy:.1f}%",
                "{:.1f} to {:.1f}".format(*level.interval),
            ]
            for level in result.coverage
        ],
    )
    if result.unseen:
        _percentages(scores.zero_shot(by_class[0], result.unseen))
    for line in (*result.summary(), result.advice_for(accuracy)):
        say(line)
    if (run / "to_label.csv").exists():
        say(
            "Next, make it small enough for a phone, or export it as it is:\n"
            f'  keras-cbp shrink "{run}" --out small\n'
            f'  keras-cbp export "{run}" --format onnx --out model.onnx'
        )
    elif (run / "audit.csv").exists():
        say(
            f'Next:  keras-cbp export "{run}" --format litert --quantize float16 --out model.tflite'
        )


def _flagged(unsure: int, unfamiliar: int, images: int) -> None:
    say(f"Flagged of {images} images: {unsure} unsure, {unfamiliar} unfamiliar.")


def _percentages(metrics: dict[str, Any]) -> None:
    for key, title in scores.TITLES.items():
        if metrics.get(key) is not None:
            say(f"{title:<17}{metrics[key]:.1f}%")
