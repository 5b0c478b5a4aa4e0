from dataclasses import dataclass

import numpy as np
import pytest

from keras_cbp.solvers.problem import Problem

WIDTH = 48


@dataclass
class World:
    """Features like a real backbone's: classes in a narrow cone, and a target that has moved."""

    classes: int = 4
    noise: float = 0.045

    def __post_init__(self):
        self.random = np.random.default_rng(0)
        axes = np.linalg.qr(self.random.normal(size=(WIDTH, WIDTH)))[0]
        self.common, self.elsewhere, self.away = axes[:3]
        self.centres = 0.25 * axes[3 : 3 + self.classes]
        # Part of the shift makes every image look like class 0.
        self.shift = 0.4 * self.away + self.centres[0] - self.centres.mean(axis=0)
        self.names = 0.3 * self.centres + axes[-1]

    def images(self, counts, shifted=True):
        labels = self.random.permutation(np.repeat(np.arange(len(counts)), counts))
        noise = self.random.normal(0, self.noise, (len(labels), WIDTH))
        return (self.common + self.centres[labels] + shifted * self.shift + noise).astype(
            "f4"
        ), labels

    def junk(self, count):
        noise = self.random.normal(0, 0.06, (count, WIDTH))
        return (0.3 * self.common + self.elsewhere + noise).astype("f4")

    def problem(self, counts=(40, 40, 40, 40), source=(30, 30, 30, 30), shifted=True, **more):
        """And the target's true classes."""
        target, truth = self.images(counts, shifted)
        return Problem(target, self.classes, *self.images(source, False), **more), truth


@pytest.fixture
def world():
    return World()


@pytest.fixture
def make_world():
    return World
