"""Distances between two equally large batches, built on pairs of examples."""

from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.losses.geometry import length, squared_distances


def maximum_mean_discrepancy(source: Tensor, target: Tensor) -> Tensor:
    """The unbiased squared MMD (Long et al., 2015), which can be negative.

    Example:
        >>> x = np.eye(4, dtype="float32")
        >>> loss = keras_cbp.losses.maximum_mean_discrepancy(x, x + 1)
    """
    count = source.shape[0]
    kernel = _kernel(source, target)
    distinct = 1 - ops.eye(count)
    within = ops.sum((kernel[:count, :count] + kernel[count:, count:]) * distinct)
    return within / (count * (count - 1)) - 2 * ops.mean(kernel[:count, count:])


def fixed_kernel_mmd(first: Tensor, second: Tensor) -> Tensor:
    """MMD-GAN's biased squared MMD (Li et al., 2017): five Gaussians, of deviations 1 to 16.

    Example:
        >>> x = np.eye(4, dtype="float32")
        >>> loss = keras_cbp.losses.fixed_kernel_mmd(x, x + 1)
    """
    count, distances = first.shape[0], squared_distances(ops.concatenate([first, second]))
    # Less one, which cancels. Clipped weights give distances that would vanish beside it.
    kernel: Tensor = sum(ops.expm1(-distances / (2 * 4.0**power)) for power in range(5))
    return ops.mean(kernel[:count, :count] + kernel[count:, count:] - 2 * kernel[:count, count:])


def local_mmd(source: Tensor, target: Tensor, labels: Tensor, probabilities: Tensor) -> Tensor:
    """DSAN's mean MMD over the classes seen in both batches (Zhu et al., 2020).

    Example:
        >>> x = np.eye(4, dtype="float32")
        >>> loss = keras_cbp.losses.local_mmd(x, x + 1, np.arange(4), x)
    """
    classes = probabilities.shape[1]
    members = ops.one_hot(labels, classes)
    guesses = ops.stop_gradient(ops.convert_to_tensor(probabilities))
    shared = ops.max(members, axis=0) * ops.max(ops.one_hot(ops.argmax(guesses, 1), classes), 0)
    columns = [each / ops.maximum(ops.sum(each, axis=0), 1e-12) for each in (members, guesses)]
    per_class = _weighted_mmd(source, target, *columns)
    return ops.sum(per_class * shared) / ops.maximum(ops.sum(shared), 1.0)


def conditional_mmd(source: Tensor, target: Tensor, members: Tensor, guesses: Tensor) -> Tensor:
    """MRAN's MMD over pairs of one class (Zhu et al., 2019), from one-hot rows.

    Example:
        >>> x = np.eye(4, dtype="float32")
        >>> loss = keras_cbp.losses.conditional_mmd(x, x + 1, x, x)
    """
    return ops.sum(_weighted_mmd(source, target, members, guesses)) / source.shape[0] ** 2


def density_divergence(source: Tensor, target: Tensor, labels: Tensor, guesses: Tensor) -> Tensor:
    """ATM's distance between domains plus the spread within classes (Li et al., 2020).

    Example:
        >>> x = np.eye(4, dtype="float32")
        >>> loss = keras_cbp.losses.density_divergence(x, x + 1, np.arange(4), np.arange(4))
    """
    source, target = ops.softmax(source), ops.softmax(target)
    between = ops.mean(length(source - target)) / 2
    return between + _spread(source, labels) + _spread(target, guesses)


def _spread(points: Tensor, labels: Tensor) -> Tensor:
    same = ops.cast(ops.equal(labels[:, None], labels[None]), "float32") - ops.eye(points.shape[0])
    distances = ops.sqrt(squared_distances(points) + 1e-12)
    return ops.sum(distances * same) / ops.maximum(ops.sum(same), 1.0)


def _weighted_mmd(source: Tensor, target: Tensor, of_source: Tensor, of_target: Tensor) -> Tensor:
    signed = ops.concatenate([of_source, -of_target])
    return ops.sum(signed * ops.matmul(_kernel(source, target), signed), axis=0)


def _kernel(source: Tensor, target: Tensor) -> Tensor:
    """Five Gaussians, with widths around the mean squared distance."""
    distances = squared_distances(ops.concatenate([source, target]))
    count = distances.shape[0]
    width = ops.maximum(ops.stop_gradient(ops.sum(distances)) / (count * (count - 1)), 1e-8)
    return sum(ops.exp(-distances / (width * 2.0**power)) for power in range(-2, 3))
