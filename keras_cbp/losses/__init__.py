"""Every loss, as a pure function of float32 tensors."""

from keras_cbp.losses.contrastive import (
    contrastive_discrepancy,
    contrastive_gradient_norm,
    contrastive_parts,
)
from keras_cbp.losses.kernels import (
    conditional_mmd,
    density_divergence,
    fixed_kernel_mmd,
    local_mmd,
    maximum_mean_discrepancy,
)
from keras_cbp.losses.moments import coral, gaussian_kl
from keras_cbp.losses.predictions import (
    binary_cross_entropy,
    class_balance,
    class_confusion,
    consistency,
    cross_entropy,
    entropy,
    information_maximisation,
)

__all__ = [
    "binary_cross_entropy",
    "class_balance",
    "class_confusion",
    "conditional_mmd",
    "consistency",
    "contrastive_discrepancy",
    "contrastive_gradient_norm",
    "contrastive_parts",
    "coral",
    "cross_entropy",
    "density_divergence",
    "entropy",
    "fixed_kernel_mmd",
    "gaussian_kl",
    "information_maximisation",
    "local_mmd",
    "maximum_mean_discrepancy",
]
