"""A trained method back from its file or its run, to train on."""

from pathlib import Path
from typing import Any

import keras

from keras_cbp import storage
from keras_cbp.backbones import loading, pooling, rewriting
from keras_cbp.data.reading.classes import Classes
from keras_cbp.deploy.stored import Location
from keras_cbp.errors import InputError
from keras_cbp.methods import catalogue
from keras_cbp.runs import checkpoints, contents
from keras_cbp.runs.features import FrozenBackbone
from keras_cbp.runs.folder import stored_recipe
from keras_cbp.settings.adaptation import AdaptationRecipe
from keras_cbp.settings.zero_shot import ZeroShotRecipe
from keras_cbp.tasks import generation, zero_shot
from keras_cbp.tasks.adaptation import trained


def load_model(path: Location, method: type | None = None, **kwargs: Any) -> Any:
    """Load a method on any backend, ready to train on.

    Args:
        path: A file that `model.save` wrote, or a finished run of a method that trains.
        method: The class, if the run was made with a subclass of your own.
        **kwargs: For a file, those of `keras.saving.load_model`.

    Example:
        >>> backbone = keras_cbp.load_backbone("small_cnn")
        >>> keras_cbp.CBPUDA(backbone, num_classes=10).save("cbp.keras")
        >>> model = keras_cbp.load_model("cbp.keras")
    """
    run = Path(path).expanduser()
    if not (run / "run.json").exists():
        return catalogue.load_model(path, **kwargs)
    recipe: Any = stored_recipe(run, method)
    if not recipe.trains:
        raise InputError(
            f"{run} was solved, not trained, so there is nothing to train on. Its model is "
            f"keras.saving.load_model('{run / 'model.keras'}')."
        )
    if not all((run / name).exists() for name in ("metrics.json", contents.CHECKPOINTS[0])):
        raise InputError(f"{run} is not finished, or its checkpoints are gone.")
    if isinstance(recipe, AdaptationRecipe):
        return _adaptation(run, recipe)
    if isinstance(recipe, ZeroShotRecipe):
        return _restored(zero_shot.untrained(recipe), run)
    return _restored(generation.untrained(recipe), run)


def _restored(game: Any, run: Path) -> Any:
    game.compile()
    checkpoints.restore(run / contents.CHECKPOINTS[0], game)
    return game


def _adaptation(run: Path, recipe: AdaptationRecipe) -> Any:
    description, metrics = (
        storage.read_json(run / name) for name in ("model.json", "metrics.json")
    )
    classes = Classes(description["classes"], description["aliases"])
    known = Classes(classes.names[: len(classes) - len(recipe.new_classes)])
    frozen = FrozenBackbone(recipe.backbone, recipe.frame) if recipe.backbone.frozen else None
    images = max(metrics["source_images"], metrics["target_images"])
    build = trained.builder(recipe, frozen, known, classes, images)
    game = _restored(build(), run)
    if frozen:
        game = _on_images(game, build, recipe)
    game.classes, game.aliases, game.frame = classes.names, classes.aliases, recipe.frame
    return game


def _on_images(game: Any, build: Any, recipe: AdaptationRecipe) -> Any:
    """The run trained on features. With its frozen backbone put in front, it takes images."""
    keras.utils.set_random_seed(0)  # As for the features, should the backbone be untrained.
    backbone = loading.trainable_backbone(recipe.backbone)
    images = keras.Input(rewriting.input_shape(backbone))
    whole = build(keras.Model(images, game.backbone(pooling.features_of(backbone(images)))))
    whole.compile()
    fixed = {id(weight) for weight in backbone.weights}
    own = [weight for weight in whole.weights if id(weight) not in fixed]
    for new, old in zip(
        [*own, *whole.optimizer.variables], [*game.weights, *game.optimizer.variables], strict=True
    ):
        new.assign(old.numpy())
    return whole
