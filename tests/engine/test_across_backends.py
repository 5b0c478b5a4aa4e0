import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from helpers import ROOT

pytestmark = pytest.mark.once
BACKENDS = [name for name in ("torch", "jax", "tensorflow") if find_spec(name)]

SCRIPT = """
import sys
import keras, numpy as np, helpers, keras_cbp

name, previous = sys.argv[1:]
random = np.random.default_rng(0)
labels = np.arange(16) % 2
images = np.stack([helpers.stripes(label, random, 8) for label in labels])
data = keras_cbp.pair((images, labels), images // 2, 8, augment={"jitter": 0.1, "flip": True})
backbone = keras_cbp.load_backbone("small_cnn", image_size=8, filters=2)
model = keras_cbp.CBPUDA(backbone, 2, width=8, negatives=24, mcc_weight=1.0, im_weight=0.1)
helpers.fill_with_known_weights(model)
model.compile()
model.fit(data, steps_per_epoch=4, total_steps=6, verbose=0)
model.save(f"{name}.keras")
results = {"weights": np.concatenate([each.ravel() for each in model.get_weights()])}

other = keras_cbp.load_model(f"{previous}.keras")
for label, each in (("own", model), ("loaded", other)):
    results[label] = each.predict(images, verbose=0)
    each.fit(data, steps_per_epoch=2, verbose=0)
    results[f"{label}_on"] = each.predict(images, verbose=0)
np.savez(name, **results)
"""


@pytest.mark.skipif(len(BACKENDS) < 2, reason="needs the jax or torch extra")
def test_backends_agree_and_train_on_from_each_others_files(tmp_path):
    for name, previous in zip(BACKENDS, [BACKENDS[0], *BACKENDS], strict=False):
        env = os.environ | {
            "KERAS_BACKEND": name,
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests")]),
        }
        subprocess.run(
            [sys.executable, "-c", SCRIPT, name, previous], cwd=tmp_path, env=env, check=True
        )
    first, *others = (np.load(tmp_path / f"{name}.npz") for name in BACKENDS)
    assert np.abs(first["own"] - first["own_on"]).max() > 1e-2
    for other in others:
        assert np.allclose(other["weights"], first["weights"], atol=1e-3, rtol=1e-4)
        assert np.allclose(other["loaded"], first["own"], atol=1e-4)
        assert np.allclose(other["loaded_on"], first["own_on"], atol=1e-4)
