"""Renew what is made from the settings: the tables of methods.md, and the package's type stub.

python docs/make_reference.py
"""

import inspect
import re
import textwrap
from pathlib import Path

import keras_cbp
from keras_cbp.settings import methods
from keras_cbp.settings.game import GameSettings
from keras_cbp.settings.terms import TermSettings

ROOT = Path(__file__).parent.parent
EVERY_METHOD = (GameSettings, methods.MethodSettings)
ADAPTATION = {name: settings for name, (_, settings) in methods.METHODS["adaptation"].items()}


def renewed() -> dict[Path, str]:
    page = ROOT / "docs" / "methods.md"
    text = re.sub(
        r"^(<!-- settings: (.+) -->\n)(?:\|.*\n)*",
        lambda found: found[1] + table(found[2]),
        page.read_text(encoding="utf-8"),
        flags=re.M,
    )
    return {page: text, ROOT / "keras_cbp" / "__init__.pyi": stub()}


def table(which: str) -> str:
    """Of the settings that a class adds, or of those of several methods."""
    if which == "compared":
        return _of_methods({k: v for k, v in ADAPTATION.items() if k not in ("cbp", "minmax")})
    if which in methods.METHODS:
        return _of_methods({name: each for name, (_, each) in methods.METHODS[which].items()})
    if which == "terms":
        shown = [each for each in TermSettings.described() if each.owner is TermSettings]
    elif which == "shared":
        shown = [e for e in methods.Bottlenecked.described() if e.owner is not TermSettings]
    else:
        shown = _own(ADAPTATION[which])
    rows = [(f"`{each.name}`", _value(each.default), each.meaning) for each in shown]
    return _markdown(("Setting", "Default", ""), rows)


def _own(settings: type[GameSettings]) -> list:
    shared = (*EVERY_METHOD, TermSettings, methods.Bottlenecked)
    return [each for each in settings.described() if each.owner not in shared]


def _of_methods(chosen: dict[str, type[GameSettings]]) -> str:
    """Those that others build on come first, so that no meaning is repeated."""
    rows, first = [], {}
    for name, settings in sorted(chosen.items(), key=lambda item: len(item[1].__mro__)):
        for number, each in enumerate(_own(settings)):
            earlier = first.setdefault((each.name, each.owner), name)
            meaning = each.meaning if earlier == name else f"As in `{earlier}`."
            title = "" if number else f"`{name}`"
            rows.append((title, f"`{each.name}`", _value(each.default), meaning))
    return _markdown(("Method", "Setting", "Default", ""), rows)


def _value(value: object) -> str:
    if isinstance(value, str):
        return f"`{value}`"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def _markdown(heads: tuple[str, ...], rows: list) -> str:
    lines = [heads, ("---",) * len(heads), *rows]
    return "".join(f"| {' | '.join(line)} |\n".replace("|  |", "| |") for line in lines)


def stub() -> str:
    """Type checkers and editors run no code, so they need each method's arguments spelled out."""
    imports, classes = [], []
    for name in sorted(keras_cbp.__all__):
        exported = getattr(keras_cbp, name)
        if inspect.ismodule(exported):
            imports.append(f"from keras_cbp import {name} as {name}")
        elif hasattr(exported, "Settings") and exported is not keras_cbp.Method:
            imports.append(f"from {exported.__module__} import {name} as _{name}")
            classes.append(_class_stub(exported))
        else:
            imports.append(f"from {exported.__module__} import {name} as {name}")
    return "\n".join(
        [
            "# Made by docs/make_reference.py.",
            "# ruff: noqa: E501, I001",
            "# fmt: off",
            "from collections.abc import Iterable",
            "from typing import Any, Literal\n",
            "from keras import Model\n",
            *sorted(imports),
            *classes,
            "",
        ]
    )


def _class_stub(method: type) -> str:
    arguments = ["self"]
    for each in inspect.signature(method).parameters.values():
        if each.kind == each.KEYWORD_ONLY and "*" not in arguments:
            arguments.append("*")
        # Without the modules' names, which the imports above make needless.
        kind = re.sub(r"(\w+\.)+", "", inspect.formatannotation(each.annotation))
        default = "" if each.default is each.empty else f" = {each.default!r}"
        arguments.append(f"{each.name}: {kind}{default}")
    body = f'"""{method.__doc__}\n"""\ndef __init__({", ".join(arguments)}) -> None: ...'
    return f"\nclass {method.__name__}(_{method.__name__}):\n{textwrap.indent(body, '    ')}"


if __name__ == "__main__":
    for path, content in renewed().items():
        path.write_text(content, encoding="utf-8")
