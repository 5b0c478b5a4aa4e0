import os
import socket
import subprocess

import keras
import numpy as np
import pytest
from helpers import TINY, checkpoint, command, invoke

ON_JAX = keras.backend.backend() == "jax"
SETTINGS = TINY | {"train.steps": 4, "augment.jitter": 0.1, "train.distributed": True}
MIN_MAX = {key: value for key, value in SETTINGS.items() if key != "method.negatives"}
MIN_MAX |= {"method.name": "minmax", "method.width": 4, "method.optimizer": "sgd"}


def arguments(photos, out, name="fit"):
    return name, "--source", photos / "lab", "--target", photos / "field", "--out", out


def two_devices():
    return [{"XLA_FLAGS": "--xla_force_host_platform_device_count=2"}]


def two_processes():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    shared = {"JOB_ADDRESSES": address, "NUM_PROCESSES": "2"}
    return [
        {
            f"KERAS_DISTRIBUTION_{key}": value
            for key, value in (shared | {"PROCESS_ID": number}).items()
        }
        | {"JAX_COORDINATOR_BIND_ADDRESS": address}
        for number in "01"
    ]


@pytest.mark.skipif(not ON_JAX, reason="only JAX distributes")
@pytest.mark.parametrize(("hosts", "settings"), [(two_devices, MIN_MAX), (two_processes, SETTINGS)])
def test_it_matches_one_device(photos, tmp_path, hosts, settings):
    # The two processes sweep, in a folder that they share.
    swept = ["--over", "train.seed=0"] * (hosts is two_processes)
    spread = arguments(photos, tmp_path / "spread", "sweep" if swept else "fit")
    processes = [
        subprocess.Popen(
            command(*spread, *swept, settings=settings),
            env=os.environ | env | {"JAX_PLATFORMS": "cpu"}, stdout=subprocess.PIPE, text=True,
        )
        for env in hosts()
    ]  # fmt: skip
    try:
        alone = tmp_path / "alone"
        invoke(*arguments(photos, alone), settings=settings | {"train.distributed": False})
        for process in processes:
            assert "on 2 devices" in process.communicate(timeout=200)[0] and process.returncode == 0
    finally:
        for process in processes:
            process.kill()
    run = tmp_path / "spread" / ("seed=0" if swept else "")
    for found, expected in zip(checkpoint(run), checkpoint(alone), strict=True):
        assert np.allclose(found, expected, atol=1e-3, rtol=1e-3)
    assert (run / "model.keras").exists() and (run.parent / "results.md").exists() == bool(swept)


@pytest.mark.skipif(ON_JAX, reason="JAX distributes")
def test_other_backends_say_that_they_use_one_device(photos, tmp_path):
    assert "uses one device" in invoke(*arguments(photos, tmp_path), settings=SETTINGS)
