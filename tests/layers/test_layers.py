import keras
import numpy as np
import pytest
from helpers import array, gradient, values
from keras import ops

from keras_cbp.data.batching.views import draw_textures, draw_views
from keras_cbp.layers import networks
from keras_cbp.layers.alignment import Alignment
from keras_cbp.layers.fused_normalisation import FusedBatchNormalization
from keras_cbp.layers.memories import NegativeQueue, RunningMoments
from keras_cbp.layers.views import add_texture, apply_views, plain_view
from keras_cbp.losses import gaussian_kl
from keras_cbp.losses.moments import mean_and_covariance
from keras_cbp.settings.augmentation import PHOTOS, Augmentation

RANDOM = np.random.default_rng(0)
IMAGES = RANDOM.integers(0, 256, (3, 16, 16, 3)).astype("uint8")


def test_each_image_gets_its_own_view():
    plain = [1, 1, 1, 0, 0, 0]
    views = np.float32(
        [
            [0, 0, 0.5, 0.5, *plain],
            [0.5, 1, 0.5, -0.5, *plain],
            [0, 0.5, 0.5, 0.5, -1, -1, -1, 255, 255, 255],
        ]
    )
    found = array(apply_views(ops.convert_to_tensor(IMAGES), ops.convert_to_tensor(views), (8, 8)))
    assert np.allclose(
        found, [IMAGES[0, :8, :8], IMAGES[1, 8:, :7:-1], 255 - IMAGES[2, :8, 8:]], atol=0.01
    )
    assert np.array_equal(array(plain_view(IMAGES, (14, 14))), IMAGES[:, 1:15, 1:15])


def test_photo_views_stay_inside_and_half_are_flipped():
    top, left, height, width = draw_views(PHOTOS, 2000, RANDOM)[:, :4].T
    edges = np.array([top, left, top + height, left + width])
    assert edges.min() >= -1e-6 and edges.max() <= 1 + 1e-6
    assert 0.299 < np.abs(height * width).min() < 0.31 and 0.45 < np.mean(width < 0) < 0.55


@pytest.mark.parametrize(("invert", "patterns"), [(False, 1), (True, 2), ("channels", 8)])
def test_inverting_turns_whole_images_or_single_channels(invert, patterns):
    views = draw_views(Augmentation(invert=invert), 200, np.random.default_rng(0))
    assert len(np.unique(views[:, 4:7], axis=0)) == patterns
    assert np.array_equal(views[:, 7:], 255 * (views[:, 4:7] < 0))


def test_texture_is_smooth_and_follows_each_images_contrast():
    textures = np.repeat(draw_textures(1.0, 1, np.random.default_rng(0)), 3, axis=0)
    images = IMAGES[:1] * np.float32([1, 0.5, 0])[:, None, None, None]
    added = array(add_texture(*map(ops.convert_to_tensor, (images, textures)))) - images
    assert np.allclose(added[0], 2 * added[1], atol=1e-3) and not added[2].any()
    assert np.corrcoef(added[0, 1:].ravel(), added[0, :-1].ravel())[0, 1] > 0.7


def test_fused_normalisation_is_the_stock_one():
    maps, weights = RANDOM.normal(2, 3, (2, 4, 5, 5, 3)).astype("float32")
    results = []
    for layer in (keras.layers.BatchNormalization(), FusedBatchNormalization()):
        outputs = array(layer(maps, training=True))
        state = values(layer.weights)
        with keras.StatelessScope([(each, each.value) for each in layer.weights]):
            slopes = gradient(
                lambda x, layer=layer: ops.multiply(layer(x, training=True), weights), maps
            )
        results.append([outputs, *state, *slopes])
    assert all(np.allclose(a, b, atol=1e-4) for a, b in zip(*results, strict=True))


def test_the_queue_holds_the_newest_and_marks_empty_slots():
    queue = NegativeQueue(5, 1)
    seen = [
        array(queue.push(ops.full((2, 2, 1), float(n)), ops.full((2, 2), n))[1])[0].tolist()
        for n in range(3)
    ]
    assert seen == [[0, 0, -1, -1, -1], [1, 1, 0, 0, -1], [2, 2, 1, 1, 0]]


def test_moments_accumulate_from_the_first_batch():
    first, second = RANDOM.normal(size=(2, 9, 3)).astype("float32")
    running = RunningMoments(3)
    running.update(ops.convert_to_tensor(first), 0.25)
    mean, covariance = running.update(ops.convert_to_tensor(second), 0.25)
    assert np.allclose(array(mean), 0.25 * first.mean(0) + 0.75 * second.mean(0), atol=1e-6)
    assert np.allclose(
        array(covariance), 0.25 * np.cov(first.T) + 0.75 * np.cov(second.T), atol=1e-5
    )


def test_inputs_descend_the_kl_and_the_confusion_network_climbs_it():
    first, second = RANDOM.normal(size=(2, 20, 3)).astype("float32")
    confusion = networks.confusion_network((3,))
    alignment, kernel = Alignment(3, confusion), confusion.trainable_weights[0]

    def slopes(loss):
        def with_kernel(points, value):
            state = [(each, value if each is kernel else each.value) for each in alignment.weights]
            with keras.StatelessScope(state):
                return loss(points, ops.convert_to_tensor(second))

        return gradient(with_kernel, first, kernel.numpy())

    plain = slopes(
        lambda *both: gaussian_kl(*(mean_and_covariance(confusion(x)) for x in both), 0.01)
    )
    played = slopes(lambda *both: alignment.divergence(*both, 0.0, 0.01))
    assert np.allclose(played[0], plain[0], atol=1e-4) and np.allclose(
        played[1], -plain[1], atol=1e-4
    )
