"""A game's signature and docstring, made from its settings, so that `help` shows each of them."""

import inspect
import textwrap
from inspect import Parameter
from typing import Annotated, Any, get_args, get_origin

_WIDTH = 96


class Signature:
    """As a class's `__signature__`: its constructor's, with `**settings` spelled out."""

    def __get__(self, instance: Any, game: Any) -> inspect.Signature | None:
        if instance is not None:
            return None
        return inspect.Signature([parameter for parameter, _ in _arguments(game)])


def with_arguments(game: Any) -> str:
    """The class's docstring, with a section for its arguments before any example."""
    text, heading, example = inspect.cleandoc(game.__doc__ or "").partition("Example:")
    lines = [
        textwrap.fill(
            f"{parameter.name}: {meaning}".strip(),
            _WIDTH,
            initial_indent=" " * 4,
            subsequent_indent=" " * 8,
        )
        for parameter, meaning in _arguments(game)
    ]
    return "\n\n".join([text.strip(), "\n".join(["Args:", *lines]), heading + example]).strip()


def _arguments(game: Any) -> list[tuple[Parameter, str]]:
    """Those that are no settings give their meaning as `Annotated[type, "meaning"]`."""
    arguments = {}
    for each in list(inspect.signature(game.__init__).parameters.values())[1:]:
        if get_origin(each.annotation) is Annotated:
            kind, meaning, *_ = get_args(each.annotation)
            arguments[each.name] = each.replace(annotation=kind), meaning
        elif each.kind != Parameter.VAR_KEYWORD:
            arguments[each.name] = each, ""
    named = [each[:4] for each in game.Settings.described()]
    for name, kind, default, meaning in [*named, ("name", str | None, None, "The model's name.")]:
        parameter = Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        arguments.setdefault(name, (parameter, meaning))
    return list(arguments.values())
