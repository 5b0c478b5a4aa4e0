"""YAML without its surprises: `no` and `010` stay text, `1e-3` is a number, keys are unique."""

import re
from typing import Any

import yaml

from keras_cbp.errors import InputError

MOST_BYTES = 10**6
_MOST_VALUES = 100_000
_DEEPEST = 20
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[-+]?[0-9]+[eE][-+]?[0-9]+",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict = {}

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = 0
        self._extents: dict[yaml.Node, tuple[int, int]] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Each node is measured as if its aliases were written out, before anything does that."""
        mark = self.peek_event().start_mark
        self._depth += 1
        _refuse_if(self._depth > _DEEPEST, f"values nest more than {_DEEPEST} deep", mark)
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        if node not in self._extents:
            inner = [] if isinstance(node, yaml.ScalarNode) else node.value
            if isinstance(node, yaml.MappingNode):
                inner = [each for pair in inner for each in pair]
            _refuse_if(node.end_mark is None, "an alias lies within what it names", mark)
            extents = [self._extents[each] for each in inner]
            # Long text counts as many values, since an alias repeats all of it.
            size = 1 + (sum(size for size, _ in extents) if inner else len(node.value) // 100)
            depth = 1 + max((depth for _, depth in extents), default=0)
            _refuse_if(size > _MOST_VALUES, f"there are over {_MOST_VALUES:,} values", mark)
            _refuse_if(depth > _DEEPEST, f"values nest more than {_DEEPEST} deep", mark)
            self._extents[node] = size, depth
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            _refuse_if(str(key.value) in seen, f"'{key.value}' is given twice", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _refuse_if(wrong: bool, problem: str, mark: Any) -> None:
    if wrong:
        raise yaml.MarkedYAMLError(None, None, problem, mark)


class _Dumper(yaml.SafeDumper):
    """Quotes text that either this loader or a stock one would take for something else."""


for _kind, _pattern in _SCALARS.items():
    for _class in (_Loader, _Dumper):
        _class.add_implicit_resolver(
            f"tag:yaml.org,2002:{_kind}", re.compile(f"^(?:{_pattern})$"), None
        )


def parse(text: str, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
        hint += " Put Windows paths in single quotes." if "escape" in str(error.problem) else ""
        hint += " It has a no-break space; type a plain one." if "\xa0" in text else ""
        raise InputError(f"{origin}{line}: {error.problem}.{hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{origin} is not YAML: {error}") from None


def render(content: Any) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
