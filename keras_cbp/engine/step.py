"""One training step: the phases in turn, with the extractor run only after it has changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
from keras import ops

from keras_cbp.backends import Tensor, adapter

Tensors = dict[str, Tensor]

EXTRACTOR = "extractor"


@dataclass(frozen=True)
class Phase:
    """Who moves, on which loss, how many times.

    Args:
        name: Its loss is logged as `<name>_loss`.
        players: Keys of the method's `players()`.
        loss: `loss(features, batch)` gives the scalar that the players lower.
        repeats: Turns in a row. `batch["turn"]` counts them from 0.
        reads: The only features that the loss uses, if it saves `extract` work to know.
        during: The span of progress in which it is played. Outside it the players stand still.

    Example:
        >>> phase = keras_cbp.Phase("all", ("extractor", "heads"), lambda features, batch: 0.0)
    """

    name: str
    players: tuple[str, ...]
    loss: Callable[[Tensors, Tensors], Tensor]
    repeats: int = 1
    reads: tuple[str, ...] | None = None
    during: tuple[float, float] | None = None


class Step:
    """Every evaluation reads the statistics and queues as they were when the step began.

    The first evaluation to change one decides its next value, so that each advances once a step.
    """

    def __init__(self, game: keras.Model, batch: Tensors) -> None:
        self._game, self._batch = game, batch
        self._players = game.variables_by_player()
        self._variables = game.variables
        self._seeds = game.seed_states()
        self._state = [*game.non_trainable_weights, *self._seeds]
        self._next_state: dict[int, Tensor] = {}
        self._features: Tensors | None = None
        self._reads: tuple[str, ...] | None = None
        self._through_extractor: Callable = list
        self._logs: Tensors = {}

    def play(self, phases: list[Phase]) -> Tensors:
        waiting: list[tuple[Phase, str, list[Tensor]]] = []
        total = ops.zeros(())
        for phase in phases:
            movers = [player for player in phase.players if self._players[player]]
            for turn in range(phase.repeats if movers else 0):
                loss, gradients = self._gradients(phase, movers, turn)
                if turn == 0:
                    self._logs[f"{phase.name}_loss"] = loss
                    total = total + loss
                waiting += [(phase, *move) for move in gradients.items()]
                if not self._game.simultaneous:
                    self._move(waiting)
        self._move(waiting)
        for index, value in self._next_state.items():
            self._state[index].assign(value)
        return {"loss": total, **self._logs}

    def _move(self, waiting: list[tuple[Phase, str, list[Tensor]]]) -> None:
        while waiting:
            phase, player, gradients = waiting.pop(0)
            active = None
            if phase.during:
                progress = self._game.progress
                active = ops.logical_and(progress >= phase.during[0], progress < phase.during[1])
            self._game.optimizer.move(player, gradients, self._players[player], active)
            if player == EXTRACTOR:
                self._features = None

    def _gradients(
        self, phase: Phase, movers: list[str], turn: int
    ) -> tuple[Tensor, dict[str, list[Tensor]]]:
        features = self._extract(phase.reads)
        variables = [variable for player in movers for variable in self._players[player]]
        watched = features if EXTRACTOR in movers else {}

        def loss(inputs: Tensors) -> Tensors:
            return {"loss": phase.loss(features | inputs, {**self._batch, "turn": turn})}

        with adapter().exact_float32():
            outputs, pullback = self._evaluate(loss, variables, watched)
            found = iter(pullback([ops.ones_like(outputs["loss"])]))
        gradients = {player: [next(found) for _ in self._players[player]] for player in movers}
        if watched:
            # A loss may also have called the extractor itself, so the two routes add up.
            routes = zip(gradients[EXTRACTOR], self._through_extractor(list(found)), strict=True)
            gradients[EXTRACTOR] = [
                b if a is None else a if b is None else a + b for a, b in routes
            ]
        return outputs["loss"], gradients

    def _extract(self, reads: tuple[str, ...] | None) -> Tensors:
        if self._features is None or self._reads not in (None, reads):
            self._reads = reads
            self._features, self._through_extractor = self._evaluate(
                lambda _: self._game.extract(self._batch, reads),
                self._players.get(EXTRACTOR, []),
                {},
            )
        return self._features

    def _evaluate(
        self, function: Callable[[Tensors], Tensors], variables: list[Any], inputs: Tensors
    ) -> tuple[Tensors, Callable]:
        """Run `function` as a pure function of `variables` and `inputs`, and keep its pullback."""
        current = {id(variable): (variable, variable.value) for variable in self._variables}
        names: list[str] = []

        def pure(values: list[Tensor]) -> tuple[list[Tensor], Any]:
            watched = {id(v): (v, value) for v, value in zip(variables, values, strict=False)}
            with (
                keras.StatelessScope(list((current | watched).values())) as scope,
                self._game.tracker.collecting() as logs,
            ):
                before = [scope.get_current_value(variable) for variable in self._state]
                outputs = function(dict(zip(inputs, values[len(variables) :], strict=True)))
            after = (scope.get_current_value(variable) for variable in self._state)
            changed = {i: new for i, new in enumerate(after) if new is not before[i]}
            names.extend(outputs)
            return list(outputs.values()), (logs, changed)

        values = [*(variable.value for variable in variables), *inputs.values()]
        outputs, pullback, (logs, changed) = adapter().vjp(pure, values)
        self._logs = logs | self._logs
        for index, value in changed.items():
            if index >= len(self._state) - len(self._seeds):
                self._state[index].assign(value)
            else:
                self._next_state.setdefault(index, value)
        return dict(zip(names, outputs, strict=True)), pullback
