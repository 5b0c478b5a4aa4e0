"""However a run is cut off, the same command ends with the weights of an unbroken one."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import TINY, checkpoint, cli, command, run

from keras_cbp.runs import training

pytestmark = [
    pytest.mark.optimised,
    pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals and limits"),
]
# Dropout, augmentation and an optimiser with state.
SETTINGS = TINY | {
    "backbone.name": "minmax_cnn",
    "backbone.image_size": 8,
    "backbone.filters": 2,
    "augment.jitter": 0.1,
}


def test_resuming_is_exact(photos, tmp_path, monkeypatch):
    unbroken = run(photos, tmp_path / "unbroken", SETTINGS)
    save = training.checkpoints.save

    def save_then_stop(path, state, history):
        save(path, state, history)
        if history[-1]["step"] == 14:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "_SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(training, "_SAVING_SHARE", 1e9)
        patch.setattr(training.checkpoints, "save", save_then_stop)
        run(photos, tmp_path / "broken", SETTINGS)
    assert all(
        map(
            np.array_equal,
            checkpoint(run(photos, tmp_path / "broken", SETTINGS)),
            checkpoint(unbroken),
            strict=True,
        )
    )


@pytest.mark.once
def test_a_full_disk_then_ctrl_c_then_kill(photos, tmp_path):
    import resource

    settings = TINY | {"train.steps": 1500, "augment.jitter": 0.1}
    arguments = (
        "fit",
        "--source",
        photos / "lab",
        "--target",
        photos / "field",
        "--out",
        tmp_path / "run",
    )
    saved = tmp_path / "run" / "checkpoints" / "model.npz"

    full = cli(
        *arguments,
        settings=settings,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000,) * 2),
    )
    assert (
        full.returncode == 1 and "Free some space" in full.stderr and "Traceback" not in full.stderr
    )
    assert not saved.exists()

    for stop, status in ((signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGKILL, -9)):
        before = saved.exists() and saved.stat().st_mtime_ns
        process = subprocess.Popen(
            command(*arguments, settings=settings),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while process.poll() is None and (saved.exists() and saved.stat().st_mtime_ns) == before:
            time.sleep(0.02)
        process.send_signal(stop)
        said = process.communicate()[1]
        assert "Traceback" not in said and process.returncode == status
        assert ("memory" in said) == (stop == signal.SIGKILL)

    resumed, unbroken = (run(photos, tmp_path / name, settings) for name in ("run", "unbroken"))
    assert all(map(np.array_equal, checkpoint(resumed), checkpoint(unbroken), strict=True))
    assert not list(resumed.rglob(".partial*"))
