"""What a method learns from: images, or a frozen backbone's features of them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_cbp.data.reading.domains import Domain
from keras_cbp.data.reading.images import Rows, Selection
from keras_cbp.errors import InputError
from keras_cbp.tasks.adaptation.data import Data

if TYPE_CHECKING:
    from keras_cbp.runs.features import FrozenBackbone


@dataclass
class Examples:
    """With a frozen backbone all of these are arrays."""

    source: Any
    target: Any
    test: Any
    # With those that an earlier run has carried over.
    labelled: Domain | None


def of(data: Data, frozen: FrozenBackbone | None) -> Examples:
    def rows(domain: Domain) -> Rows:
        return frozen.features(domain) if frozen else domain.images

    earlier = data.earlier
    if earlier and (not frozen or frozen.kind.name != earlier.features_kind):
        raise InputError(
            f"{earlier.run} has kept features of {earlier.features_kind}, and this run would "
            f"compute {frozen.kind.name if frozen else 'its own'}. Leave the backbone as it was, "
            "or give --source the labelled images."
        )
    source = data.source and (data.source.images if earlier else rows(data.source))
    target = rows(data.target)
    labelled = data.labelled and replace(data.labelled, images=rows(data.labelled))
    if earlier and earlier.labelled:
        labelled = _joined(earlier.labelled, labelled) if labelled else earlier.labelled
    return Examples(
        source, target, target if data.test is data.target else rows(data.test), labelled
    )


def _joined(old: Domain, new: Domain) -> Domain:
    digests = old.digests + new.digests
    rows = np.array(list({digest: row for row, digest in enumerate(digests)}.values()))
    return Domain(
        Selection([old.images, new.images], rows),
        np.array(old.names + new.names)[rows].tolist(),
        np.array(digests)[rows].tolist(),
        np.concatenate([old.labels, new.labels])[rows],
    )
