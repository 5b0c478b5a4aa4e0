"""Reading the names of folders as labels."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from keras_cbp.data.reading import label_files, vocabulary
from keras_cbp.data.reading.classes import Classes, name_key
from keras_cbp.data.reading.folders import Labelled, find_images

Route = tuple[str, ...]
Tree = dict[str, "Tree"]

_OWN_LABELS = "_classes.csv"  # Roboflow puts one beside the images of each split.


class ClassFolders:
    """The classes are the first level that does more than wrap, as `images/` and `train/` do."""

    def __init__(self, folder: Path, known: Classes | None) -> None:
        self.doubt: str | None = None  # Why another level might hold the classes.
        self._known = known or Classes([])
        self._splits: set[Route] = set()
        parents = {path: os.path.dirname(path) for path in find_images(folder)}
        routes = {each: Path(each).relative_to(folder).parts for each in set(parents.values())}
        tree: Tree = {}
        for route in sorted(routes.values()):
            node = tree
            for name in route:
                node = node.setdefault(name, {})
        # A split may hold a single class, which is then known from the other splits.
        self._seen: set[str] = set()
        groups = [group for group in self._class_groups(tree, ()) if len(group) > 1]
        keys = [{name_key(route[-1]) for route in group} for group in groups]
        self._seen = set().union(*keys)
        self._splits, self.doubt = set(), None
        self._classes = {route for group in self._class_groups(tree, ()) for route in group}
        for group, names_here in zip(groups[1:], keys[1:], strict=True):
            if names_here.isdisjoint(keys[0]):
                first, second = ("/".join(each[0][:-1]) for each in (groups[0], group))
                self.doubt = f"{first} and {second} have no class folder in common"
        names = {parent: self._label(route) for parent, route in routes.items()}
        self.labels: Labelled = {path: names[parent] for path, parent in parents.items()}
        for parent in sorted(routes):
            if (file := Path(parent, _OWN_LABELS)).is_file():
                own = label_files.read_labels(file)
                self.labels |= {path: own.get(path) for path in parents if parents[path] == parent}

    def _class_groups(self, node: Tree, above: Route) -> Iterator[list[Route]]:
        """Each set of class folders that lie side by side."""
        if wrappers := self._wrappers(node, above):
            for name in sorted(wrappers):
                yield from self._class_groups(node[name], (*above, name))
        else:
            self.doubt = self.doubt or _other_reading(node)
            yield [(*above, name) for name in node]

    def _wrappers(self, node: Tree, above: Route) -> set[str]:
        """Those of these sibling folders that hold classes. None do, if they are classes."""
        names = sorted(node.keys() - vocabulary.placeholders_among(node))
        splits = vocabulary.splits_among(names)
        if splits and not all(self._known.index(name) >= 0 for name in splits):
            if len(splits) == len(names) or any(node[name] for name in splits):
                self._splits |= {(*above, name) for name in splits}
                return set(names)
        elif len(names) == 1:
            (name,), below = names, node[names[0]]
            if name_key(name) in self._seen and not self._seen & set(map(name_key, below)):
                return set()
            if vocabulary.is_structure(name) and below:
                self._splits.add((*above, name))
            # `test/images/`, or a lone folder that no other split has, holds no class.
            if below or vocabulary.is_structure(name) or self._seen:
                return {name}
        return set()

    def _label(self, route: Route) -> str | None:
        """The folder that names a known class, or else the one at the level of the classes."""
        starts = [route[: depth + 1] for depth in range(len(route))]
        level = next((len(each) - 1 for each in starts if each in self._classes), len(route))
        for start in (*starts[level:], *starts[:level]):
            if start not in self._splits and self._known.index(start[-1]) >= 0:
                return start[-1]
        return route[level] if level < len(route) else None


def _other_reading(node: Tree) -> str | None:
    """Whether the folders one level down could as well be the classes."""
    inner = {
        name: {
            name_key(each): each
            for each in below.keys() - vocabulary.splits_among(below)
            if not vocabulary.is_structure(each)
        }
        for name, below in node.items()
    }
    counts = Counter(key for names in inner.values() for key in names)
    for name, names in inner.items():
        shared = sum(counts[key] > 1 for key in names)
        if len(names) > 1 and (2 * shared > len(names) or vocabulary.is_structure(name)):
            outer, lower = (", ".join(sorted(each)[:4]) for each in (node, names.values()))
            return f"its classes could be the folders {outer}, or those within them: {lower}"
    return None
