"""What the runs of one sweep share."""

from dataclasses import dataclass, field
from typing import Any

from keras_cbp.runs.folder import RunFolder

_KEPT = 3  # Each holds a backbone.


@dataclass
class SweepState:
    # The current run's values on the axes, for TensorBoard.
    hparams: dict[str, Any] = field(default_factory=dict)
    # Games that trained well, each with a description of its inputs.
    compiled: list[tuple[Any, str]] = field(default_factory=list)
    # The run that has trained each baseline.
    baselines: dict[str, RunFolder] = field(default_factory=dict)

    def compiled_twin(self, game: Any, inputs: str) -> Any:
        """An already compiled twin of `game`, in `game`'s state, or else `game`."""
        for index, (twin, its_inputs) in enumerate(self.compiled):
            if its_inputs == inputs and twin.same_program(game):
                del self.compiled[index]
                twin.become(game)
                return twin
        return game

    def keep(self, game: Any, inputs: str) -> None:
        self.compiled = [*self.compiled, (game, inputs)][-_KEPT:]
