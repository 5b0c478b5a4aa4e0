"""How a recipe names data: a path, or a name such as `tfds:mnist`, perhaps with a split."""

import os

from keras_cbp.errors import InputError


def is_named(spec: str) -> bool:
    return spec.startswith(("tfds:", "digits:"))


def split_off(spec: str) -> tuple[str, str | None]:
    """`mnist.npz:test` and `tfds:mnist:test` end in the name of a split."""
    head, _, split = spec.rpartition(":")
    if head.lower().endswith(".npz") or head.startswith("tfds:"):
        return head, split
    return spec, None


def absolute(spec: str) -> str:
    return spec if is_named(spec) else os.path.abspath(os.path.expanduser(spec))


def require(spec: str, role: str, hint: str = "") -> None:
    if not is_named(spec) and not os.path.exists(split_off(absolute(spec))[0]):
        raise InputError(f"The {role} '{spec}' does not exist. {hint}".strip())
