"""The Keras model that every method builds on."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

import keras
import numpy as np
from keras import ops

from keras_cbp import garbage
from keras_cbp.backends import Tensor, adapter
from keras_cbp.data.batching.pairing import Pair
from keras_cbp.engine import devices, documentation
from keras_cbp.engine.averaging import measure_statistics
from keras_cbp.engine.feeding import StartAndStop, TrainingBatches, refuse_ignored_arguments
from keras_cbp.engine.naming import named_weights
from keras_cbp.engine.optimisers import PlayerOptimisers, optimisers_for
from keras_cbp.engine.step import Phase, Step, Tensors
from keras_cbp.engine.tracker import Tracker
from keras_cbp.engine.tuned import Tuned
from keras_cbp.errors import InputError
from keras_cbp.layers import migration
from keras_cbp.layers.stored import Named, StoredByName
from keras_cbp.settings.game import GameSettings

_DRAWS_PER_STEP = 64
_SETTLING_BATCHES = 50


class Game(StoredByName, keras.Model):
    """Groups of variables, the players, take turns lowering their own losses.

    A subclass gives `Settings`, `players` and `phases`. It may also give `extract`: the costly
    computation that phases share, which is repeated only after the player "extractor" has moved.
    """

    Settings: ClassVar[type[GameSettings]] = GameSettings
    # Whether all phases see the weights that the step began with.
    simultaneous = False
    __signature__ = documentation.Signature()
    _opening_release_0_1 = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = documentation.with_arguments(cls)

    def __init__(self, *, name: str | None = None, **settings: Any) -> None:
        super().__init__(name=name, dtype="float32")
        parsed = self.Settings.parse(settings, "method")
        self.tuned = Tuned(parsed)
        self.tracker = Tracker()
        self.step = self.add_weight((), "zeros", "int", trainable=False, name="step")
        self.total_steps = self.add_weight((), "ones", "int", trainable=False, name="total_steps")
        self.seed = self.add_weight((), "zeros", "int", trainable=False, name="seed")
        self.seed.assign(int(np.random.default_rng(parsed.seed).integers(2**29)))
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

    def class_weights(self, given: Mapping[Any, float]) -> np.ndarray:
        """From `fit`'s `class_weight`, each class's weight."""
        raise InputError(f"{type(self).__name__} cannot weigh classes: leave out class_weight.")

    @property
    def settings(self) -> Any:
        return self.tuned.settings

    @settings.setter
    def settings(self, settings: GameSettings) -> None:
        self.tuned.follow(settings)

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

    def named_variables(self) -> Named:
        """The whole state of a compiled game. Its seed generators follow from the step."""
        slots = self.optimizer.named_variables()
        return named_weights(self) | {f"optimizer.{name}": each for name, each in slots.items()}

    def same_program(self, other: Game) -> bool:
        """Whether this game's compiled step is `other`'s too, given like backbones and batches."""

        def outline(game: Game) -> Any:
            shapes = [variable.shape for variable in game.named_variables().values()]
            return type(game), game.steps_per_execution, shapes

        return outline(self) == outline(other) and self.tuned.could_follow(other.tuned)

    def become(self, other: Game) -> None:
        """Take the settings and state of a game of the same program, and so skip compiling."""
        self.settings = other.settings
        values = other.named_variables()
        for name, variable in self.named_variables().items():
            variable.assign(values[name].numpy())

    def compile(self, optimizer: Any = None, *, jit_compile: Any = "auto", **kwargs: Any) -> None:
        """Use the method's own optimisers, or one given for all players, or a dict by player."""
        if not isinstance(optimizer, PlayerOptimisers):
            optimizer = optimisers_for(list(self.players()), self.settings, optimizer)
        if jit_compile == "auto":
            jit_compile = not kwargs.get("run_eagerly") and adapter().trains_with_jit()
        super().compile(optimizer=optimizer, jit_compile=jit_compile, **kwargs)
        names = {id(weight): name for name, weight in named_weights(self).items()}
        optimizer.build_players(
            {
                player: {names[id(weight)]: weight for weight in weights}
                for player, weights in self.variables_by_player().items()
            }
        )

    def get_compile_config(self) -> dict[str, Any]:
        config = super().get_compile_config()
        if config:
            # Compilation is chosen anew where the file is loaded.
            del config["jit_compile"]
        return config

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile(**keras.saving.deserialize_keras_object(config))

    @garbage.rarely_collected()
    def fit(
        self,
        x: Pair,
        y: None = None,
        *,
        epochs: int = 1,
        steps_per_epoch: int = 100,
        initial_epoch: int = 0,
        total_steps: int | None = None,
        callbacks: list[keras.callbacks.Callback] | None = None,
        class_weight: Mapping[Any, float] | None = None,
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Train on `keras_cbp.pair(...)`, going on from the model's step.

        Ramps and schedules run to the end of this call, or to `total_steps` if that is given. A
        `LearningRateScheduler` replaces the annealing. `class_weight` maps class numbers or names
        to the weight of their cross-entropy. Other arguments are Keras's.
        """
        refuse_ignored_arguments(x, {"y": y, **kwargs})
        self._assert_compile_called("fit")
        devices.note_idle_gpu()
        self.open(x)
        batches = TrainingBatches(x, self.class_weights(class_weight) if class_weight else None)
        callbacks = [*(callbacks or []), StartAndStop(batches)]
        scheduled = any(isinstance(c, keras.callbacks.LearningRateScheduler) for c in callbacks)
        if scheduled and self.optimizer.annealing:
            self.optimizer.stop_annealing()
            self.train_function = None
        planned = int(self.step.numpy()) + (epochs - initial_epoch) * steps_per_epoch
        self.total_steps.assign(total_steps or planned)
        history = super().fit(
            adapter().feed(batches),
            epochs=epochs,
            steps_per_epoch=steps_per_epoch,
            initial_epoch=initial_epoch,
            callbacks=callbacks,
            **self.with_validation(kwargs) | {"shuffle": False},
        )
        if self.step.numpy() >= self.total_steps.numpy() and self.optimizer.averages:
            self._take_averages(x)
        return history

    def with_validation(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """`fit`'s further arguments, with `validation_data` in a form that Keras reads."""
        return arguments

    def _take_averages(self, pair: Pair) -> None:
        """The running statistics belong to the last weights, so they are measured again."""
        self.optimizer.take_averages(self.variables_by_player())
        self._reseed()
        batches = itertools.islice(pair.batches(), _SETTLING_BATCHES)
        measure_statistics(self, map(self.typical_inputs, batches))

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

    def save_own_variables(self, store: Any) -> None:
        self._opening_release_0_1 = False
        super().save_own_variables(store)

    def load_own_variables(self, store: Any) -> None:
        self._opening_release_0_1 = migration.is_by_position(store)
        super().load_own_variables(store)

    def __dir__(self) -> list[str]:
        # Keras stores each layer under the first attribute that holds it; in `layers`, by position.
        return [name for name in super().__dir__() if name != "layers" or self._opening_release_0_1]


@contextmanager
def in_float32() -> Iterator[None]:
    """Build heads in this block: losses need float32, whatever the global policy."""
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(policy)
