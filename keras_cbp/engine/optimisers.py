"""One optimiser per player, inside the single optimiser that Keras expects."""

from typing import Any

import keras
from keras import ops
from keras.optimizers import Optimizer

from keras_cbp.backends import Tensor
from keras_cbp.engine.sgd import CoupledSGD
from keras_cbp.settings.game import GameSettings


def default_optimiser(settings: GameSettings, rate: float) -> Optimizer:
    average = {"use_ema": True, "ema_momentum": settings.averaging} if settings.averaging else {}
    if settings.optimizer == "sgd":
        return CoupledSGD(rate, settings.momentum, settings.weight_decay, **average)
    decay = settings.weight_decay or None
    if settings.optimizer == "adam":
        return keras.optimizers.Adam(rate, settings.momentum, weight_decay=decay, **average)
    return keras.optimizers.RMSprop(rate, momentum=settings.momentum, weight_decay=decay, **average)


@keras.saving.register_keras_serializable("keras_cbp")
class PlayerOptimisers(Optimizer):
    """`learning_rate` starts as the largest player's rate. Changing it scales them all.

    Rates are multiplied by (1 + annealing * progress)^-0.75. Schedules are left to themselves.
    """

    def __init__(
        self,
        by_player: dict[str, Optimizer],
        annealing: float = 0.0,
        rates: dict[str, float] | None = None,
    ) -> None:
        given = {name: each.get_config()["learning_rate"] for name, each in by_player.items()}
        rates = rates or {name: rate for name, rate in given.items() if isinstance(rate, float)}
        largest = max(rates.values(), default=1.0) or 1.0
        super().__init__(learning_rate=largest)
        self._largest = largest
        self.players, self.inner = tuple(by_player), list(by_player.values())
        self.annealing, self._rates = annealing, tuple(rates.items())

    def of(self, player: str) -> Optimizer:
        return self.inner[self.players.index(player)]

    def build_players(self, variables: dict[str, list[keras.Variable]]) -> None:
        for player in self.players:
            if variables[player]:
                self.of(player).build(variables[player])
        self.built = True

    def begin_step(self, progress: Tensor) -> dict[str, Tensor]:
        """Set this step's rates, and return them."""
        scale = self.learning_rate / self._largest * (1 + self.annealing * progress) ** -0.75
        for player, rate in self._rates:
            self.of(player).learning_rate = rate * scale
        self.iterations.assign_add(1)
        return {
            f"{player}_rate": ops.copy(ops.cast(self.of(player).learning_rate, "float32"))
            for player in self.players
        }

    def move(
        self,
        player: str,
        gradients: list[Tensor],
        variables: list[keras.Variable],
        active: Tensor = None,
    ) -> None:
        """Apply gradients, of which None is zero. Where `active` is false, undo it all."""
        optimiser = self.of(player)
        touched = [] if active is None else [*variables, *optimiser.variables]
        before = [ops.copy(variable.value) for variable in touched]
        pairs = zip(gradients, variables, strict=True)
        optimiser.apply([ops.zeros(v.shape) if g is None else g for g, v in pairs], variables)
        for variable, old in zip(touched, before, strict=True):
            variable.assign(ops.where(active, variable.value, old))

    @property
    def averages(self) -> bool:
        return any(each.use_ema for each in self.inner)

    def take_averages(self, variables: dict[str, list[keras.Variable]]) -> None:
        for player in self.players:
            if variables[player]:
                self.of(player).finalize_variable_values(variables[player])

    @property
    def variables(self) -> list[keras.Variable]:
        # JAX carries only `model.optimizer.variables` through a step.
        return super().variables + [each for one in self.inner for each in one.variables]

    # The inner optimisers save their own variables.
    def save_own_variables(self, store: Any) -> None:
        for index, variable in enumerate(super().variables):
            store[str(index)] = variable.numpy()

    def load_own_variables(self, store: Any) -> None:
        for index, variable in enumerate(super().variables):
            variable.assign(store[str(index)])

    def get_config(self) -> dict[str, Any]:
        by_player = {player: describe(self.of(player)) for player in self.players}
        return {"by_player": by_player, "annealing": self.annealing, "rates": dict(self._rates)}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> "PlayerOptimisers":
        by_player = {name: keras.optimizers.get(each) for name, each in config["by_player"].items()}
        return cls(by_player, config["annealing"], config["rates"])


def describe(optimiser: Optimizer) -> dict[str, Any]:
    """Serialise under the public class name: on torch, stock optimisers are private subclasses."""
    description = keras.optimizers.serialize(optimiser)
    if description["module"] and description["module"].startswith("keras."):
        return description | {"module": "keras.optimizers", "registered_name": None}
    return description
