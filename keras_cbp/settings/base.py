"""Validation that names the wrong key or value, and the nearest right one."""

import inspect
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args, get_origin, get_type_hints

import pydantic
from pydantic import Field

from keras_cbp.errors import InputError, suggest

Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Count = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0, lt=2**31)]


def setting(default: Any, meaning: str) -> Any:
    """A default with its meaning, which `help`, the type stub and the manual's tables all show."""
    return Field(default, description=meaning)


class Described(NamedTuple):
    name: str
    type: Any
    default: Any
    meaning: str
    owner: Any  # The class that gives the meaning.


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @classmethod
    def parse(cls, values: Any, where: str = "") -> Self:
        """Validate `values`, the section of a recipe that `where` names."""
        if not isinstance(values, Mapping):
            raise InputError(f"'{where}' must hold keys and values, not {values!r}.")
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            problems = {each["loc"][:1]: cls._explain(each, where) for each in error.errors()[::-1]}
            raise InputError("\n".join(reversed(problems.values()))) from None

    @classmethod
    def described(cls) -> list[Described]:
        """The most particular first. A setting whose default alone is changed keeps its meaning."""
        fields = cls.model_fields
        annotations = {name: field.annotation for name, field in fields.items()}
        types = get_type_hints(SimpleNamespace(__annotations__=annotations))
        meanings: dict[str, tuple[str, type]] = {}
        for owner in (each for each in cls.__mro__ if issubclass(each, Settings)):
            for name in filter(owner.model_fields.__contains__, inspect.get_annotations(owner)):
                if meaning := owner.model_fields[name].description:
                    meanings.setdefault(name, (meaning, owner))
        meanings |= {name: ("", cls) for name in fields if name not in meanings}
        return [
            Described(name, types[name], fields[name].default, *meaning)
            for name, meaning in meanings.items()
        ]

    @classmethod
    def _explain(cls, problem: Any, where: str) -> str:
        if problem["type"] == "value_error":
            return str(problem["ctx"]["error"])
        key, value = str(problem["loc"][0]), problem["input"]
        path = f"{where}.{key}".lstrip(".")
        if key not in cls.model_fields:
            return f"Unknown key '{path}'. {suggest(key, cls.model_fields)}"
        annotation = cls.model_fields[key].annotation
        if get_origin(annotation) is Literal:
            return f"'{path}' cannot be {value!r}. {suggest(str(value), get_args(annotation))}"
        return f"'{path}' cannot be {value!r}: {problem['msg'].removeprefix('Input ')}."

    @pydantic.field_validator("*", mode="before")
    @classmethod
    def _no_truth_for_a_number(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        numeric = cls.model_fields[str(info.field_name)].annotation in (int, float)
        if numeric and isinstance(value, bool):
            raise ValueError(f"'{info.field_name}' must be a number, not {value}.")
        return value
