"""Training one game for a run: progress, curves, checkpoints and resuming."""

import math
import shutil
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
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
from keras_cbp.runs import checkpoints
from keras_cbp.runs.checkpoints import History
from keras_cbp.runs.folder import RunFolder
from keras_cbp.settings import recipes
from keras_cbp.settings.recipe import Recipe

# Looks at the model now and then, and returns values for the curves.
Observer = Callable[[Game, TensorBoard, int], Mapping[str, float]]

_OBSERVATIONS = 10
_SECONDS_BETWEEN_SAVES = 2.0
_SAVING_SHARE = 1 / 30


@dataclass
class Workshop:
    """What the runs of one sweep share."""

    hparams: dict[str, Any] = field(default_factory=dict)
    compiled: dict[str, Game] = field(default_factory=dict)
    baselines: dict[str, Path] = field(default_factory=dict)

    def take(self, game: Game, recipe: Recipe) -> Game:
        """An already compiled twin of `game`, in `game`'s state, or else `game`."""
        twin = self.compiled.pop(_program(game, recipe), game)
        if twin is not game:
            checkpoints.set_state(twin, checkpoints.state_of(game))
            twin.settings = game.settings
        return twin

    def keep(self, game: Game, recipe: Recipe) -> None:
        """Offer a game that trained well to later runs. Few are kept: each holds a backbone."""
        self.compiled = dict(list(self.compiled.items())[-2:]) | {_program(game, recipe): game}


def _program(game: Game, recipe: Recipe) -> str:
    """Equal for games that compile to the same step."""
    shapes = [weight.shape for weight in game.weights]
    inputs = (recipe.backbone, recipe.augment, recipe.train.batch_size, game.steps_per_execution)
    # Zero-shot games have their classes compiled in.
    classes = [
        game.get_config()[key] for key in ("attributes", "unseen") if recipe.task == "zero_shot"
    ]
    return repr((type(game), game.settings.structure(), shapes, inputs, classes))


@dataclass
class Trained:
    game: Any
    history: History

    @property
    def seconds_per_step(self) -> float:
        """The median over the logging intervals, so that compiling does not count."""
        return statistics.median_low(entry["seconds_per_step"] for entry in self.history)


def train(
    build: Callable[[], Game],
    pair: Pair,
    recipe: Recipe,
    folder: RunFolder,
    workshop: Workshop,
    observe: Observer | None = None,
    baseline_key: str | None = None,
) -> Trained:
    """Train what `build` makes. With `baseline_key` it is the baseline, which runs may share."""
    checkpoint = folder / "checkpoints" / ("baseline.npz" if baseline_key else "model.npz")
    if baseline_key in workshop.baselines and not checkpoint.exists():
        with storage.atomic(checkpoint) as partial:
            shutil.copyfile(workshop.baselines[baseline_key], partial)

    def fresh() -> Game:
        keras.utils.set_random_seed(recipe.train.seed)
        game = build()
        game.compile(steps_per_execution=together)
        return game

    steps = recipe.train.steps
    interval = int(np.clip(steps // 20, 1, 50))
    # Calling a compiled step can cost as much as a light step itself.
    is_light = recipe.backbone.frozen or recipe.backbone.is_small
    together = math.gcd(steps, interval, adapter().STEPS_PER_CALL) if is_light else 1
    title = "Source only" if baseline_key else f"Training {recipe.method_name}"
    with devices.spread(recipe.train) as is_spread:
        game = fresh() if is_spread else workshop.take(fresh(), recipe)
        history = checkpoints.restore(checkpoint, game)
        if is_spread:
            checkpoints.set_state(game, devices.from_first_host(checkpoints.state_of(game)))
        done = int(game.step.numpy())
        if 0 < done < steps:
            progress.say(f"Resuming from step {done}.")
        board = _board(folder, recipe, workshop, history, bool(baseline_key))
        with progress.bar(title, steps, done) as advance:
            watcher = _Watcher(game, history, checkpoint, board, observe, advance, steps, interval)
            game.fit(
                pair,
                epochs=math.ceil((steps - done) / interval),
                steps_per_epoch=interval,
                total_steps=steps,
                callbacks=[watcher],
                verbose=0,
            )
    if is_spread and devices.is_first_host():
        # What follows happens on this host alone.
        state, game = checkpoints.state_of(game), fresh()
        checkpoints.set_state(game, state)
    if not is_spread:
        workshop.keep(game, recipe)
    if baseline_key:
        workshop.baselines[baseline_key] = checkpoint
    return Trained(game, history)


def _board(
    folder: RunFolder, recipe: Recipe, workshop: Workshop, history: History, is_baseline: bool
) -> TensorBoard:
    """Start the log anew from the checkpoint's history, so that no step appears twice."""
    logs = folder / ("tensorboard/baseline" if is_baseline else "tensorboard")
    for old in logs.glob("events.out.tfevents.*"):
        old.unlink()
    settings = workshop.hparams or recipes.flatten(recipe.dump())
    plain = {key: each for key, each in settings.items() if isinstance(each, str | int | float)}
    board = TensorBoard(logs, None if is_baseline else plain)
    for entry in history:
        board.scalars(
            int(entry["step"]), {tag: each for tag, each in entry.items() if tag != "step"}
        )
    return board


@dataclass(eq=False)
class _Watcher(keras.callbacks.Callback):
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
