"""Each setting is described once, and `help`, the type stub and the manual all show it."""

import inspect
import pydoc
import runpy
import subprocess
import sys

import pytest
from helpers import ROOT

import keras_cbp
from keras_cbp.settings.methods import METHODS

pytestmark = pytest.mark.once


def test_the_tables_and_the_stub_are_what_the_settings_give():
    for path, content in runpy.run_path(str(ROOT / "docs/make_reference.py"))["renewed"]().items():
        assert path.read_text(encoding="utf-8") == content, "Run python docs/make_reference.py"


@pytest.mark.parametrize("entry", [entry for each in METHODS.values() for entry in each.values()])
def test_help_shows_every_setting_and_the_paper(entry):
    method, settings = getattr(keras_cbp, entry[0]), entry[1]
    parameters, text = inspect.signature(method).parameters, " ".join(method.__doc__.split())
    assert {each.name for each in settings.described()} == settings.model_fields.keys()
    for each in settings.described():
        assert parameters[each.name].default == getattr(settings(), each.name)
        assert each.meaning and f"{each.name}: {each.meaning}" in text
    assert entry[0] == "SourceOnly" or "Paper: " in text or "Source: " in text


def test_a_users_own_method_gets_the_same_help():
    class Mine(keras_cbp.CBPUDA):
        class Settings(keras_cbp.CBPUDA.Settings):
            temperature: float = 0.5
            extra: int = 3

    text = pydoc.plain(pydoc.render_doc(Mine))
    assert "temperature: float = 0.5" in text and "extra: int = 3" in text
    assert "temperature: The paper's tau." in text


def test_the_list_of_methods_needs_no_keras():
    code = "import sys, keras_cbp; assert 'MDD' in dir(keras_cbp) and 'keras' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
