"""Naming the variables in release 0.1's checkpoints and saved methods, which go by position."""

import itertools
import re
from typing import Any

# What the variables outside the backbone were called then. This never grows.
_NAMES = (
    "attributes batches beta bias closeness counts covariance gamma iteration kernel labels "
    "learning_rate mean means moving_mean moving_variance probe scale seed sketch spread_logit "
    "started step sums threshold total_steps values vectors votes"
)


def is_by_position(store: Any) -> bool:
    return bool({"0", "arr_0"} & set(store.keys()))


def by_name(names: list[str], store: Any) -> dict[str, Any]:
    """`names` are today's, in the order in which the variables are made."""
    prefix = "arr_" if "arr_0" in store else ""
    count = sum(key.removeprefix(prefix).isdecimal() for key in store.keys())  # noqa: SIM118
    order = names if len(names) == count else _order_then(names)
    if len(order) != count:
        raise ValueError(f"The file holds {count} variables where {len(order)} belong.")
    return {name: store[f"{prefix}{index}"] for index, name in enumerate(order) if name}


def _order_then(names: list[str]) -> list[str]:
    """Without the variables added since, and with an empty name for each one removed."""

    def parts(name: str) -> list[str]:
        return re.sub(r"-\d+$", "", name).split(".")

    kept = [n for n in names if "backbone" in parts(n) or parts(n)[-1] in _NAMES.split()]
    if not any("auxiliary" in parts(name) for name in kept):
        return kept
    # MDD made an unused head of one layer before its head of two.
    order: list[str] = []
    for is_head, group in itertools.groupby(kept, lambda name: "head" in parts(name)):
        run = list(group)
        order += [""] * (len(run) // 2 if is_head else 0) + run
    return order
