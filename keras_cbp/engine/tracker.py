"""Running means of whatever a method logs, without its having to declare the names."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.layers.stored import StoredByName

_CAPACITY = 32
_logs: ContextVar[dict[str, Tensor] | None] = ContextVar("logs", default=None)


class Tracker(StoredByName):
    def __init__(self) -> None:
        super().__init__(dtype="float32")
        self.sums = self.add_weight((_CAPACITY,), "zeros", trainable=False, name="sums")
        self.built = True

    @contextmanager
    def collecting(self) -> Iterator[dict[str, Tensor]]:
        logs: dict[str, Tensor] = {}
        token = _logs.set(logs)
        try:
            yield logs
        finally:
            _logs.reset(token)

    def note(self, name: str, value: Tensor) -> None:
        if (logs := _logs.get()) is not None:
            logs.setdefault(name, ops.stop_gradient(ops.cast(value, "float32")))

    def means(self, logs: dict[str, Tensor]) -> dict[str, Tensor]:
        """Add a step's values. The first slot counts the steps."""
        names = sorted(logs)
        values = ops.stack([ops.ones(()), *(logs[name] for name in names)])
        sums = self.sums + ops.pad(values, [(0, _CAPACITY - len(names) - 1)])
        self.sums.assign(sums)
        return dict(zip(names, ops.unstack(sums[1 : len(names) + 1] / sums[0]), strict=True))

    def reset(self) -> None:
        self.sums.assign(ops.zeros((_CAPACITY,)))
