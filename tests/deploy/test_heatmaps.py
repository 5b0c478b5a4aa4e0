"""On images whose evidence is one red or green square, at a known place among grey ones."""

import json

import keras
import numpy as np
import pytest
from helpers import solve
from PIL import Image

import keras_cbp
from keras_cbp import InputError
from keras_cbp.deploy import heatmaps
from keras_cbp.solvers.head import flattened, unfamiliar_below

pytestmark = pytest.mark.once
COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0)}


def marked(name, row, column, random):
    pixels = random.normal(128, 4, (28, 28, 3)).astype("uint8")
    pixels[7 * row : 7 * row + 7, 7 * column : 7 * column + 7] = COLOURS[name]
    return pixels


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("squares"), np.random.default_rng(0)
    for domain, cells in (("lab", np.ndindex(4, 4)), ("field", [(0, 0), (3, 1), (1, 3)])):
        for row, column in cells:
            for name in COLOURS:
                (root / domain / name).mkdir(parents=True, exist_ok=True)
                image = Image.fromarray(marked(name, row, column, random))
                image.save(root / domain / name / f"{row}{column}.png")
    return root


@pytest.mark.parametrize("family", ["cnn", "dinov2"])
def test_the_glow_is_on_the_evidence(squares, presets, tmp_path, family):
    keras.utils.set_random_seed(0)
    layers = [keras.layers.Rescaling(1 / 128, -1), keras.layers.Conv2D(16, 3, activation="relu")]
    keras.Sequential([keras.Input((28, 28, 3)), *layers]).save(tmp_path / "cnn.keras")
    name = presets.get(family, str(tmp_path / "cnn.keras"))
    settings = {"backbone.name": name, "augment.min_area": 1.0, "outputs.model": True}
    run = solve(squares, presets, tmp_path / "run", settings)
    assert json.loads((run / "metrics.json").read_text())["target_accuracy"] == 100
    keras_cbp.predict(run, squares / "field", heatmaps=tmp_path / "heat", verbose=False)
    files = sorted(tmp_path.glob("heat/*/*.png.heat.png"))
    assert len(files) == 6
    for file in files:
        plain, shown = np.split(np.asarray(Image.open(file), float), 2, axis=1)
        # How far the red channel has gone from dimmed to glowing, whatever the pixel's colour.
        dim, full = 0.35 * plain.mean(axis=2), 0.6 * plain[..., 0] + 102
        glow = (shown[..., 0] - dim) / (full - dim)
        cells, own = glow.reshape(4, 56, 4, 56).mean((1, 3)), tuple(map(int, file.name[:2]))
        # A cover is larger than the square, so the glow spreads to the cells that touch it.
        apart = np.abs(np.indices((4, 4)).T - own).max(axis=2).T > 1
        assert cells[own] > 0.5 and cells[own] > 2 * cells[apart].max()
    for folder, message in ((tmp_path / "heat", "exists"), (squares / "field" / "heat", "mix")):
        with pytest.raises(InputError, match=message):
            keras_cbp.predict(run, squares / "field", heatmaps=folder)


def test_a_view_that_turns_unfamiliar_is_no_evidence():
    probabilities = np.tile([0.9, 0.1], (heatmaps.VIEWS, 1))
    probabilities[-1] = 0.6, 0.4
    output = flattened(probabilities, np.arange(heatmaps.VIEWS) != 1).astype("float32")
    cells = heatmaps.heat(output, {"unfamiliar_below": unfamiliar_below(2)})
    assert abs(cells[0, 0]) < 1e-3 and cells[-1, -1] == pytest.approx(np.log(9 / 1.5), abs=1e-3)
