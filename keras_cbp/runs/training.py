"""Training one game for a run: progress, curves, checkpoints and resuming."""

import math
import shutil
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_cbp import progress, storage
from keras_cbp.backends import adapter
from keras_cbp.callbacks import TensorBoard
from keras_cbp.data.batching.pairing import Pair
from keras_cbp.engine import devices
from keras_cbp.engine.game import Game
from keras_cbp.errors import InputError
from keras_cbp.runs import checkpoints, contents, curves
from keras_cbp.runs.checkpoints import History
from keras_cbp.runs.folder import RunFolder
from keras_cbp.runs.sharing import SweepState

# Looks at the model now and then, and returns values for the curves.
Observer = Callable[[Game, TensorBoard, int], Mapping[str, float]]

_OBSERVATIONS = 10
_SECONDS_BETWEEN_SAVES = 2.0
_SAVING_SHARE = 1 / 30


def train(
    build: Callable[[], Game],
    pair: Pair,
    folder: RunFolder,
    shared: SweepState,
    observe: Observer | None = None,
    baseline_key: str | None = None,
) -> tuple[Any, History]:
    """Train what `build` makes. With `baseline_key` it is the baseline, which runs may share."""
    recipe, name = folder.recipe, contents.CHECKPOINTS[bool(baseline_key)]
    checkpoint = folder / name
    if baseline_key in shared.baselines and not checkpoint.exists():
        with storage.atomic(checkpoint) as partial:
            shutil.copyfile(shared.baselines[baseline_key] / name, partial)

    def fresh() -> Game:
        keras.utils.set_random_seed(recipe.train.seed)
        game = build()
        game.compile(steps_per_execution=together)
        return game

    steps = recipe.train.steps
    interval = int(np.clip(steps // 20, 1, 50))
    together = math.gcd(steps, interval, adapter().STEPS_PER_CALL) if recipe.has_light_steps else 1
    title = "Source only" if baseline_key else f"Training {recipe.method_name}"
    inputs = repr(
        (getattr(recipe, "backbone", None), pair.augment, pair.batch_size, pair.has_labels)
    )
    with devices.spread(recipe.train) as is_spread:
        game = fresh() if is_spread else shared.compiled_twin(fresh(), inputs)
        history = _restore(checkpoint, game, folder.scoring_changed)
        if is_spread:
            pair.devices = len(keras.distribution.list_devices())
            checkpoints.set_state(game, devices.from_first_host(checkpoints.state_of(game)))
        done = int(game.step.numpy())
        if 0 < done < steps:
            progress.say(f"Resuming from step {done}.")
        board = curves.log(folder, history, shared.hparams, bool(baseline_key))
        with progress.bar(title, steps, done) as advance:
            monitor = _Monitor(game, history, checkpoint, board, observe, advance, steps, interval)
            game.fit(
                pair,
                epochs=math.ceil((steps - done) / interval),
                steps_per_epoch=interval,
                total_steps=steps,
                callbacks=[monitor],
                verbose=0,
            )
    if is_spread and devices.is_first_host():
        # What follows happens on this host alone.
        state, game = checkpoints.state_of(game), fresh()
        checkpoints.set_state(game, state)
    if not is_spread:
        shared.keep(game, inputs)
    if baseline_key:
        shared.baselines[baseline_key] = folder
    return game, history


def _restore(checkpoint: Path, game: Game, scoring_changed: bool) -> History:
    history = checkpoints.restore(checkpoint, game)
    if history and scoring_changed:
        # That curve was scored by other labels, and its models are gone.
        for entry in history:
            entry.pop("target_accuracy", None)
        checkpoints.save(checkpoint, checkpoints.state_of(game), history)
    return history


@dataclass(eq=False)
class _Monitor(keras.callbacks.Callback):
    game: Game
    history: History
    checkpoint: Path
    board: TensorBoard
    observe: Observer | None
    advance: Callable[..., None]
    steps: int
    interval: int

    def __post_init__(self) -> None:
        super().__init__()
        self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
        self._step = int(self.game.step.numpy())

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._began = time.monotonic()

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.advance(self.game.steps_per_execution)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        before, self._step = self._step, int(self.game.step.numpy())
        values = {name: float(value) for name, value in logs.items()}
        values["seconds_per_step"] = (time.monotonic() - self._began) / (self._step - before)
        if broken := [name for name, value in values.items() if not math.isfinite(value)]:
            self._give_up(f"'{max(broken, key=lambda name: not name.endswith('loss'))}'")
        is_due = self._step * _OBSERVATIONS // self.steps > before * _OBSERVATIONS // self.steps
        if self.observe and is_due and devices.is_first_host():
            values |= self.observe(self.game, self.board, self._step)
        self.history.append({"step": self._step, **values})
        self.board.scalars(self._step, values)
        self.advance(0, f"loss {values['loss']:.3f}")
        if self._step >= self.steps or time.monotonic() > self._next_save:
            self._save()

    def _save(self) -> None:
        began = time.monotonic()
        state = checkpoints.state_of(self.game)
        if not all(np.isfinite(values).all() for values in state):
            self._give_up("A weight")
        checkpoints.save(self.checkpoint, state, self.history)
        now = time.monotonic()
        self._next_save = now + max(_SECONDS_BETWEEN_SAVES, (now - began) / _SAVING_SHARE)

    def _give_up(self, what: str) -> None:
        kept = (
            f" The last good checkpoint is {self.checkpoint}." if self.checkpoint.exists() else ""
        )
        raise InputError(
            f"{what} stopped being finite by step {self._step}, so training has diverged. Lower "
            f"method.learning_rate, method.extractor_rate or the weight of that loss.{kept}"
        )
