"""Names that stand where a class would, and are none: splits, containers and placeholders."""

import re
from collections.abc import Collection, Iterable

_SPLITS = {
    "train", "training", "trainval", "val", "valid", "validation", "validate", "test", "testing",
    "dev", "eval", "evaluation", "holdout", "pred", "predict", "prediction", "fold", "split",
}  # fmt: skip
_IMAGES = {"images", "img", "imgs", "jpegimages"}
_CONTAINERS = _IMAGES | {"image", "data", "dataset", "set", "files"}
_GLUED = re.compile(rf"({'|'.join(sorted(_SPLITS))})(?={'|'.join(sorted(_CONTAINERS))})")
_NO_LABEL = re.compile(
    r"(no|not|un|without|to)(label+(s|ed)?|class|classified|annotated|categori[sz]ed|sorted|"
    r"assigned|tagged|sort)(data|images|set)?"
)
_EMPTY_CELLS = {"n/a", "#n/a", "nan", "null", "<na>", "\\n"}
_BLANKS = {"-", "--", "–", "—", "?", "??", "???"}
_DOUBTFUL = {"unknown", "undefined", "unsure", "ignore", "ignored", "todo", "tbd", "new folder"}


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return re.findall(r"[^\W\d_]+", _GLUED.sub(r"\1 ", spaced))


def is_structure(name: str) -> bool:
    """Whether it says no more than `images`, `train` or `test_set2` do."""
    words = set(_words(name))
    return bool(words) and words <= _SPLITS | _CONTAINERS


def splits_among(names: Iterable[str]) -> set[str]:
    """Those that differ from another only by the split, as `seg_train` and `seg_test` do.

    It takes two, since `train`, `valid` and `test tube` alone are classes.
    """
    groups: dict[tuple[str, ...], set[str]] = {}
    for name in names:
        if _SPLITS.intersection(words := _words(name)):
            stem = tuple(word for word in words if word not in _SPLITS | _CONTAINERS)
            groups.setdefault(stem, set()).add(name)
    return {
        name
        for group in groups.values()
        if len({each.casefold().replace("_", " ") for each in group}) > 1
        for name in group
    }


def holds_images(name: str) -> bool:
    """As the `images` beside `masks` does."""
    return is_structure(name) and bool(_IMAGES.intersection(_words(name)))


def placeholders_among(names: Collection[str]) -> set[str]:
    """What annotation tools and spreadsheets put where a label is missing."""
    empty = {
        name
        for name in names
        if name.casefold() in _EMPTY_CELLS or _NO_LABEL.fullmatch("".join(_words(name)))
    }
    # Among signs, `-` is one of them; and -1 is a class beside 1 alone, or beside -2.
    if all(any(map(str.isalnum, name)) for name in set(names) - _BLANKS):
        empty |= _BLANKS
    if set(names) != {"-1", "1"} and "-2" not in names:
        empty.add("-1")
    return empty.intersection(names)


def is_doubtful(name: str) -> bool:
    """A class in some data sets, and a heap of unsorted images in others."""
    is_reserved = len(name) > 2 and name[0] == name[-1] == "_"  # as `_background_` is
    return is_reserved or name == "NA" or name.casefold() in _DOUBTFUL
