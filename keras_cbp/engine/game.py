"""The Keras model that every method builds on."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import keras
import numpy as np
from keras import ops

from keras_cbp.backends import Tensor, adapter
from keras_cbp.data.batching.pairing import Pair
from keras_cbp.engine.feeding import Feed, Pace
from keras_cbp.engine.optimisers import PlayerOptimisers, default_optimiser, describe
from keras_cbp.engine.step import EXTRACTOR, Phase, Step, Tensors
from keras_cbp.engine.tracker import Tracker
from keras_cbp.errors import InputError
from keras_cbp.settings.game import GameSettings

_DRAWS_PER_STEP = 64
_SETTLING_BATCHES = 50


class Tuned(keras.layers.Layer):
    """Settings held in variables, so that runs that differ only in them share one program."""

    def __init__(self, values: dict[str, float]) -> None:
        super().__init__(dtype="float32")
        self.names = tuple(sorted(values))
        self.values = self.add_weight((len(values),), "zeros", trainable=False, name="values")
        self.values.assign(np.array([values[name] for name in self.names], "float32"))
        self.built = True

    def __getitem__(self, name: str) -> Tensor:
        return self.values.value[self.names.index(name)]

    def load_own_variables(self, store: Any) -> None:
        """The config has set them. A file from an earlier release may hold fewer."""


class Game(keras.Model):
    """Groups of variables, the players, take turns lowering their own losses.

    A subclass gives `Settings`, `players` and `phases`. It may also give `extract`: the costly
    computation that phases share, which is repeated only after the player "extractor" has moved.
    """

    Settings: ClassVar[type[GameSettings]] = GameSettings
    # Whether all phases see the weights that the step began with.
    simultaneous = False

    def __init__(self, name: str | None = None, **settings: Any) -> None:
        super().__init__(name=name, dtype="float32")
        self.settings: Any = self.Settings.parse(settings, "method")
        self.tuned = Tuned(self.settings.tunable())
        self.tracker = Tracker()
        self.step = self.add_weight((), "zeros", "int", trainable=False, name="step")
        self.total_steps = self.add_weight((), "ones", "int", trainable=False, name="total_steps")
        self.seed = self.add_weight((), "zeros", "int", trainable=False, name="seed")
        self.seed.assign(int(np.random.default_rng(self.settings.seed).integers(2**29)))
        self.built = True

    def players(self) -> dict[str, list[keras.Layer]]:
        raise NotImplementedError

    def phases(self) -> list[Phase]:
        raise NotImplementedError

    def open(self, pair: Pair) -> None:
        """Make `pair` ready for this model, or refuse it."""
        raise NotImplementedError

    def prepare(self, batch: Tensors) -> Tensors:
        """What is done to a batch once a step, before anything else."""
        return batch

    def extract(self, batch: Tensors, reads: tuple[str, ...] | None) -> Tensors:
        return {}

    def typical_inputs(self, batch: Tensors) -> Tensor:
        """From a batch, what the model will be asked to predict on."""
        return batch["source"]

    @property
    def progress(self) -> Tensor:
        """From 0 at the first step towards 1 at the last."""
        return ops.cast(self.step, "float32") / ops.cast(self.total_steps, "float32")

    def ramp(self, steepness: float) -> Tensor:
        """2 / (1 + exp(-steepness * progress)) - 1, or 1 throughout for steepness 0."""
        return ops.tanh(steepness * self.progress / 2) if steepness else 1.0

    def log(self, name: str, value: Tensor) -> Tensor:
        """Show a scalar in the logs, and return it."""
        self.tracker.note(name, value)
        return value

    def input_gradient(self, loss: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
        """The gradient of a scalar at `inputs`, for use within a phase. It changes no state."""
        current = [(variable, variable.value) for variable in self.variables]

        def pure(values: list[Tensor]) -> tuple[list[Tensor], None]:
            with keras.StatelessScope(current):
                return [loss(values[0])], None

        (value,), pullback, _ = adapter().vjp(pure, [ops.stop_gradient(inputs)])
        return ops.stop_gradient(pullback([ops.ones_like(value)])[0])

    def variables_by_player(self) -> dict[str, list[keras.Variable]]:
        return {
            player: [weight for layer in layers for weight in layer.trainable_weights]
            for player, layers in self.players().items()
        }

    def seed_states(self) -> list[keras.Variable]:
        weights = {id(weight) for weight in self.weights}
        return [variable for variable in self.variables if id(variable) not in weights]

    def compile(self, optimizer: Any = None, *, jit_compile: Any = "auto", **kwargs: Any) -> None:
        """Use the method's own optimisers, or one given for all players, or a dict by player."""
        if not isinstance(optimizer, PlayerOptimisers):
            optimizer = self._optimisers(optimizer)
        if jit_compile == "auto":
            jit_compile = not kwargs.get("run_eagerly") and adapter().trains_with_jit()
        super().compile(optimizer=optimizer, jit_compile=jit_compile, **kwargs)
        optimizer.build_players(self.variables_by_player())

    def _optimisers(self, given: Any) -> PlayerOptimisers:
        players, settings = list(self.players()), self.settings
        if given is None:
            rates = {
                p: settings.extractor_rate if p == EXTRACTOR else settings.learning_rate
                for p in players
            }
            own = {player: default_optimiser(settings, rate) for player, rate in rates.items()}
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

    def get_compile_config(self) -> dict[str, Any]:
        config = super().get_compile_config()
        if config:
            # Compilation is chosen anew where the file is loaded.
            del config["jit_compile"]
        return config

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile(**keras.saving.deserialize_keras_object(config))

    def fit(
        self,
        x: Pair,
        *,
        epochs: int = 1,
        steps_per_epoch: int = 100,
        initial_epoch: int = 0,
        total_steps: int | None = None,
        callbacks: list[keras.callbacks.Callback] | None = None,
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Train on `keras_cbp.pair(...)`, going on from the model's step.

        Ramps and schedules run to the end of this call, or to `total_steps` if that is given.
        """
        if not isinstance(x, Pair):
            raise InputError("fit takes keras_cbp.pair(source, target).")
        self.open(x)
        planned = int(self.step.numpy()) + (epochs - initial_epoch) * steps_per_epoch
        self.total_steps.assign(total_steps or planned)
        feed = Feed(x)
        history = super().fit(
            adapter().feed(feed),
            epochs=epochs,
            steps_per_epoch=steps_per_epoch,
            initial_epoch=initial_epoch,
            callbacks=[*(callbacks or []), Pace(feed)],
            **({"shuffle": False} | kwargs),
        )
        if self.step.numpy() >= self.total_steps.numpy() and self.optimizer.averages:
            self._take_averages(x)
        return history

    def _take_averages(self, pair: Pair) -> None:
        """The running statistics belong to the last weights, so they are measured again."""
        self.optimizer.take_averages(self.variables_by_player())
        self._reseed()
        for batch in itertools.islice(pair.batches(), _SETTLING_BATCHES):
            self(self.typical_inputs(batch), training=True)

    def train_step(self, *args: Any) -> Any:
        return adapter().train_step(self, self._play, *args)

    def _play(self, batch: Tensors) -> Tensors:
        self._reseed()
        rates = self.optimizer.begin_step(self.progress)
        logs = Step(self, self.prepare(dict(batch))).play(self.phases())
        self.step.assign_add(1)
        return self.tracker.means(logs) | rates

    def _reseed(self) -> None:
        """Derive all randomness from seed and step. Keras does not save its generators' state."""
        states = self.seed_states()
        offsets = np.random.default_rng(0).integers(2**29, size=len(states))
        for state, offset in zip(states, offsets.tolist(), strict=True):
            value = ops.stack([self.seed + offset, self.step * _DRAWS_PER_STEP])
            state.assign(ops.cast(value, state.dtype))

    def reset_metrics(self) -> None:
        super().reset_metrics()
        self.tracker.reset()

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, **self.settings.model_dump()}


@contextmanager
def in_float32() -> Iterator[None]:
    """Build heads in this block: losses need float32, whatever the global policy."""
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(policy)
