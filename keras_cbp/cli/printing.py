"""Results, as the terminal shows them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len, set_cell_size

from keras_cbp.progress import say
from keras_cbp.reports import scores

if TYPE_CHECKING:
    from keras_cbp.deploy.inference import Evaluation


def finished_run(metrics: dict[str, Any], path: Path) -> None:
    if not metrics:
        return
    _percentages(metrics)
    if metrics.get("inception_score") is not None:
        say(f"Inception Score  {metrics['inception_score']:.2f} under {metrics['scored_by']}")
    if metrics.get("collapse"):
        say(f"Warning: {metrics['collapse']}")
    if metrics.get("target_accuracy") is None and (path / "audit.csv").exists():
        say(
            "Without target labels, accuracy is not known. To measure it, fill in the label column "
            f'of audit.csv and run:\n  keras-cbp evaluate "{path}" "{path / "audit.csv"}"'
        )
    say(
        f"The run is in {path}"
        + ("; open its report.html." if (path / "report.html").exists() else ".")
    )


def evaluation(result: "Evaluation") -> None:
    labels, count = result.labels, len(result.labels)
    titles = ["Model"] if len(result.guesses) == 1 else ["Adapted", "Source only"]
    by_class = [scores.per_class(guesses, labels, result.classes) for guesses in result.guesses]
    rows = [["Class", "Images", *titles]]
    for index, name in enumerate(result.classes):
        if name in by_class[0]:
            rows.append(
                [name, str((labels == index).sum()), *(f"{each[name]:.1f}%" for each in by_class)]
            )
    rows.append(
        ["Mean per class", "", *(f"{scores.mean(each.values()):.1f}%" for each in by_class)]
    )
    width = max(cell_len(row[0]) for row in rows)
    for name, *cells in rows:
        say(set_cell_size(name, width) + "".join(f"{cell:>13}" for cell in cells))
    say("")
    for title, guesses in zip(titles, result.guesses, strict=True):
        overall = scores.accuracy(guesses, labels) or 0.0
        low, high = scores.interval(overall, count)
        say(
            f"{title} accuracy: {overall:.1f}% of {count} images "
            f"(95% interval {low:.1f} to {high:.1f})"
        )
    if result.unseen:
        _percentages(scores.zero_shot(by_class[0], result.unseen))
    if len(result.guesses) == 2:
        word, gained, lost = scores.verdict(result.guesses[0], result.guesses[1], labels)
        more = " Label more images to tell." if word == "inconclusive" else ""
        say(f"Verdict: {word}. Adaptation put {gained} images right and {lost} wrong.{more}")


def _percentages(metrics: dict[str, Any]) -> None:
    for key, title in scores.TITLES.items():
        if metrics.get(key) is not None:
            say(f"{title:<17}{metrics[key]:.1f}%")
