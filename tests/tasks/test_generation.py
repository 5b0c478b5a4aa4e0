import keras
import numpy as np
import pytest
from helpers import invoke, metrics
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import keras_cbp
from keras_cbp import InputError
from keras_cbp.reports.inception_score import inception_score

TINY = {
    "method.image_size": 8,
    "method.filters": 4,
    "method.noise_width": 4,
    "train.batch_size": 32,
}


@pytest.mark.once
def test_the_inception_score():
    assert np.allclose(inception_score(np.tile(np.eye(4), (10, 1))), (4, 0))
    assert np.allclose(inception_score(np.full((40, 4), 0.25)), (1, 0))
    mixed = np.tile([[0.9, 0.1], [0.1, 0.9]], (10, 1))
    assert np.isclose(inception_score(mixed)[0], np.exp(0.9 * np.log(1.8) + 0.1 * np.log(0.2)))


@pytest.mark.once
@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("MinMaxGenerator", {"width": 4}),
        ("WGAN", {"repeats": 2, "clip": 0.1}),
        ("MMDGAN", {"repeats": 2, "clip": 0.1, "width": 4}),
        ("ImprovedGAN", {"width": 8, "rows": 4}),
    ],
)
def test_it_learns_the_colour_of_the_images(method, settings):
    keras.utils.set_random_seed(0)
    random, orange = np.random.default_rng(0), np.array([200, 120, 40])
    images = random.normal(orange, 15, (200, 8, 8, 3)).clip(0, 255).astype("uint8")
    model = getattr(keras_cbp, method)(
        image_size=8, filters=4, noise_width=4, learning_rate=3e-3, **settings
    )
    model.compile(steps_per_execution=10)
    model.fit(keras_cbp.pair(images, None, 32), steps_per_epoch=400, verbose=0)
    drawn = model.predict(random.normal(size=(64, 4)), verbose=0)
    assert np.abs(drawn.mean(axis=(0, 1, 2)) - orange).max() < 30


def test_a_run_scores_shows_and_generates(photos, finished, tmp_path):
    settings = TINY | {"train.steps": 2, "score": {"classifier": str(finished), "count": 40}}
    run = keras_cbp.run(
        "generation_mnist", photos / "flat", out=tmp_path / "run", settings=settings, verbose=False
    )
    assert "Samples" in (run / "report.html").read_text()
    assert sum(metrics(run)["class_shares"]) == pytest.approx(1)
    assert EventAccumulator(str(run / "tensorboard")).Reload().Images("samples")[-1].width == 80
    invoke("generate", run, "--count", 3, "--out", tmp_path / "drawn")
    assert [Image.open(file).size for file in (tmp_path / "drawn").iterdir()] == [(8, 8)] * 3
    with pytest.raises(InputError, match="exists"):
        invoke("generate", run, "--count", 3, "--out", tmp_path / "drawn")
    with pytest.raises(InputError, match="Use 'generate'"):
        invoke("predict", run, photos / "flat", "--out", tmp_path / "p.csv")
