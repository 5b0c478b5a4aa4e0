"""The finished run that a student learns from, and what every run keeps in order to teach."""

import json
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from keras_cbp import storage
from keras_cbp.data import cache
from keras_cbp.data.reading import domains
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.domains import Domain, Listing
from keras_cbp.deploy import evidence, stored
from keras_cbp.deploy.classifying import Classifier, Item
from keras_cbp.deploy.predictions import Guesses
from keras_cbp.errors import InputError
from keras_cbp.runs.folder import stored_recipe
from keras_cbp.settings.adaptation import AdaptationRecipe

GUESSES = "guesses.npz"
_DECISIVE_KEYS = ("backbone", "method", "augment", "train", "describe", "target_shares")


def keep_guesses(path: Path, parts: Iterable[tuple[np.ndarray, Guesses]]) -> None:
    """By the images' digests, which outlast their names and an edited `predictions.csv`."""
    digests, each = zip(*parts, strict=True)
    guesses = Guesses.joined(each)
    with storage.atomic(path) as file:
        np.savez(
            file, allow_pickle=False, digests=np.concatenate(digests).astype("S"), **vars(guesses)
        )


@dataclass
class Seen:
    """A student's domain as its teacher sees it, row for row."""

    digests: np.ndarray
    trained_on: np.ndarray
    domain: Domain
    rows: np.ndarray  # In `domain`, which the teacher's frame puts in another order.


class Teacher:
    def __init__(self, run: Path) -> None:
        self.run, recipe = run, stored_recipe(run)
        if not isinstance(recipe, AdaptationRecipe):
            raise InputError(f"{run} holds a model for {recipe.task}. Only adaptation can teach.")
        if not (run / "metrics.json").is_file():
            raise InputError(f"{run} is not finished. Run its fit command again to resume it.")
        self.recipe, self.frame = recipe, recipe.frame
        description = storage.read_versioned(run / "model.json")
        self.classes = Classes(description["classes"], description["aliases"])
        self.flags = description.get("flags")

    @property
    def stamp(self) -> str:
        """Changes when the teacher has learned anything else."""
        record = storage.read_versioned(self.run / "run.json")
        decisive = [record.get(key) for key in ("data", "weights", "labels", "code", "teacher")]
        sections = [record["recipe"].get(key) for key in _DECISIVE_KEYS]
        return cache.digest(json.dumps([decisive, sections]))

    @cached_property
    def trained_on(self) -> set[str]:
        return evidence.trained_on(self.run, self.frame)

    def sees(self, listings: list[Listing], domain: Domain) -> Seen:
        others = {name for each in listings for name in each.labels} - set(domain.names)
        own = domains.load(listings, None, self.frame, others)
        places = {name: row for row, name in enumerate(own.names)}
        rows = np.array([places[name] for name in domain.names])
        digests = evidence.digests(own)[rows]
        return Seen(digests, np.isin(digests, list(self.trained_on)), own, rows)

    def guesses(self, seen: Seen) -> Guesses:
        """Those that the run kept. Its model is loaded only for images that are new to it."""
        known = self._kept()
        new = {
            digest: row
            for digest, row in zip(seen.digests, seen.rows, strict=True)
            if digest not in known
        }
        if new:
            items = (
                Item(digest, seen.domain.images[np.array([row])][0]) for digest, row in new.items()
            )
            for batch, (probabilities,) in Classifier(stored.open_model(self.run)).stream(items):
                found = Guesses.of(probabilities)
                known |= {
                    item.name: (found.classes[row], found.confidence[row])
                    for row, item in enumerate(batch)
                }
        return Guesses(
            *map(np.array, zip(*(known[digest] for digest in seen.digests), strict=True))
        )

    def _kept(self) -> dict[str, tuple[int, float]]:
        if not (self.run / GUESSES).exists():
            return {}
        try:
            with np.load(self.run / GUESSES, allow_pickle=False) as file:
                guesses = zip(file["classes"], file["confidence"], strict=True)
                return dict(zip(file["digests"].astype(str).tolist(), guesses, strict=True))
        except ValueError, KeyError, EOFError, zipfile.BadZipFile:
            raise InputError(f"{self.run / GUESSES} is damaged. Delete it.") from None
