"""Storing variables by name, so that a file still opens after variables are added or removed.

A variable that a file lacks keeps its initial value.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import keras

from keras_cbp.layers import migration

Named = dict[str, keras.Variable]


def by_name(variables: Iterable[keras.Variable], prefix: str = "") -> Named:
    """A network's kernels are `kernel`, `kernel-1` and so on, whatever its layers are called."""
    named: Named = {}
    seen: Counter[str] = Counter()
    for variable in variables:
        # Keras numbers the unnamed ones by how many the process has made.
        name = re.sub(r"^variable_\d+$", "variable", variable.name)
        named[prefix + (f"{name}-{seen[name]}" if seen[name] else name)] = variable
        seen[name] += 1
    return named


def save(named: Named, store: Any) -> None:
    for name, variable in named.items():
        store[name] = variable


def load(named: Named, store: Any, but: keras.Variable | None = None) -> None:
    if migration.is_by_position(store):
        store = migration.by_name(list(named), store)
    for name in named.keys() & store.keys():
        if named[name] is not but:
            named[name].assign(store[name])


class StoredByName(keras.layers.Layer):
    """Keras stores a layer's own variables by position."""

    def own_variables(self) -> Named:
        by_position: Named = {}
        super().save_own_variables(by_position)
        return by_name(by_position.values())

    def save_own_variables(self, store: Any) -> None:
        save(self.own_variables(), store)

    def load_own_variables(self, store: Any) -> None:
        load(self.own_variables(), store)
