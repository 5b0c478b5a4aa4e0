"""Pseudo-labels from the features' own geometry, independent of any head."""

from typing import Any

import keras
import numpy as np
from keras import ops

from keras_cbp import losses
from keras_cbp.backends import Tensor, adapter
from keras_cbp.engine.step import Tensors
from keras_cbp.errors import InputError
from keras_cbp.losses.geometry import unit
from keras_cbp.methods.terms.term import Term, ramped_mean

# Until then the class centres rest on too few images for their votes to be worth keeping.
_WARM_UP = 0.04
_DECAY = 0.98  # Running means span about 50 batches.
_TEMPERATURE = 0.05
_NEIGHBOURS = 10
_NEIGHBOUR_SHARE = 0.8
_DOUBT = 0.3  # Neighbours whose weights sum to this get half their say.
_SETTLED = 3.0  # So many target images earn a class half of the target's say in its centre.
# Trust rises from 0 to 1 over this range of the target's closeness to the source's class centres,
# as a share of the source's own. Office-31 lies above it, and MNIST-M under DINOv2 below.
_CLOSENESS = (0.45, 0.55)
_TRUST_RATE = 0.1
_BIAS_RATE = 0.05
_PROBE_RATE = 20.0  # Its inputs are unit vectors, so its weights must grow large.
_PROBE_DECAY = 0.999
_PROBE_SAY = 0.5  # The power of its probabilities. It knows only the source, and is overconfident.
_NEVER = -1e4


