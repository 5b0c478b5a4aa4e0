"""Labels that a user types for target images: a class, a new class, or none of them."""

import difflib
import re

from keras_cbp.data.reading.classes import Classes, name_key

NONE = "none of these"
# Target labels that are no class, as numbers.
UNKNOWN, NONE_OF_THESE = -1, -2

_NONE_KEYS = (NONE, "none", "none-of-these")
_ALIKE = 0.75


def is_none(name: str | None, classes: Classes) -> bool:
    """A class that is itself called "none" comes first."""
    return name is not None and name_key(name) in _NONE_KEYS and classes.index(name) < 0


def index(name: str | None, classes: Classes) -> int:
    return NONE_OF_THESE if is_none(name, classes) else classes.index(name)


def mistyped(name: str, classes: Classes) -> str | None:
    """The class that `name` was probably meant to be. Names with other numbers are other names."""
    key = name_key(name)
    keys = {
        name_key(each): each
        for each in (*classes.names, NONE, "none")
        if re.findall(r"\d+", name_key(each)) == re.findall(r"\d+", key)
    }
    return next((keys[each] for each in difflib.get_close_matches(key, keys, 1, _ALIKE)), None)
