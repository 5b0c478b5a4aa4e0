"""One optimiser per player, inside the single optimiser that Keras expects."""

from collections import defaultdict
from functools import partial
from typing import Any

import keras
from keras import ops
from keras.optimizers import Optimizer

from keras_cbp.backends import Tensor
from keras_cbp.engine.sgd import CoupledSGD
from keras_cbp.engine.step import EXTRACTOR
from keras_cbp.errors import InputError
from keras_cbp.layers import stored
from keras_cbp.settings.game import GameSettings


def _default_optimiser(settings: GameSettings, rate: float) -> Optimizer:
    average = {"use_ema": True, "ema_momentum": settings.averaging} if settings.averaging else {}
    if settings.optimizer == "sgd":
        return CoupledSGD(rate, settings.momentum, settings.weight_decay, **average)
    decay = settings.weight_decay or None
    if settings.optimizer == "adam":
        return keras.optimizers.Adam(rate, settings.momentum, weight_decay=decay, **average)
    return keras.optimizers.RMSprop(rate, momentum=settings.momentum, weight_decay=decay, **average)


@keras.saving.register_keras_serializable("keras_cbp")
class PlayerOptimisers(Optimizer):
    """`learning_rate` is the rate in use by the fastest player. Changing it scales them all.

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

    @property
    def learning_rate(self) -> Tensor:
        return self._fastest().learning_rate if self.players else super().learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        unannealed, now = _number(super().learning_rate), _number(self.learning_rate)
        Optimizer.learning_rate.fset(self, rate * unannealed / now if now else rate)
        self._fastest().learning_rate = rate

    def stop_annealing(self) -> None:
        Optimizer.learning_rate.fset(self, _number(self.learning_rate))
        self.annealing = 0.0

    def _fastest(self) -> Optimizer:
        return self.of(max(self._rates, key=lambda each: each[1], default=self.players)[0])

    def build_players(self, variables: dict[str, stored.Named]) -> None:
        for player in self.players:
            optimiser, weights = self.of(player), variables[player]
            if weights:
                optimiser.build(list(weights.values()))
            # Keras would store the slots by position.
            slots = _slots_by_name(optimiser, list(weights))
            optimiser.save_own_variables = partial(stored.save, slots)
            optimiser.load_own_variables = partial(stored.load, slots)
        self.built = True

    def named_variables(self) -> stored.Named:
        named = stored.by_name(super().variables)
        for player in self.players:
            slots: stored.Named = {}
            self.of(player).save_own_variables(slots)
            named |= {f"{player}.{name}": variable for name, variable in slots.items()}
        return named

    def begin_step(self, progress: Tensor) -> dict[str, Tensor]:
        """Set this step's rates, and return them."""
        scale = super().learning_rate / self._largest * (1 + self.annealing * progress) ** -0.75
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
        stored.save(stored.by_name(super().variables), store)

    def load_own_variables(self, store: Any) -> None:
        stored.load(stored.by_name(super().variables), store)

    def get_config(self) -> dict[str, Any]:
        by_player = {player: describe(self.of(player)) for player in self.players}
        return {"by_player": by_player, "annealing": self.annealing, "rates": dict(self._rates)}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> PlayerOptimisers:
        by_player = {name: keras.optimizers.get(each) for name, each in config["by_player"].items()}
        return cls(by_player, config["annealing"], config["rates"])


def optimisers_for(players: list[str], settings: GameSettings, given: Any) -> PlayerOptimisers:
    """The method's own, or one `given` for all players, or a dict of them by player."""
    if given is None:
        rates = {
            p: settings.extractor_rate if p == EXTRACTOR else settings.learning_rate
            for p in players
        }
        own = {player: _default_optimiser(settings, rate) for player, rate in rates.items()}
        return PlayerOptimisers(own, settings.annealing, rates)
    if not isinstance(given, dict):
        description = describe(keras.optimizers.get(given))
        given = {
            player: description | {"config": description["config"] | {"name": player}}
            for player in players
        }
    if given.keys() != set(players):
        raise InputError(f"Give one optimiser for each of: {', '.join(players)}.")
    return PlayerOptimisers({player: keras.optimizers.get(given[player]) for player in players})


def _number(rate: Tensor) -> float:
    return float(ops.convert_to_numpy(rate))


def _slots_by_name(optimiser: Optimizer, weights: list[str]) -> stored.Named:
    """Such as `velocity.head.kernel`. Keras ends a slot's own name with its kind."""
    kinds: dict[str, list[keras.Variable]] = defaultdict(list)
    names = {}
    for slot in optimiser.variables:
        if slot.name in ("iteration", "learning_rate"):
            names[id(slot)] = slot.name
        else:
            kinds[slot.name.rpartition("_")[2]].append(slot)
    for kind, slots in kinds.items():
        owners = weights if len(slots) == len(weights) else range(len(slots))
        names |= {id(slot): f"{kind}.{owner}" for slot, owner in zip(slots, owners, strict=True)}
    return {names[id(slot)]: slot for slot in optimiser.variables}


def describe(optimiser: Optimizer) -> dict[str, Any]:
    """Serialise under the public class name: on torch, stock optimisers are private subclasses."""
    description = keras.optimizers.serialize(optimiser)
    if description["module"] and description["module"].startswith("keras."):
        return description | {"module": "keras.optimizers", "registered_name": None}
    return description
