"""Noticing when a source's labels cannot be what the user meant."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath

import numpy as np

from keras_cbp import progress
from keras_cbp.data.reading import vocabulary
from keras_cbp.data.reading.classes import Classes, name_key, spellings
from keras_cbp.data.reading.folders import Labelled
from keras_cbp.errors import InputError

_FEW = 5  # Up to this many classes of a single image are plausible.
_ALL_SHOWN, _FIRST_SHOWN = 70, 30


def doubt(labels: Labelled, is_folder: bool) -> str | None:
    """Why these labels look like something other than classes."""
    names = Counter(name for name in labels.values() if name)
    counts = {group[0]: sum(names[name] for name in group) for group in spellings(names)}
    if splits := vocabulary.splits_among(names):
        return f"{_quoted(splits)} look like splits of a data set, not like classes"
    single = [name for name, count in counts.items() if count == 1]
    if len(single) > _FEW and 2 * len(single) > names.total():
        return f"{len(single)} of its {names.total()} images are each a class: {_quoted(single)}"
    for name in sorted(filter(vocabulary.is_doubtful, names)):
        return f"'{name}' may be a class (call it 'other') or none (call it 'unlabelled')"
    for name in sorted(filter(vocabulary.holds_images, names)):
        return f"'{name}' is a place for images, not a class"
    if is_folder:
        return None
    keys = set(map(name_key, names))
    for name in names:
        parts = [name_key(part.strip(" []'\"")) for part in re.split("[,;|]", name)]
        if len(parts) > 1 and keys.issuperset(parts) and not re.fullmatch(r"\d+,\d{3}", name):
            return f"'{name}' names several classes, and an image has one"
    for group in spellings(names.keys() - kept_apart(labels)):
        if len(group) > 1 and len(name_key(group[0])) == 1 and group[0].isalpha():
            return f"{_quoted(group)} may be one class or two"
    return None


def kept_apart(labels: Labelled) -> set[str]:
    """Names that are spelt alike, but have folders side by side, as `A` and `a` may."""
    groups = spellings(name for name in labels.values() if name)
    alike = {name for group in groups if len(group) > 1 for name in group}
    siblings: dict[tuple[str, ...], set[str]] = {}
    for path, name in labels.items():
        if name in alike and name in (parts := PurePath(path).parts[-2::-1]):
            siblings.setdefault((name_key(name), *parts[parts.index(name) + 1 :]), set()).add(name)
    return {name for names in siblings.values() if len(names) > 1 for name in names}


def is_placeholder(labels: Labelled) -> bool:
    """One label on every line, which the images' own folders do not bear out."""
    names = set(labels.values())
    if len(labels) < 2 or len(names) > 1 or not (name := names.pop()):
        return False
    return any(name_key(PurePath(path).parent.name) != name_key(name) for path in labels)


def announce_classes(classes: Classes, labels: np.ndarray) -> None:
    counts = np.bincount(labels, minlength=len(classes))
    shown = len(classes) if len(classes) <= _ALL_SHOWN else _FIRST_SHOWN
    text = ", ".join(f"{classes.names[index]} ({counts[index]})" for index in range(shown))
    if len(rest := counts[shown:]):
        text += f", and {len(rest)} more with {rest.min()} to {rest.max()} images each"
    progress.say(f"Classes: {text}.")


def check_copies(
    names: Sequence[str], digests: Sequence[str], labels: np.ndarray, classes: Classes, strict: bool
) -> None:
    """Name identical images under two classes. If `strict`, refuse a class that is mostly such."""
    first: dict[str, int] = {}
    clashes = [
        (earlier, row)
        for row, digest in enumerate(digests)
        if labels[earlier := first.setdefault(digest, row)] != labels[row]
    ]
    if not clashes:
        return
    disputed = {digests[row] for row, _ in clashes}
    shares = np.bincount(labels, [each in disputed for each in digests]) / np.bincount(labels)
    example = " and ".join(f"{names[row]} ({classes.names[labels[row]]})" for row in clashes[0])
    if strict and shares.max() > 0.5:
        copied = [name for name, share in zip(classes.names, shares, strict=True) if share > 0.5]
        raise InputError(
            f"Most images of {_quoted(copied)} are in another class too, such as {example}. "
            "An image has one class: remove the copies."
        )
    progress.say(f"Identical images under two classes: {len(disputed)}, such as {example}.")


def _quoted(names: Iterable[str]) -> str:
    first, *rest = sorted(names)
    return ", ".join(f"'{name}'" for name in (first, *rest[:2])) + ", ..." * (len(rest) > 2)
