"""The target labels that a run learns from."""

from collections import Counter
from pathlib import Path

import numpy as np

from keras_cbp import progress
from keras_cbp.data import answers
from keras_cbp.data.reading import domains
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.domains import Domain, Listing
from keras_cbp.data.reading.images import Selection
from keras_cbp.deploy import evidence
from keras_cbp.errors import InputError, suggest
from keras_cbp.settings.adaptation import AdaptationRecipe
from keras_cbp.settings.augmentation import Frame


def survey(
    recipe: AdaptationRecipe, known: Classes, earlier: Path | None
) -> tuple[list[Listing], Classes]:
    """The labels that the run has, then those given; and the classes, with any that they add."""
    specs = dict.fromkeys([*([str(earlier.absolute())] if earlier else []), *recipe.labels])
    listings = [domains.list_images(spec, "labels", known) for spec in specs]
    names = [{name for name in each.labels.values() if name} for each in listings]
    if listings and not any(names):
        raise InputError(f"{listings[0].spec} has no labels. Fill in its label column.")
    meant = Classes.found([*recipe.new_classes, *(names[0] if earlier else ())])
    added: set[str] = set()
    for listing, own in zip(listings, names, strict=True):
        new = {name for name in own if answers.index(name, known) == answers.UNKNOWN}
        unasked = sorted(name for name in new if meant.index(name) < 0)
        if recipe.classes and recipe.source:
            # As in both domains, the classes that the recipe did not choose are left out.
            new -= set(unasked)
        for name in unasked:
            others = [each for each in (*known.names, *meant.names) if each != name]
            if answers.mistyped(name, Classes(others)) or (len(known) and _is_foreign(own, known)):
                raise InputError(
                    f"'{name}' in {listing.spec} is no class. {suggest(name, others)} "
                    f"If it is a new one, add --set 'new_classes=[{name}]'."
                )
        added |= new
    return listings, known.extended(added)


def _is_foreign(names: set[str], known: Classes) -> bool:
    """Several names and not one of the source's: another vocabulary, such as class numbers."""
    found = [answers.index(name, known) for name in names]
    return found.count(answers.UNKNOWN) > 1 and max(found) < 0


def load(listings: list[Listing], classes: Classes, frame: Frame) -> Domain | None:
    """Each image once, by the digest of its pixels. A later file corrects an earlier one."""
    parts: list[Domain] = []
    found: dict[str, tuple[int, str, int]] = {}
    for listing in listings:
        given = {name: answers.index(label, classes) for name, label in listing.labels.items()}
        others = {name for name, label in given.items() if label == answers.UNKNOWN}
        if len(others) == len(given):
            continue
        part = domains.load([listing], None, frame, others)
        start, own = sum(map(len, parts)), dict[str, tuple[int, str, int]]()
        for row, (digest, name) in enumerate(zip(evidence.digests(part), part.names, strict=True)):
            _, twin, label = own.setdefault(str(digest), (start + row, name, given[name]))
            if label != given[name]:
                raise InputError(f"{name} and {twin} are one image, with two labels.")
        parts.append(part)
        found |= own
    if not found:
        return None
    rows, names, labels = zip(*(found[digest] for digest in sorted(found)), strict=True)
    return Domain(
        Selection([part.images for part in parts], np.array(rows)),
        list(names),
        sorted(found),
        np.array(labels, "int32"),
        {path: reason for part in parts for path, reason in part.skipped.items()},
    )


def names_of(labels: np.ndarray, classes: Classes) -> list[str]:
    return [classes.names[label] if label >= 0 else answers.NONE for label in labels]


def announce(labelled: Domain, classes: Classes, known: Classes) -> None:
    counts = Counter(names_of(labelled.labels, classes))
    shown = ", ".join(f"{name} ({count})" for name, count in counts.most_common(20))
    progress.say(
        f"Learning from {len(labelled)} target labels: {shown}{', ...' * (len(counts) > 20)}"
    )
    if added := classes.names[len(known) :]:
        progress.say(f"New classes: {', '.join(added)}.")
