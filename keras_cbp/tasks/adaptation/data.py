"""What an adaptation run reads. Nothing here needs Keras, so that mistakes are named at once."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from keras_cbp import progress
from keras_cbp.data import answers
from keras_cbp.data.reading import domains
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.domains import Domain, Listing
from keras_cbp.deploy import evidence
from keras_cbp.errors import InputError, suggest
from keras_cbp.settings.adaptation import AdaptationRecipe
from keras_cbp.settings.augmentation import Frame
from keras_cbp.tasks.adaptation import kept, labels
from keras_cbp.tasks.adaptation.teacher import Seen, Teacher


@dataclass
class Listed:
    """The places of a recipe, before any image is decoded."""

    known: Classes  # Those of the source.
    classes: Classes  # Those, and then the ones that labels add.
    source: list[Listing]
    earlier: kept.Kept | None
    target: list[Listing]
    test: list[Listing]
    labels: list[Listing]
    teacher: Teacher | None = None


@dataclass
class Data:
    known: Classes
    classes: Classes
    frame: Frame
    # Of an earlier run it holds features for images. Without a source, the names alone teach.
    source: Domain | None
    earlier: kept.Kept | None
    target: Domain
    # The target itself, unless the data set has a test split. No image trained on has a label.
    test: Domain
    # The target images with labels to learn from, which need not be in `target`.
    labelled: Domain | None
    target_digests: np.ndarray
    trained_on: set[str]
    teacher: Teacher | None = None
    # The "target" and the "test" set, as the teacher sees them.
    seen: dict[str, Seen] = field(default_factory=dict)

    @property
    def skipped(self) -> dict[str, str]:
        present = (each for each in (self.source, self.target, self.test, self.labelled) if each)
        return {path: reason for each in present for path, reason in each.skipped.items()}

    def given(self) -> np.ndarray:
        """For each target image, the label to learn from, or `UNKNOWN`."""
        known: dict[str, int] = {}
        for each in (self.earlier and self.earlier.labelled, self.labelled):
            known |= dict(zip(each.digests, each.labels, strict=True)) if each else {}
        return np.array([known.get(each, answers.UNKNOWN) for each in self.target_digests], "int32")


def survey(recipe: AdaptationRecipe, earlier_labels: Path | None = None) -> Listed:
    source: list[Listing] = []
    earlier = kept.read(recipe.source_run) if recipe.source_run else None
    teacher = Teacher(Path(recipe.teacher)) if recipe.teacher else None
    if earlier:
        known = earlier.classes
    elif recipe.source:
        source, known = domains.list_source(recipe.source, recipe.classes)
    else:
        known = teacher.classes if teacher else Classes.chosen(recipe.classes or {})
    if teacher and known.names != teacher.classes.names[: len(known)]:
        raise InputError(
            f"The source has the classes {', '.join(known.names[:20])}, but the teacher has "
            f"learned {', '.join(teacher.classes.names[:20])}."
        )
    given, classes = labels.survey(recipe, teacher.classes if teacher else known, earlier_labels)
    if len(classes) < 2:
        raise InputError("There must be two classes or more, as in --set 'classes=[cat, dog]'.")
    targets = [domains.list_images(spec, "target", classes) for spec in recipe.target]
    splits = [f"{each.spec}:test" for each in targets if each.arrays and each.arrays.has_test_split]
    tests = [domains.list_images(spec, "test set", classes) for spec in recipe.test or splits]
    # Both refuse names that are no class.
    shares(recipe, known, classes)
    descriptions(recipe, classes)
    return Listed(known, classes, source, earlier, targets, tests, given, teacher)


def load(recipe: AdaptationRecipe, listed: Listed) -> Data:
    frame, classes, earlier = recipe.frame, listed.classes, listed.earlier
    if earlier:
        source, trained_on = earlier.source, set(earlier.trained_on)
    else:
        source = domains.load_source(listed.source, listed.known, frame) if listed.source else None
        trained_on = set(evidence.digests(source)) if source else set()
    if not listed.source:
        progress.say(f"Classes: {', '.join(listed.known.names)}.")
    target = domains.load_target(listed.target, classes, frame)
    test = domains.load_target(listed.test, classes, frame) if listed.test else target
    digests = evidence.digests(target)
    tested = evidence.digests(test) if listed.test else digests
    if repeated := int(np.sum(_among(tested, trained_on) & (test.labels >= 0))):
        progress.say(f"{repeated} target images were trained on already, so they are not scored.")
    labelled = labels.load(listed.labels, classes, frame)
    trained_on |= set(labelled.digests if labelled else ())
    seen = {}
    if teacher := listed.teacher:
        seen["target"] = teacher.sees(listed.target, target)
        seen["test"] = teacher.sees(listed.test, test) if listed.test else seen["target"]
        trained_on |= {*digests[seen["target"].trained_on], *tested[seen["test"].trained_on]}
    test = replace(test, labels=np.where(_among(tested, trained_on), -1, test.labels))
    progress.say(
        f"{len(source or ())} source images in {len(listed.known)} classes; {len(target)} target "
        + ("images, labelled for scoring only." if test.has_labels else "images, unlabelled.")
    )
    if labelled:
        labels.announce(labelled, classes, listed.known)
    target = target if listed.test else test
    return Data(
        listed.known, classes, frame, source, earlier, target, test, labelled, digests, trained_on,
        teacher, seen,
    )  # fmt: skip


def _among(digests: np.ndarray, others: set[str]) -> np.ndarray:
    return np.array([each in others for each in digests.tolist()], bool)


def shares(recipe: AdaptationRecipe, known: Classes, classes: Classes) -> list[float] | None:
    """`target_shares` in the classes' order."""
    if not recipe.target_shares:
        return None
    found: dict[int, float] = {}
    for name, share in recipe.target_shares.items():
        index = _index(name, classes, "target_shares")
        found[index] = found.get(index, 0.0) + share
    for index in sorted(set(range(len(known))) - found.keys()):
        raise InputError(f"'target_shares' lacks '{known.names[index]}'. Give 0 if it is absent.")
    if not sum(found.values()):
        raise InputError("'target_shares' gives no class a share above 0.")
    # A class that turns up in labelling is present, by a share that nobody knows.
    return [found.get(index, sum(found.values()) / len(found)) for index in range(len(classes))]


def descriptions(recipe: AdaptationRecipe, classes: Classes) -> str | dict[str, str] | None:
    """`describe`, with the classes spelled as they are in `classes`."""
    if not isinstance(recipe.describe, dict):
        return recipe.describe
    return {
        classes.names[_index(name, classes, "describe")]: text
        for name, text in recipe.describe.items()
    }


def _index(name: str, classes: Classes, key: str) -> int:
    if (index := classes.index(name)) < 0:
        hint = suggest(name, classes.names)
        raise InputError(f"'{key}' names '{name}', which is no class. {hint}")
    return index
