"""What the machine offers, found without importing a framework."""

import os
import platform
import shutil
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def cpu_has_bfloat16() -> bool:
    info = Path("/proc/cpuinfo")
    return info.exists() and not {"avx512_bf16", "amx_bf16"}.isdisjoint(info.read_text().split())


@cache
def has_nvidia_gpu() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return False
    return subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout.startswith(b"GPU")


def has_apple_gpu() -> bool:
    return (platform.system(), platform.machine()) == ("Darwin", "arm64")


def gpu_backends() -> list[str]:
    """The backends whose installed builds are made for this machine's GPU, the fastest first."""
    if has_apple_gpu():
        return ["torch"] if _holds("torch", "lib") else []
    if not has_nvidia_gpu():
        return []
    signs = {"jax": ("jax_plugins", "xla_cuda*"), "torch": ("torch", "lib/*torch_cuda*")}
    return [backend for backend, sign in signs.items() if _holds(*sign)]


def idle_gpu_advice(backend: str) -> str | None:
    """What to do, given that `backend` computes on the CPU. None if there is no GPU."""
    if not (has_nvidia_gpu() or has_apple_gpu()):
        return None
    installed = gpu_backends()
    if backend in installed:
        builds = "the cuda12 extra in a new environment" if backend == "jax" else "an older build"
        remedy = f"Update the driver or, if nvidia-smi shows CUDA 12, install {builds}."
        return f"{backend} is installed with GPU support but could not start it. " + (
            "Update macOS." if has_apple_gpu() else remedy
        )
    if installed:
        best = installed[0]
        return (
            f"{best} is installed with GPU support: give --backend {best}, or in Python set "
            f"KERAS_BACKEND={best} before importing Keras."
        )
    if has_apple_gpu():
        return "To use it, install PyTorch: pip install torch"
    if platform.system() == "Windows":
        return "To use it, install a CUDA build of PyTorch from pytorch.org, or work in WSL 2."
    return "To use it, install the cuda extra: pip install '.[cuda]' in the checkout."


def _holds(package: str, pattern: str) -> bool:
    spec = find_spec(package)
    folders = (spec and spec.submodule_search_locations) or ()
    return any(any(Path(folder).glob(pattern)) for folder in folders)
