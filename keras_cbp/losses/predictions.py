"""Losses on predictions."""

from keras import ops

from keras_cbp.backends import Tensor


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """One value per row, against class numbers or rows of probabilities.

    Example:
        >>> loss = keras_cbp.losses.cross_entropy(np.float32([[2, 0], [0, 2]]), np.array([0, 1]))
    """
    if len(labels.shape) < len(logits.shape):
        labels = ops.one_hot(labels, logits.shape[-1])
    return -ops.sum(ops.multiply(labels, ops.log_softmax(logits)), axis=-1)


def binary_cross_entropy(logits: Tensor, truth: bool) -> Tensor:
    """One value per logit, when the right answer is `truth` for all of them.

    Example:
        >>> loss = keras_cbp.losses.binary_cross_entropy(np.float32([3, -1]), True)
    """
    return ops.softplus(-logits if truth else logits)


def entropy(logits: Tensor) -> Tensor:
    """One value per row, in nats.

    Example:
        >>> uncertainty = keras_cbp.losses.entropy(np.float32([[2, 0], [0, 0]]))
    """
    return cross_entropy(logits, ops.softmax(logits))


def consistency(plain: Tensor, augmented: Tensor) -> Tensor:
    """Per image, the cross-entropy of its augmented view against its plain one, sharpened.

    Both are rows of probabilities. No gradient reaches `plain`.

    Example:
        >>> loss = keras_cbp.losses.consistency(np.float32([[0.9, 0.1]]), np.float32([[0.6, 0.4]]))
    """
    squares = ops.square(ops.stop_gradient(ops.convert_to_tensor(plain)))
    return -ops.sum(squares * ops.log(ops.add(augmented, 1e-8)), axis=-1) / ops.sum(squares, -1)


def certainty_weights(logits: Tensor) -> Tensor:
    """1 + exp(-entropy), scaled to a mean of 1, without gradient."""
    weights = 1 + ops.exp(-entropy(ops.stop_gradient(logits)))
    return weights / ops.mean(weights)


def class_confusion(logits: Tensor, temperature: Tensor = 2.5) -> Tensor:
    """Minimum class confusion (Jin et al., 2020) of a batch.

    Example:
        >>> loss = keras_cbp.losses.class_confusion(np.float32([[9, 0], [0, 9]]))
    """
    softened = ops.divide(logits, temperature)
    shares = ops.softmax(softened)
    weighted = shares * certainty_weights(softened)[:, None]
    # Only the diagonal and the row sums of the K x K confusion matrix are needed.
    return 1 - ops.mean(ops.sum(weighted * shares, axis=0) / (ops.sum(weighted, axis=0) + 1e-8))


def information_maximisation(logits: Tensor) -> Tensor:
    """Mean entropy minus the entropy of the mean prediction. It presumes balanced classes.

    Example:
        >>> loss = keras_cbp.losses.information_maximisation(np.float32([[9, 0], [0, 9]]))
    """
    shares = ops.mean(ops.softmax(logits), axis=0)
    return ops.mean(entropy(logits)) + ops.sum(shares * ops.log(shares + 1e-8))


def class_balance(logits: Tensor) -> Tensor:
    """Least when the batch's mean prediction is uniform (Saito et al., 2018).

    Example:
        >>> loss = keras_cbp.losses.class_balance(np.float32([[9, 0], [0, 9]]))
    """
    return -ops.mean(ops.log(ops.mean(ops.softmax(logits), axis=0) + 1e-6))
