"""A name for each of a game's weights: the attribute that holds it, and then its own name."""

from collections.abc import Iterator
from typing import Any

import keras

from keras_cbp.layers.stored import Named, by_name


def named_weights(game: Any) -> Named:
    """Such as `step`, `backbone.kernel-2` and `projectors.0.kernel`, in the order of `weights`."""
    attributes = [name for name in dir(game) if name[0] != "_" and not hasattr(type(game), name)]
    found = [game.own_variables()]
    for attribute in sorted(attributes):
        found += _weights_in(getattr(game, attribute), f"{attribute}.")
    names = {id(weight): name for each in reversed(found) for name, weight in each.items()}
    private = by_name((weight for weight in game.weights if id(weight) not in names), "_.")
    names |= {id(weight): name for name, weight in private.items()}
    return {names[id(weight)]: weight for weight in game.weights}


def _weights_in(value: Any, prefix: str) -> Iterator[Named]:
    if isinstance(value, keras.Layer):
        yield by_name(value.weights, prefix)
    elif isinstance(value, list | tuple | dict):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _weights_in(each, f"{prefix}{key}.")
