"""Telling which scale an array's pixels are on."""

from collections.abc import Mapping

import numpy as np

from keras_cbp.errors import InputError

CHANNELS = (1, 2, 3, 4)
BYTES, UNIT, CENTRED = "from 0 to 255", "from 0 to 1", "centred on 0"
_OVERSHOOT = 0.25  # Bicubic resizing leaves the range by this share at most.
_NORMALISED = 16  # No standardised pixel is larger.


def scale_of(batch: np.ndarray) -> str | None:
    """None for what is no batch of images, or cannot be told."""
    if not (batch.ndim == 3 or (batch.ndim == 4 and batch.shape[-1] in CHANNELS)):
        return None
    if batch.dtype == "uint8" or batch.max() > _NORMALISED:
        return CENTRED if batch.min() < -255 * _OVERSHOOT else BYTES
    if batch.min() < -_OVERSHOOT:
        return CENTRED
    return UNIT if 0 < batch.max() <= 1 + _OVERSHOOT else None


def common_scale(samples: Mapping[str, np.ndarray]) -> str | None:
    """Refuse domains that differ by their scale, which a method would take for the shift."""
    roles = {scale: role for role, batch in samples.items() if (scale := scale_of(batch))}
    if len(roles) > 1:
        found = ", and ".join(f"{scale} in the {role}" for scale, role in roles.items())
        raise InputError(
            f"Pixels are {found}. Give all on one scale; files and a DataLoader give 0 to 255."
        )
    return next(iter(roles), None)
