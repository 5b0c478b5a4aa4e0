"""The contrastive discrepancy of Huang and Tsai (2023), eq. 7, in its factorised form."""

from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.losses.geometry import length

# Finite, so that an anchor with no admissible negative gets zero loss and zero gradient.
_EXCLUDED = -1e9


def contrastive_discrepancy(
    anchors: Tensor,
    prototypes: Tensor,
    negatives: Tensor,
    negative_labels: Tensor,
    temperature: Tensor,
    anchor_labels: Tensor = None,
) -> Tensor:
    """One value per anchor. The paper's double sum over negatives costs M here, not M squared.

    Args:
        anchors: (2, B, D) unit vectors: each target image under both projectors.
        prototypes: (K, D) unit vectors.
        negatives: (2, M, D) unit vectors.
        negative_labels: (2, M) classes; -1 marks an empty slot.
        temperature: tau.
        anchor_labels: (2, B) classes of the positives; by default the nearest prototypes.

    Example:
        >>> axes = np.eye(2, dtype="float32")
        >>> both = np.stack([axes, axes])
        >>> labels = np.array([[0, 1], [0, 1]])
        >>> loss = keras_cbp.losses.contrastive_discrepancy(both, axes, both, labels, 0.25)
    """
    positives, scores = _contrast(
        anchors, prototypes, negatives, negative_labels, temperature, anchor_labels
    )
    return ops.softplus(_margin(anchors, positives, scores, temperature))


def contrastive_parts(
    anchors: Tensor,
    prototypes: Tensor,
    negatives: Tensor,
    negative_labels: Tensor,
    temperature: Tensor,
    anchor_labels: Tensor = None,
) -> tuple[Tensor, Tensor]:
    """Gamma (attraction to the prototypes) and Phi (repulsion), which add up to the discrepancy.

    Example:
        >>> axes = np.eye(2, dtype="float32")
        >>> both, labels = np.stack([axes, axes]), np.array([[0, 1], [0, 1]])
        >>> gamma, phi = keras_cbp.losses.contrastive_parts(both, axes, both, labels, 0.25)
    """
    positives, scores = _contrast(
        anchors, prototypes, negatives, negative_labels, temperature, anchor_labels
    )
    gamma = -ops.sum(ops.multiply(anchors, positives), axis=(0, 2)) / temperature
    return gamma, ops.softplus(_margin(anchors, positives, scores, temperature)) - gamma


def contrastive_gradient_norm(
    anchors: Tensor,
    prototypes: Tensor,
    negatives: Tensor,
    negative_labels: Tensor,
    temperature: Tensor,
    anchor_labels: Tensor = None,
) -> Tensor:
    """The statistic of eq. 13: tau times the summed lengths of an anchor's two gradients.

    Example:
        >>> axes = np.eye(2, dtype="float32")
        >>> both, labels = np.stack([axes, axes]), np.array([[0, 1], [0, 1]])
        >>> g = keras_cbp.losses.contrastive_gradient_norm(both, axes, both, labels, 0.25)
    """
    positives, scores = _contrast(
        anchors, prototypes, negatives, negative_labels, temperature, anchor_labels
    )
    directions = ops.matmul(ops.softmax(scores), negatives) - positives
    margin = _margin(anchors, positives, scores, temperature)
    return ops.sigmoid(margin) * ops.sum(length(directions), axis=0)


def _contrast(
    anchors: Tensor,
    prototypes: Tensor,
    negatives: Tensor,
    negative_labels: Tensor,
    temperature: Tensor,
    anchor_labels: Tensor,
) -> tuple[Tensor, Tensor]:
    """Each anchor's positive prototype, and its scores against the admissible negatives."""
    if anchor_labels is None:
        anchor_labels = ops.argmax(ops.matmul(anchors, ops.transpose(prototypes)), axis=-1)
    labels = ops.cast(negative_labels, "int32")[:, None]
    own = ops.cast(anchor_labels, "int32")
    admissible = ops.logical_and(labels >= 0, ops.not_equal(labels, own[..., None]))
    scores = ops.matmul(anchors, ops.transpose(negatives, (0, 2, 1))) / temperature
    choice = ops.one_hot(own, prototypes.shape[0], dtype=scores.dtype)
    return ops.matmul(choice, prototypes), ops.where(admissible, scores, _EXCLUDED)


def _margin(anchors: Tensor, positives: Tensor, scores: Tensor, temperature: Tensor) -> Tensor:
    attraction = ops.sum(ops.multiply(anchors, positives), axis=(0, 2)) / temperature
    return ops.sum(ops.logsumexp(scores, axis=-1), axis=0) - attraction
