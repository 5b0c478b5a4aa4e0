import gc
import os

import pytest
from hypothesis import settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Tests run side by side, and idle OpenMP threads spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
# The models are so small that compiling takes longer than running.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
gc.set_threshold(200_000, 20, 50)  # As in the command line.
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    config.addinivalue_line("markers", "once: the same on every backend, so run on TensorFlow only")
    config.addinivalue_line("markers", "optimised: with TensorFlow's graph optimiser, as users run")


def pytest_collection_modifyitems(config, items):
    if os.environ.get("KERAS_BACKEND", "tensorflow") != "tensorflow":
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("once")])
        items[:] = [item for item in items if not item.get_closest_marker("once")]


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["KERAS_CBP_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def fresh_names():
    """Layer names can decide the order of a sum, so they must not depend on earlier tests."""
    import keras

    keras.backend.clear_session(free_memory=False)


@pytest.fixture(autouse=True)
def plain_graphs(request):
    """As on JAX, optimising these small graphs takes longer than running them."""
    import keras

    # `finished` is made with the optimiser, and a run that repeats it must round alike.
    optimised = request.node.get_closest_marker("optimised") or "finished" in request.fixturenames
    if keras.backend.backend() == "tensorflow" and not optimised:
        import tensorflow as tf

        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
        request.addfinalizer(
            lambda: tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})
        )


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_CBP_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """`lab/` and `field/` in class folders, and `flat/`: the field's images without labels."""
    import helpers

    return helpers.write_domains(tmp_path_factory.mktemp("photos"))


@pytest.fixture(scope="session")
def finished(photos, tmp_path_factory):
    """A whole run on those photos."""
    import helpers
    import keras

    keras.backend.clear_session(free_memory=False)
    out = tmp_path_factory.mktemp("runs") / "finished"
    return helpers.run(photos, out, {"outputs.report": True, "train.baseline": True})


@pytest.fixture(scope="session")
def presets(tmp_path_factory):
    import helpers

    return helpers.write_presets(tmp_path_factory.mktemp("presets"))


@pytest.fixture(scope="session")
def edges(tmp_path_factory):
    """In place of `presets`: a backbone that tells stripes apart, without training."""
    import keras

    keras.utils.set_random_seed(0)
    layers = [keras.layers.Rescaling(1 / 128, -1), keras.layers.Conv2D(32, 5, activation="relu")]
    file = tmp_path_factory.mktemp("backbone") / "edges.keras"
    keras.Sequential([keras.Input((28, 28, 3)), *layers]).save(file)
    return {"dinov2": str(file)}
