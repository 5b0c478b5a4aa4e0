"""`shrink`: an adaptation run whose recipe names a teacher, and takes its data from there."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from keras_cbp import garbage, progress
from keras_cbp.runs import contents
from keras_cbp.settings import recipes
from keras_cbp.settings.recipe import Recipe
from keras_cbp.tasks import fitting
from keras_cbp.tasks.adaptation.teacher import Teacher
from keras_cbp.tasks.fitting import Location


@garbage.rarely_collected()
def shrink(
    run: Location,
    out: Location,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    verbose: bool = True,
) -> Path:
    """Do what `keras-cbp shrink` does, and return the student's run folder.

    Args:
        run: The teacher: any finished run of adaptation.
        out: The student's run folder.
        settings: Keys of the recipe `student` to change, such as `{"train.steps": 1000}`.
        overwrite: Replace a run that is already there, instead of resuming or refusing.
        verbose: Show progress.

    Example:
        >>> folder = keras_cbp.run("quickstart", settings={"train.steps": 2}, verbose=False)
        >>> tiny = {"backbone.name": "small_cnn", "train.steps": 2}
        >>> small = keras_cbp.shrink(folder, "small", tiny, verbose=False)
        >>> (small / "model.keras").exists()
        True
    """
    recipe, path = plan(run, out, settings or {})
    with progress.shown(verbose):
        fitting.fit(recipe, path, overwrite)
    return path


def plan(run: Location, out: Location, settings: Mapping[str, Any]) -> tuple[Recipe, Path]:
    teacher = Teacher(Path(run).expanduser())
    theirs, labels = teacher.recipe, teacher.run / contents.LEARNED_LABELS
    data: dict[str, Any] = {
        "teacher": teacher.run,
        "source": None if theirs.source_run else theirs.source,
        "target": theirs.target,
        "test": None if "target" in settings else theirs.test,
        "classes": theirs.classes,
        "labels": [str(labels)] if theirs.labels else None,
    }
    if "backbone.name" in recipes.flatten(settings):
        data |= {"backbone.image_size": None, "backbone.frozen_stages": 0}  # Those are MobileNet's.
    return fitting.plan(recipes.SHIPPED / "student.yaml", data | dict(settings), out)
