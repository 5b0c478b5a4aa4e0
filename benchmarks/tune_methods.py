"""The tuning budget behind the table of all methods: three weights each, on one task.

    python benchmarks/tune_methods.py table_digits
    python benchmarks/tune_methods.py table_office31

It uses the recipe's first task and a seed that the table does not, and prints the cases to put
under the recipe's `sweep.variant`.
"""

import sys
from pathlib import Path

from keras_cbp import progress
from keras_cbp.cli import startup
from keras_cbp.settings import recipes
from keras_cbp.settings.grid import Point
from keras_cbp.settings.methods import METHODS
from keras_cbp.tasks import sweeping

FACTORS = (0.3, 1, 3)
SEED = 100


def main(name: str, *only: str) -> None:
    startup.start(None)
    content = recipes.read(recipes.find(name))
    frozen = recipes.resolve(content, {}).backbone.frozen
    points = []
    for method, (_, settings) in METHODS["adaptation"].items():
        if (
            method == "source_only"
            or (method == "mran" and frozen)
            or (only and method not in only)
        ):
            continue
        for factor in FACTORS:
            # CBPUDA's two weights keep their ratio.
            keys = [key for key in ("weight", "head_weight") if key in settings.model_fields]
            case = {
                f"method.{key}": float(f"{factor * getattr(settings(), key):.3g}") for key in keys
            }
            case = {"method.name": method} | case
            points.append(Point(case, recipes.resolve(content, case | {"train.seed": SEED})))
    with progress.shown():
        for method in dict.fromkeys(point.recipe.method_name for point in points):
            own = [point for point in points if point.recipe.method_name == method]
            sweeping.fit_all(sweeping.Sweep(Path("saved_models", f"{name}-tuning", method), own))
            best = max(own, key=lambda point: (point.metrics or {}).get("target_accuracy", 0))
            print(f"    {method}: {{{', '.join(f'{k}: {v}' for k, v in best.labels.items())}}}")


if __name__ == "__main__":
    main(*sys.argv[1:])
