"""Several hosts running one command. The first alone writes; the others lend their devices."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from keras_cbp.errors import InputError
from keras_cbp.runs.folder import AlreadyFinished, Inputs, RunFolder
from keras_cbp.runs.locking import locked
from keras_cbp.settings.recipe import Recipe, Train

_BEGUN, _FINISHED, _REFUSED = range(3)


def join(train: Train) -> bool:
    """Meet the other hosts, if there are any. Returns whether this is the first."""
    if not train.distributed:
        return True
    from keras_cbp.engine import devices

    devices.join(train)
    return devices.is_first_host()


@contextmanager
def run_folder(path: Path, recipe: Recipe, overwrite: bool, writes: bool) -> Iterator[RunFolder]:
    """Every host learns once whether the first has begun, so that none waits for it in vain."""
    outcomes: list[int] = []

    def agree(outcome: int) -> int:
        if not outcomes:
            outcomes.append(_of_first_host(outcome) if recipe.train.distributed else outcome)
        return outcomes[0]

    class AgreedFolder(RunFolder):
        def begin(self, inputs: Inputs) -> None:
            try:
                super().begin(inputs)
            except AlreadyFinished:
                agree(_FINISHED)
            if agree(_BEGUN) == _FINISHED:
                raise AlreadyFinished
            if agree(_BEGUN) == _REFUSED:
                raise InputError("The first host refused this run. Its output says why.")

    try:
        with locked(path) if writes else tempfile.TemporaryDirectory() as scratch:
            folder = AgreedFolder(Path(scratch or path), recipe, overwrite)
            yield folder
    except Exception:
        agree(_REFUSED)
        raise


def _of_first_host(value: int) -> int:
    from keras_cbp.engine import devices

    return int(devices.from_first_host([np.array(value)])[0])
