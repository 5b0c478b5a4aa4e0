"""A run's TensorBoard log."""

from collections.abc import Mapping
from typing import Any

from keras_cbp.callbacks import TensorBoard
from keras_cbp.runs import contents
from keras_cbp.runs.folder import RunFolder
from keras_cbp.settings import recipes


def log(
    folder: RunFolder,
    history: list[dict[str, float]],
    hparams: Mapping[str, Any],
    is_baseline: bool = False,
) -> TensorBoard:
    """Start the log anew from `history`, so that no step appears twice."""
    logs = folder / contents.CURVES[is_baseline]
    contents.remove_curves(logs)
    settings = hparams or recipes.flatten(folder.recipe.dump())
    plain = {key: each for key, each in settings.items() if isinstance(each, str | int | float)}
    board = TensorBoard(logs, None if is_baseline else plain)
    for entry in history:
        board.scalars(
            int(entry["step"]), {tag: each for tag, each in entry.items() if tag != "step"}
        )
    return board
