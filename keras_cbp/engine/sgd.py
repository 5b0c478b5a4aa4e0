"""The SGD that the papers used."""

from typing import Any

import keras
from keras import ops

from keras_cbp.backends import Tensor


@keras.saving.register_keras_serializable("keras_cbp")
class CoupledSGD(keras.optimizers.Optimizer):
    """PyTorch's rule: decay joins the gradient, and the rate stays out of the momentum.

    Keras's SGD does neither, so the same settings decay ten times less and anneal differently.
    """

    def __init__(
        self, learning_rate: Any = 0.01, momentum: float = 0.9, penalty: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.momentum, self.penalty = momentum, penalty

    def build(self, variables: list[keras.Variable]) -> None:
        if not self.built:
            super().build(variables)
            self.velocities = self.add_optimizer_variables(variables, "velocity")

    def apply(self, grads: list[Tensor], trainable_variables: list[keras.Variable]) -> None:
        """Takes all the variables that it was built with, in their order."""
        self.build(trainable_variables)
        steps = []
        for velocity, gradient, weight in zip(
            self.velocities, grads, trainable_variables, strict=True
        ):
            steps.append(self.momentum * velocity.value + gradient + self.penalty * weight.value)
            self.assign(velocity, steps[-1])
        super().apply(steps, trainable_variables)

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        self.assign_sub(variable, gradient * ops.cast(learning_rate, variable.dtype))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"momentum": self.momentum, "penalty": self.penalty}
