"""Class names as evidence."""

import re
from collections.abc import Mapping, Sequence


def texts(classes: Sequence[str], describe: str | Mapping[str, str] | None = None) -> list[str]:
    """One text to embed for each class.

    `describe` is a template with `{}` for the name, or a map from some of the classes to texts.
    """

    def described(name: str) -> str:
        words = " ".join(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).split())
        if isinstance(describe, str):
            return describe.replace("{}", words)
        return (describe or {}).get(name, words)

    return [
        f"this is a photo of {described(name).strip().rstrip('.')}.".lower() for name in classes
    ]
