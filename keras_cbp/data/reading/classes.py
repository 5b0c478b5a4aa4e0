"""Matching class names between domains."""

import re
import unicodedata
from collections.abc import Iterable, Mapping


def name_key(name: str) -> str:
    """What two spellings of one name share: case, spacing and zero padding are ignored."""
    key = " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
    # Spreadsheets turn "007" into "7", and "7" into "7.0".
    number = re.fullmatch(r"0*([0-9]+)(?:[.,]0+)?", key)
    return number[1] if number else key


class Classes:
    """The classes in output order, with the other names that they go by."""

    def __init__(self, names: Iterable[str], aliases: Mapping[str, str] | None = None) -> None:
        spellings: dict[str, str] = {}
        for name in names:
            spellings.setdefault(name_key(name), name)
        self.names = list(spellings.values())
        self.aliases = dict(aliases or {})
        own = {name_key(name): index for index, name in enumerate(self.names)}
        self._index = own | {name_key(old): own[name_key(new)] for old, new in self.aliases.items()}

    @classmethod
    def found(cls, names: Iterable[str | None]) -> "Classes":
        """In alphabetical order, with numbers by value."""
        distinct = sorted({name for name in names if name is not None})
        return cls(sorted(distinct, key=lambda name: _natural(name_key(name))))

    @classmethod
    def chosen(cls, renaming: Mapping[str, str]) -> "Classes":
        """From each name in the data to the name to use."""
        return cls(renaming.values(), renaming)

    def index(self, name: str | None) -> int:
        """-1 for a name that is no class."""
        return -1 if name is None else self._index.get(name_key(name), -1)

    def __len__(self) -> int:
        return len(self.names)


def _natural(key: str) -> tuple[int, str]:
    return (len(key), key) if key.isdecimal() else (1000, key)
