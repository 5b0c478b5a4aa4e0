"""Distances between means and covariances."""

from keras import ops

from keras_cbp.backends import Tensor

Moments = tuple[Tensor, Tensor]


def mean_and_covariance(points: Tensor) -> Moments:
    mean = ops.mean(points, axis=0)
    centred = ops.subtract(points, mean)
    return mean, ops.matmul(ops.transpose(centred), centred) / (points.shape[0] - 1)


def coral(source: Tensor, target: Tensor) -> Tensor:
    """The distance between two batches' covariances (Sun and Saenko, 2016).

    Example:
        >>> x = np.eye(4, dtype="float32")
        >>> loss = keras_cbp.losses.coral(x, 2 * x)
    """
    difference = mean_and_covariance(source)[1] - mean_and_covariance(target)[1]
    return ops.mean(ops.square(difference)) / 4


def gaussian_kl(first: Moments, second: Moments, ridge: Tensor = 0.0) -> Tensor:
    """The mean of both KL divergences between two Gaussians, each given as (mean, covariance).

    `ridge` times the mean variance is added to both diagonals, because a batch smaller than the
    width gives a singular covariance.

    Example:
        >>> mean, covariance = np.zeros(3, "float32"), np.eye(3, dtype="float32")
        >>> loss = keras_cbp.losses.gaussian_kl((mean, covariance), (mean + 1, covariance))
    """
    width = first[1].shape[0]
    variance = (ops.trace(first[1]) + ops.trace(second[1])) / (2 * width)
    floor = (ridge * variance + 1e-6) * ops.eye(width)
    roots = [ops.cholesky(ops.add(covariance, floor)) for _, covariance in (first, second)]
    shift = ops.subtract(second[0], first[0])[:, None]
    # With S = L L', tr(S1^-1 S0) + e' S1^-1 e is the squared norm of L1^-1 [L0, e].
    solved = [
        ops.solve_triangular(own, ops.concatenate([other, shift], axis=1), lower=True)
        for own, other in (roots, roots[::-1])
    ]
    return (sum(ops.sum(ops.square(each)) for each in solved) - 2 * width) / 4
