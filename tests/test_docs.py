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
from helpers import ROOT, TINY, invoke, rows
from PIL import Image

import keras_cbp
from keras_cbp.engine.game import Game
from keras_cbp.settings import grid, recipes, schemas, yaml_files
from keras_cbp.settings.methods import METHODS

pytestmark = pytest.mark.once
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BRIEF = {"train.steps": 2, "outputs.report": False}


@pytest.fixture
def workplace(photos, tmp_path, monkeypatch):
    """`lab/` and `field/` are at hand, downloads are replaced, and training is cut short."""
    shutil.copytree(photos, tmp_path, dirs_exist_ok=True)
    Image.open(next(photos.glob("flat/*"))).save(tmp_path / "leaf.jpg")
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
    if words[0] in ("fit", "sweep"):
        if not ("quickstart" in words or "lab/" in words):
            return check_plan(words)
        return invoke(*words, settings=TINY | BRIEF)
    if words[0] == "generate":
        keras_cbp.run(
            "generation_mnist", "lab", out=words[1], settings=BRIEF | {"method.filters": 2}
        )
    if words[-1].endswith("audit.csv"):
        paths = [Path(row["path"]) for row in rows(words[-1])]
        Path(words[-1]).write_text("".join(f"{path},{path.parent.name}\n" for path in paths))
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
        else:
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
