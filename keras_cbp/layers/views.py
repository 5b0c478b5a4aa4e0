"""Cropping, flipping and recolouring a batch on the device."""

from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.settings.augmentation import with_margin


def as_rgb(images: Tensor) -> Tensor:
    """Grey images, with or without a channel axis, get three channels."""
    if len(images.shape) == 3:
        images = images[..., None]
    return ops.repeat(images, 3, axis=-1) if images.shape[-1] == 1 else images


def drawn_for(batch: dict[str, Tensor], domain: str) -> tuple[Tensor, Tensor]:
    return batch.get(f"{domain}_view"), batch.get(f"{domain}_texture")


def view(
    images: Tensor, size: tuple[int, int] | None, views: Tensor = None, textures: Tensor = None
) -> Tensor:
    """The images with whatever augmentation was drawn for them."""
    images = plain_view(images, size) if views is None else apply_views(images, views, size)
    return images if textures is None else add_texture(images, textures)


def apply_views(images: Tensor, views: Tensor, size: tuple[int, int] | None) -> Tensor:
    """Each image's own view, as `draw_views` describes it, resized to `size`.

    Bilinear resampling is two matrix products here, which every backend compiles.
    """
    count, height, width, channels = images.shape
    size = size or (height, width)
    rows = _resampling(views[:, 0], views[:, 2], height, size[0])
    columns = _resampling(views[:, 1], views[:, 3], width, size[1])
    pixels = ops.reshape(ops.cast(images, "float32"), (count, height, width * channels))
    # The channels stay merged with a long axis, since CPUs are slow over a last axis of 3.
    pixels = ops.reshape(ops.einsum("bhk,byh->bky", pixels, rows), (count, width, -1))
    pixels = ops.reshape(ops.matmul(columns, pixels), (count, -1, size[0]))
    gain, offset = (ops.tile(views[:, None, at : at + channels], (1, 1, size[1])) for at in (4, 7))
    pixels = ops.transpose(pixels, (0, 2, 1)) * gain + offset
    return ops.reshape(pixels, (count, *size, channels))


def add_texture(images: Tensor, textures: Tensor) -> Tensor:
    """Lay coarse noise, as `draw_textures` gives it, over images, in units of their contrast."""
    _, height, width, channels = images.shape
    stretched = ops.image.resize(textures[..., :channels], (height, width))
    return images + stretched * ops.std(images, axis=(1, 2), keepdims=True)


def plain_view(images: Tensor, size: tuple[int, int] | None) -> Tensor:
    """The centre of images stored with a margin; any others whole, resized if need be."""
    stored = tuple(images.shape[1:3])
    if size is not None and stored != size and stored == with_margin(size):
        top, left = (stored[0] - size[0]) // 2, (stored[1] - size[1]) // 2
        images = images[:, top : top + size[0], left : left + size[1]]
    return ops.cast(images, "float32") if size is None else resized(images, size)


def resized(images: Tensor, size: tuple[int, int]) -> Tensor:
    """Antialiased and bilinear, in float32. TensorFlow's own kernel for this cannot be compiled."""
    images = ops.cast(images, "float32")
    if tuple(images.shape[1:3]) == size:
        return images
    _, height, width, _ = ops.shape(images)
    images = ops.einsum("yh,bhwc->bywc", _averaging(height, size[0]), images)
    return ops.einsum("xw,bywc->byxc", _averaging(width, size[1]), images)


def _averaging(old: int | Tensor, new: int) -> Tensor:
    """Each new pixel's weights on the old ones: a triangle as wide as the larger pixels."""
    scale = ops.cast(old, "float32") / new
    centres = (ops.arange(new, dtype="float32") + 0.5) * scale - 0.5
    distances = ops.abs(centres[:, None] - ops.cast(ops.arange(old), "float32"))
    weights = ops.relu(1 - distances / ops.maximum(scale, 1.0))
    return weights / ops.sum(weights, axis=1, keepdims=True)


def _resampling(start: Tensor, extent: Tensor, old: int, new: int) -> Tensor:
    centres = (ops.arange(new, dtype="float32") + 0.5) / new
    positions = ops.clip((start[:, None] + extent[:, None] * centres) * old - 0.5, 0, old - 1)
    return ops.relu(1 - ops.abs(positions[..., None] - ops.arange(old, dtype="float32")))
