"""Time and host memory as a data set grows, on Linux. Prints the table of docs/speed.md.

    python benchmarks/scale.py

The images are 64 x 64 JPEG files, and the network is tiny, so that handling data is what shows.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

CLI = Path(__file__).absolute().parent.parent / "cli.py"
CASES = ((4_000, 10), (40_000, 10), (40_000, 1_000))
SETTINGS = (
    "backbone={name: small_cnn, filters: 4, image_size: 64}",
    "train={steps: 20, baseline: false}",
)


def write_images(root, count, classes):
    random = np.random.default_rng(0)
    for index in range(count):
        folder = root / ("target" if index % 2 else f"source/{index // 2 % classes}")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (8, 8, 3), "uint8")).resize((64, 64)).save(
            folder / f"{index}.jpg"
        )


def measure(root, *arguments):
    """Seconds until the data are ready, seconds in all, and the peak of memory in MB."""
    began, ready, peak = time.perf_counter(), 0.0, 0
    env = os.environ | {"KERAS_CBP_CACHE": str(root / "cache"), "PYTHONUNBUFFERED": "1"}
    with (root / "log").open("w") as log:
        process = subprocess.Popen([sys.executable, CLI, *arguments], cwd=root, env=env, stdout=log)
        while process.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = int(found[1]) if found else peak
            if not ready and "source images" in (root / "log").read_text():
                ready = time.perf_counter() - began
            time.sleep(0.05)
    assert process.returncode == 0
    return ready, time.perf_counter() - began, peak / 1e3


def main():
    print(
        "| images | classes | start-up, cold (s) | warm (s) | "
        "whole `fit`, warm (s) | `fit` (MB) | `predict` (MB) |"
    )
    print("|---" * 7 + "|")
    for count, classes in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch)
            write_images(root, count, classes)
            fit = ["fit", "--source", "source", "--target", "target", "--out", "run", "--overwrite"]
            fit += [part for setting in SETTINGS for part in ("--set", setting)]
            cold, warm = measure(root, *fit), measure(root, *fit)
            predicting = measure(root, "predict", "run", "target", "--out", "p.csv")
        cells = (f"{value:.1f}" for value in (cold[0], *warm[:2]))
        print(
            f"| {count:,} | {classes:,} | {' | '.join(cells)} | "
            f"{max(cold[2], warm[2]):.0f} | {predicting[2]:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
