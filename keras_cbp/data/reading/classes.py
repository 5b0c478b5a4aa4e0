"""Matching class names between domains."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping


def name_key(name: str) -> str:
    """What two spellings of one name share: case, spacing and zero padding are ignored."""
    key = " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
    # Spreadsheets turn "007" into "7", and "7" into "7.0". Three zeros may be a thousand.
    number = re.fullmatch(r"0*([0-9]+)(?:[.,](?:00?|0{4,}))?", key)
    return number[1] if number else key


class Classes:
    """The classes in output order, with the other names that they go by.

    Where two are spelt alike, as `A` and `a` are, each answers to its exact name only.
    """

    def __init__(self, names: Iterable[str], aliases: Mapping[str, str] | None = None) -> None:
        self.names = list(dict.fromkeys(names))
        self.aliases = dict(aliases or {})
        self._exact = {name: index for index, name in enumerate(self.names)}
        self._loose = _by_key(self._exact)
        renamed = {old: self.index(new) for old, new in self.aliases.items()}
        self._loose |= _by_key(renamed)
        old_keys = set(map(name_key, renamed))
        self._exact = {
            n: i for n, i in self._exact.items() if name_key(n) not in old_keys
        } | renamed

    @classmethod
    def found(cls, names: Iterable[str | None], apart: Collection[str] = ()) -> Classes:
        """In alphabetical order, with numbers by value. Spellings merge, but for those `apart`."""
        distinct = sorted({name for name in names if name is not None})
        return cls(_merged(sorted(distinct, key=lambda name: _natural(name_key(name))), apart))

    @classmethod
    def chosen(cls, renaming: Mapping[str, str]) -> Classes:
        """From each name in the data to the name to use."""
        kept = {new for old, new in renaming.items() if old == new}
        return cls(_merged(renaming.values(), kept), renaming)

    def extended(self, names: Iterable[str | None]) -> Classes:
        """These classes, and after them those of `names` that are new."""
        new = Classes.found(name for name in set(names) if self.index(name) < 0)
        return Classes([*self.names, *new.names], self.aliases)

    def index(self, name: str | None) -> int:
        """-1 for a name that is no class."""
        if name is None:
            return -1
        return self._exact[name] if name in self._exact else self._loose.get(name_key(name), -1)

    def __len__(self) -> int:
        return len(self.names)


def spellings(names: Iterable[str]) -> list[list[str]]:
    """The distinct names, in groups that are spelt alike."""
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        groups.setdefault(name_key(name), []).append(name)
    return list(groups.values())


def _merged(names: Iterable[str], apart: Collection[str]) -> list[str]:
    groups = spellings(names)
    return [name for group in groups for name in [n for n in group if n in apart] or group[:1]]


def _by_key(indices: Mapping[str, int]) -> dict[str, int]:
    return {
        name_key(group[0]): indices[group[0]] if len({indices[n] for n in group}) == 1 else -1
        for group in spellings(indices)
    }


def _natural(key: str) -> tuple[int, str]:
    return (len(key), key) if key.isdecimal() else (1000, key)
