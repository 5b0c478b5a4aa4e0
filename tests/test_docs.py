"""The manual's commands and examples run, on small data and small models."""

import doctest
import re
import shlex
import shutil
from functools import wraps
from pathlib import Path

import keras
import numpy as np
import pytest
from helpers import CLASSES, ROOT, TINY, invoke, rows, write_classes, write_labels
from PIL import Image
from tiny_siglip import write_siglip_with_text

import keras_cbp
from keras_cbp.engine.game import Game
from keras_cbp.labelling import opening
from keras_cbp.settings import grid, recipes, schemas, yaml_files
from keras_cbp.settings.methods import METHODS

pytestmark = pytest.mark.once
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BRIEF = {"train.steps": 2, "outputs.report": False}
SOLVED = {"backbone.name": "siglip", "backbone.image_size": 28, "outputs.report": False}


@pytest.fixture
def workplace(photos, tmp_path, monkeypatch):
    """`lab/` and `field/` are at hand, downloads are replaced, and training is cut short."""
    shutil.copytree(photos, tmp_path, dirs_exist_ok=True)
    Image.open(next(photos.glob("flat/*"))).save(tmp_path / "leaf.jpg")
    write_classes(tmp_path / "next_week", CLASSES, seed=2)
    write_siglip_with_text(tmp_path / "siglip")
    monkeypatch.chdir(tmp_path)
    fit, load = Game.fit, keras_cbp.load_backbone

    def brief(model, data, **options):
        return fit(model, data, **options | {"epochs": 1, "steps_per_epoch": 2, "verbose": 0})

    monkeypatch.setattr(Game, "fit", brief)
    monkeypatch.setattr(
        keras_cbp, "load_backbone", wraps(load)(lambda name, **_: load("small_cnn", filters=4))
    )


def run_command(line):
    words = shlex.split(line[line.index("keras-cbp ") :], comments=True)[1:]
    if "--labels" in words or any(word.endswith("audit.csv") for word in words):
        table = Path(next(word for word in words if word.endswith(".csv")))
        write_labels(
            table, [row["path"] for row in rows(table)][: 10 if "evaluate" in words else 4]
        )
    if words[0] == "fit" and words[1].startswith("--"):
        # One that names only a run goes on with that run's settings.
        return invoke(*words, settings=SOLVED if "--target" in words else {})
    if words[0] in ("fit", "sweep"):
        return invoke(*words, settings=TINY | BRIEF) if "quickstart" in words else check_plan(words)
    if words[0] == "label":
        return opening.open_run(Path(words[1]))  # All but waiting for answers.
    if words[0] == "shrink":
        return invoke(*words, settings=TINY | BRIEF | {"backbone.image_size": 16})
    if words[0] == "generate":
        keras_cbp.run(
            "generation_mnist", "lab", out=words[1], settings=BRIEF | {"method.filters": 2}
        )
    return invoke(*words)


def check_plan(words):
    """Of a command that needs a real data set, all that comes before reading it."""

    def given(option):
        return [value for name, value in zip(words, words[1:], strict=False) if name == option]

    file, settings = recipes.find(words[1]), recipes.parse_settings(given("--set"))
    if words[0] == "fit":
        return recipes.resolve(recipes.read(file), settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recipes, "require_data", lambda recipe: None)
        return grid.plan(file, grid.parse_axes(given("--over")), settings)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, workplace):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            exec(code, names)
        elif language == "yaml":
            assert recipes.resolve(
                recipes.read(recipes.find(None)), yaml_files.parse(code, page.name)
            )
        elif language != "text":
            for line in code.replace("\\\n", "").splitlines():
                assert "keras-cbp " not in line or run_command(line)
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()


def test_every_public_name_has_an_example_that_runs(workplace):
    public = [getattr(keras_cbp, name) for name in keras_cbp.__all__]
    for module in (keras_cbp.losses, keras_cbp.callbacks):
        public.remove(module)
        public += [getattr(module, name) for name in module.__all__]
    for each in public:
        names = {"keras": keras, "keras_cbp": keras_cbp, "np": np}
        test = doctest.DocTestParser().get_doctest(each.__doc__, names, each.__name__, None, 0)
        result = doctest.DocTestRunner().run(test)
        assert result.attempted and not result.failed, each.__name__


def test_every_key_is_documented():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    dumps = (schemas.read({"task": task}).dump() for task in schemas.SCHEMAS)
    content = [key for dump in dumps for key in recipes.flatten(dump)]
    keys = {key for key in content if not key.startswith("method.")}
    keys |= {
        key for names in METHODS.values() for _, each in names.values() for key in each.model_fields
    }
    assert {key for key in keys if f"`{key}`" not in text} == set()


def test_the_toy(workplace):
    import runpy

    runpy.run_path(str(ROOT / "examples" / "minmax_toy.py"))["main"]("toy.png")
    assert Image.open("toy.png").width > 500
