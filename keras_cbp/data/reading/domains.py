"""From what the user names (folders, label files, arrays) to images with matched labels."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from keras_cbp import progress
from keras_cbp.data import cache
from keras_cbp.data.reading import arrays, folders, label_files, misreadings, vocabulary
from keras_cbp.data.reading.arrays import Arrays
from keras_cbp.data.reading.class_folders import ClassFolders
from keras_cbp.data.reading.classes import Classes, spellings
from keras_cbp.data.reading.images import ArrayImages, FileImages, Rows, Selection
from keras_cbp.errors import InputError, suggest
from keras_cbp.settings import places
from keras_cbp.settings.augmentation import Frame

_LISTS = (".txt", ".csv", ".tsv", ".list", ".lst")
_SHOWN = 5
_TYPED = ("labels", "labelled set")  # The roles of tables that users fill in.


@dataclass
class Listing:
    """What a place holds, before any image is decoded."""

    spec: str
    labels: folders.Labelled
    arrays: Arrays | None = None
    is_folder: bool = False
    doubt: str | None = None  # Why its labels might be read otherwise.


@dataclass
class Domain:
    """Images in an order that only their pixels decide, so that folders and names cannot matter."""

    images: Rows
    names: list[str]
    digests: list[str]
    labels: np.ndarray  # -1 where unknown
    skipped: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def fingerprint(self) -> str:
        return cache.digest("".join(self.digests))

    @property
    def has_labels(self) -> bool:
        return bool((self.labels >= 0).any())


def list_images(spec: str, role: str, known: Classes | None = None) -> Listing:
    places.require(spec, role)
    spec = places.absolute(spec)
    path = Path(spec)
    if arrays.is_arrays(spec):
        content = _read_arrays(spec, _modified(spec))
        names = (f"{spec}[{index}]" for index in range(len(content.labels)))
        listing = Listing(spec, dict(zip(names, content.labels, strict=True)), content)
    elif path.is_dir():
        found = ClassFolders(path, known)
        labels = _without_placeholders(found.labels, known)
        listing = Listing(spec, labels, is_folder=True, doubt=found.doubt)
    elif folders.is_image_name(spec):
        listing = Listing(spec, {spec: None})
    elif path.suffix.lower() in _LISTS:
        labels = _without_placeholders(label_files.read_labels(path), known)
        is_typed = role in _TYPED and path.suffix.lower() == ".csv"
        listing = Listing(spec, _numbers_or_folders(labels, known, is_typed))
    else:
        raise InputError(
            f"The {role} '{spec}' is not a folder, an image, a .txt list, a .csv or an .npz file. "
            "Unpack an archive, and save a workbook as CSV."
        )
    if not listing.labels:
        raise InputError(f"The {role} '{spec}' holds no images.")
    return listing


def _numbers_or_folders(
    labels: folders.Labelled, known: Classes | None, is_typed: bool
) -> folders.Labelled:
    """Where each label number has a folder of its own, whichever of the two names the classes."""
    named = label_files.names_from_paths(labels)
    if not known:
        return named
    are_classes = [known.index(name) >= 0 for name in set(labels.values()) if name]
    folders_are_classes = any(known.index(name) >= 0 for name in set(named.values()))
    if is_typed:
        # What a user answered must not be corrected by the folder that the image lies in.
        return named if folders_are_classes and not any(are_classes) else labels
    return labels if all(are_classes) and not folders_are_classes else named


def _without_placeholders(labels: folders.Labelled, known: Classes | None) -> folders.Labelled:
    """`no_label`, `n/a` and the like are no labels, unless they are known classes."""
    empty = vocabulary.placeholders_among({name for name in labels.values() if name})
    empty = {name for name in empty if not known or known.index(name) < 0}
    return {path: None if name in empty else name for path, name in labels.items()}


def list_source(
    specs: Sequence[str], choice: dict[str, str] | None = None
) -> tuple[list[Listing], Classes]:
    """The labelled images, and the classes that they or the recipe define."""
    chosen = Classes.chosen(choice) if choice else None
    listings = [list_images(spec, "source", chosen) for spec in specs]
    return listings, source_classes(listings, chosen)


def source_classes(listings: Sequence[Listing], chosen: Classes | None = None) -> Classes:
    for listing in listings:
        _require_labels(listing, trusted=chosen is not None)
    apart = {name for listing in listings for name in _kept_apart(listing)}
    names = {name for listing in listings for name in listing.labels.values() if name}
    found = Classes.found(names, apart)
    classes = chosen or found
    for group in spellings(sorted(apart)):
        unnamed = [name for name in group if name not in (*classes.names, *classes.aliases)]
        if unnamed and classes.index(unnamed[0]) >= 0:
            raise InputError(
                f"The source has both '{group[0]}' and '{group[1]}'. Name both in 'classes'."
            )
    present = {classes.index(name) for name in names}
    for index, name in enumerate(classes.names):
        if index not in present:
            raise InputError(f"The source has no class '{name}'. {suggest(name, found.names)}")
    if len(classes) < 2:
        raise InputError(
            f"The source has a single class, '{classes.names[0]}'. It needs two or more, "
            "each in its own folder."
        )
    return classes


def _require_labels(listing: Listing, trusted: bool) -> None:
    """A recipe that names its classes has settled any doubt about them."""
    if not any(listing.labels.values()):
        tables = sorted(Path(listing.spec).glob("*.csv")) if listing.is_folder else []
        raise InputError(
            f"The source '{listing.spec}' has no labels. Put its images in one folder per "
            "class, or give a .csv file with the columns path and label."
            + (f" If {tables[0]} is one, give that." if tables else "")
        )
    if trusted or listing.arrays:
        return
    if doubt := listing.doubt or misreadings.doubt(listing.labels, listing.is_folder):
        raise InputError(
            f"The labels of the source '{listing.spec}' are in doubt: {doubt}. Mend that, or name "
            "the classes: --set classes=[cat,dog], or classes=['cat', 'dog'] in Python."
        )


def _kept_apart(listing: Listing) -> set[str]:
    if not listing.arrays:
        return misreadings.kept_apart(listing.labels)
    groups = spellings(name for name in listing.labels.values() if name)
    return {name for group in groups if len(group) > 1 for name in group}


def load_source(listings: Sequence[Listing], classes: Classes, frame: Frame) -> Domain:
    unlabelled = {path for each in listings for path, name in each.labels.items() if name is None}
    outside = {
        path for each in listings for path, name in each.labels.items() if classes.index(name) < 0
    }
    domain = load(
        listings, classes, frame, outside, dict.fromkeys(sorted(unlabelled), "has no class")
    )
    for index in sorted(set(range(len(classes))) - set(domain.labels.tolist())):
        raise InputError(f"The source has no readable image of '{classes.names[index]}'.")
    misreadings.announce_classes(classes, domain.labels)
    are_files = not any(each.arrays for each in listings)
    misreadings.check_copies(domain.names, domain.digests, domain.labels, classes, are_files)
    return domain


def load_target(listings: Sequence[Listing], classes: Classes, frame: Frame) -> Domain:
    """When a recipe chooses classes, images labelled as others are left out, as in the source."""
    left_out: set[str] = set()
    listings = [_scorable(listing) for listing in listings]
    for listing in listings:
        names = {name for name in listing.labels.values() if name}
        strangers = {name for name in names if classes.index(name) < 0}
        shown, some_match = ", ".join(sorted(strangers)[:_SHOWN]), strangers != names
        if strangers and some_match and classes.aliases:
            others = {path for path, name in listing.labels.items() if name in strangers}
            left_out |= others
            progress.say(f"Left out {len(others)} images of classes not chosen: {shown}.")
        elif strangers and (some_match or not listing.is_folder):
            progress.say(f"These name no source class, so they count as unlabelled: {shown}.")
    return load(listings, classes, frame, left_out)


def _scorable(listing: Listing) -> Listing:
    if listing.is_folder or not misreadings.is_placeholder(listing.labels):
        return listing
    label = next(iter(listing.labels.values()))
    progress.say(f"Every image in {listing.spec} has the label '{label}', so none is scored.")
    return replace(listing, labels=dict.fromkeys(listing.labels))


def load(
    listings: Sequence[Listing],
    classes: Classes | None,
    frame: Frame,
    left_out: set[str] | None = None,
    skipped: dict[str, str] | None = None,
    as_listed: bool = False,
) -> Domain:
    """Decode the listed images. Labels that name no class become unknown."""
    left_out, skipped = left_out or set(), dict(skipped or {})
    parts: list[Rows] = []
    names: list[str] = []
    digests: list[str] = []
    labels: list[str | None] = []
    for listing in listings:
        part: Rows
        if listing.arrays:
            part, part_digests = _resized(listing.spec, _modified(listing.spec), frame)
            part_names = list(listing.labels)
        else:
            wanted = [path for path in listing.labels if path not in left_out]
            part = files = FileImages(wanted, frame)
            part_names, part_digests = files.paths, files.digests
            skipped |= dict(sorted(files.skipped.items()))
        parts.append(part)
        names += part_names
        digests += part_digests
        labels += [listing.labels[name] for name in part_names]
    rows = np.arange(len(names)) if as_listed else np.argsort(digests, kind="stable")
    order = [row for row in rows if names[row] not in left_out]
    announce_skipped(skipped)
    if not order:
        raise InputError(f"'{listings[0].spec}' holds no readable image.")
    index = {name: classes.index(name) if classes else -1 for name in set(labels)}
    return Domain(
        Selection(parts, np.array(order)),
        [names[row] for row in order],
        [digests[row] for row in order],
        np.array([index[labels[row]] for row in order], "int32"),
        skipped,
    )


def announce_skipped(skipped: dict[str, str], most: int | None = _SHOWN) -> None:
    if skipped:
        progress.say(f"Skipped {len(skipped)} image{'s' * (len(skipped) > 1)}:")
        for path, reason in list(skipped.items())[:most]:
            progress.say(f"  {path}: {reason}")
        if most and len(skipped) > most:
            progress.say(f"  and {len(skipped) - most} more")


def _modified(spec: str) -> int:
    return 0 if places.is_named(spec) else os.stat(places.split_off(spec)[0]).st_ctime_ns


# A sweep asks for the same arrays again and again; `modified` is there to key the caches.
@lru_cache(maxsize=6)
def _read_arrays(spec: str, modified: int) -> arrays.Arrays:
    return arrays.read_arrays(spec)


@lru_cache(maxsize=6)
def _resized(spec: str, modified: int, frame: Frame) -> tuple[ArrayImages, list[str]]:
    images = _read_arrays(spec, modified).images
    digests = [cache.digest(f"{frame}{image.shape}".encode() + image.tobytes()) for image in images]
    return ArrayImages(images, frame), digests