class NeighbourVote(Term):
    """Labels a target image by the nearest class centre, and by its nearest remembered images.

    Each domain has `vote_memory` slots, addressed by image index. Source images vote with their
    true labels, which keeps a target that hardly differs from the source at the source's accuracy.
    Nothing presumes balanced classes, unless `target_shares` says so.

    Nearness weighs all directions alike, though few may tell the classes apart. So the vote is
    multiplied by that of a linear probe, which learns from the source's labels alone.

    In a target far from every class, neighbours share a background or a lighting rather than a
    class. There the vote abstains.
    """

    key = "vote"

    def __init__(self, settings: Any, width: int, classes: int) -> None:
        super().__init__(settings, width, classes)
        size, shares = settings.vote_memory, settings.target_shares
        if shares is not None and (len(shares) != classes or not sum(shares)):
            raise InputError(f"target_shares must give {classes} shares, in the classes' order.")
        self.classes, self.size = classes, size
        self.shares = None if shares is None else np.array(shares, "float32") / sum(shares)

        def state(name: str, *shape: int) -> keras.Variable:
            return self.add_weight(shape, "zeros", trainable=False, name=name)

        # The first index is the domain: source, then target.
        self.sums, self.counts = state("sums", 2, classes, width), state("counts", 2, classes)
        self.vectors, self.votes = (
            state("vectors", 2 * size, width),
            state("votes", 2 * size, classes),
        )
        self.bias, self.closeness = state("bias", classes), state("closeness", 2)
        self.means, self.batches = state("means", 2, width), state("batches")
        self.probe = state("probe", width, classes)

    def extract(self, method: keras.Model, features: Tensors, batch: Tensors) -> Tensors:
        warm = method.progress > _WARM_UP
        with adapter().exact_float32():
            return {"votes": self.vote(features["source"], features["target"], batch, warm)}

    def pseudo_labels(self, features: Tensors) -> Tensor:
        return features["votes"]

    def loss(
        self, method: keras.Model, logits: list[Tensor], features: Tensors, batch: Tensors
    ) -> Tensor:
        votes = features["votes"]
        method.log("vote_trust", ops.mean(ops.sum(votes, axis=1)))
        return sum(ramped_mean(method, losses.cross_entropy(each, votes)) for each in logits)

    def vote(self, source: Tensor, target: Tensor, batch: Tensors, remember: Tensor) -> Tensor:
        """Soft labels for `target`, each summing to the trust that the vote deserves.

        Until `remember` is true it only measures that trust, and keeps no vote for later.
        """
        centred = self._centred(unit(ops.stop_gradient(ops.stack([source, target]))))
        points, truth = unit(centred), ops.one_hot(batch["labels"], self.classes)
        slots = ops.concatenate(
            [batch["source_index"] % self.size, batch["target_index"] % self.size + self.size]
        )
        count = source.shape[0]

        by_centre = self._by_centre(points[1])
        by_neighbours = self._by_neighbours(points[1], slots[count:])
        votes = (1 - _NEIGHBOUR_SHARE) * by_centre + _NEIGHBOUR_SHARE * by_neighbours
        by_probe = _PROBE_SAY * self._by_probe(points, truth)
        votes = ops.softmax(ops.log(votes + 1e-20) + by_probe + self.bias.value + self._prior())
        sharpened = _normalised(ops.square(votes))

        kept = ops.cast(remember, "float32")
        members = ops.stack([truth, kept * sharpened])
        self.sums.assign(_DECAY * self.sums.value + ops.einsum("dbk,dbw->dkw", members, centred))
        self.counts.assign(_DECAY * self.counts.value + ops.sum(members, axis=1))
        self._store(
            slots, ops.reshape(points, (2 * count, -1)), ops.concatenate([truth, kept * votes])
        )
        if self.shares is not None:
            found, shares = ops.mean(sharpened, axis=0), ops.convert_to_tensor(self.shares)
            excess = (found - shares) / ops.maximum(shares, 0.3 / self.classes)
            self.bias.assign(ops.clip(self.bias.value - _BIAS_RATE * kept * excess, -10, 10))
        return sharpened * self._trust(points, 1 - kept)

    def _trust(self, points: Tensor, measuring: Tensor) -> Tensor:
        """Settled early, since training on the vote draws the target closer, right or wrong."""
        cosines = ops.matmul(points, ops.transpose(unit(self.sums.value[0])))
        latest = ops.mean(ops.max(cosines, axis=2), axis=1)
        closeness = self.closeness.value + measuring * _TRUST_RATE * (latest - self.closeness.value)
        self.closeness.assign(closeness)
        low, high = _CLOSENESS
        return ops.clip((closeness[1] / ops.maximum(closeness[0], 1e-6) - low) / (high - low), 0, 1)

    def _centred(self, points: Tensor) -> Tensor:
        """Each domain less its own running mean."""
        batches = _DECAY * self.batches.value + 1
        means = self.means.value + (ops.mean(points, axis=1) - self.means.value) / batches
        self.batches.assign(batches)
        self.means.assign(means)
        return points - means[:, None]

    def _by_centre(self, points: Tensor) -> Tensor:
        centres = self.sums.value / (self.counts.value[..., None] + 1e-6)
        images = ops.sum(self.votes.value[self.size :], axis=0)[:, None]
        say = 0.5 * images / (images + _SETTLED)
        cosines = ops.matmul(points, ops.transpose(unit((1 - say) * centres[0] + say * centres[1])))
        return ops.softmax(cosines / _TEMPERATURE + self.bias.value + self._prior())

    def _by_probe(self, points: Tensor, truth: Tensor) -> Tensor:
        """One step of logistic regression on the source, and then the target's logits."""
        errors = truth - ops.softmax(ops.matmul(points[0], self.probe.value))
        step = ops.matmul(ops.transpose(points[0]), errors) / truth.shape[0]
        probe = _PROBE_DECAY * self.probe.value + _PROBE_RATE * step
        self.probe.assign(probe)
        return ops.matmul(points[1], probe)

    def _by_neighbours(self, points: Tensor, own: Tensor) -> Tensor:
        cosines = ops.transpose(ops.matmul(self.vectors.value, ops.transpose(points)))
        usable = ops.logical_and(
            ops.sum(self.votes.value, axis=1) > 0,
            ops.not_equal(own[:, None], ops.arange(2 * self.size)),
        )
        nearest, slots = ops.top_k(ops.where(usable, cosines, 0.0), _NEIGHBOURS)
        weights = ops.relu(nearest) ** 3
        tally = ops.einsum("bn,bnk->bk", weights, ops.take(self.votes.value, slots, axis=0))
        return tally / (ops.sum(weights, axis=1, keepdims=True) + _DOUBT)

    def _prior(self) -> Tensor:
        """Rules out the classes whose share is zero."""
        possible = np.ones(self.classes) if self.shares is None else self.shares
        return ops.convert_to_tensor(np.where(possible > 0, 0, _NEVER), "float32")

    def _store(self, slots: Tensor, vectors: Tensor, votes: Tensor) -> None:
        # Rows that share a slot all write the first one's values, so order cannot matter.
        first = ops.argmax(ops.cast(ops.equal(slots[:, None], slots), "int32"), axis=1)
        for memory, rows in ((self.vectors, vectors), (self.votes, votes)):
            memory.assign(
                ops.scatter_update(memory.value, slots[:, None], ops.take(rows, first, axis=0))
            )


def _normalised(rows: Tensor) -> Tensor:
    return rows / ops.sum(rows, axis=-1, keepdims=True)
