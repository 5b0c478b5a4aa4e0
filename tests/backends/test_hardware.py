"""Machines with a GPU, made of stand-ins for its tools and packages."""

import sys
from types import SimpleNamespace

import pytest

from keras_cbp.backends import hardware
from keras_cbp.cli import startup
from keras_cbp.engine import devices

pytestmark = pytest.mark.once
FILES = {
    "tensorflow": "tensorflow/__init__.py",
    "jax": "jax/__init__.py",
    "jax_cuda": "jax_plugins/xla_cuda13/__init__.py",
    "torch": "torch/lib/libtorch_cpu.so",
    "torch_cuda": "torch/lib/libtorch_cuda.so",
    "torch_dll": "torch/lib/torch_cuda.dll",
}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def find_spec(name):
        folder = tmp_path / name
        return SimpleNamespace(submodule_search_locations=[folder]) if folder.exists() else None

    def make(system, gpu, packages):
        for package in ("tensorflow", *packages.split()):
            (tmp_path / FILES[package]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / FILES[package]).touch()
        monkeypatch.setattr("platform.system", lambda: system)
        monkeypatch.setattr("platform.machine", lambda: "arm64" if gpu == "apple" else "x86_64")
        monkeypatch.setattr(hardware, "has_nvidia_gpu", lambda: gpu in ("nvidia", "too old"))

        def ones(count, device):
            if device != {"nvidia": "cuda", "apple": "mps"}.get(gpu):
                raise RuntimeError("no kernel image is available for execution on the device")
            return SimpleNamespace(sum=lambda: count)

        monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(ones=ones))

    monkeypatch.setattr(hardware, "find_spec", find_spec)
    monkeypatch.setattr(startup, "find_spec", find_spec)
    return make


@pytest.mark.parametrize(
    ("system", "gpu", "packages", "expected"),
    [
        ("Linux", "nvidia", "jax jax_cuda torch_cuda", "jax"),
        ("Linux", "nvidia", "jax torch", "tensorflow"),
        ("Linux", "nvidia", "jax torch_cuda", "torch"),
        ("Linux", "too old", "torch_cuda", "tensorflow"),
        ("Linux", None, "jax jax_cuda torch_cuda", "tensorflow"),
        ("Windows", "nvidia", "torch_dll", "torch"),
        ("Darwin", "apple", "jax torch", "torch"),
    ],
)
def test_the_choice_of_backend(machine, system, gpu, packages, expected):
    machine(system, gpu, packages)
    assert startup.best_backend() == expected


@pytest.mark.parametrize(
    ("system", "gpu", "packages", "backend", "advice"),
    [
        ("Linux", "nvidia", "jax torch", "tensorflow", "'.[cuda]'"),
        ("Linux", "nvidia", "jax jax_cuda", "tensorflow", "KERAS_BACKEND=jax"),
        ("Linux", "nvidia", "jax jax_cuda", "jax", "driver"),
        ("Windows", "nvidia", "torch", "torch", "pytorch.org"),
        ("Windows", "nvidia", "torch_dll", "tensorflow", "--backend torch"),
        ("Darwin", "apple", "", "tensorflow", "pip install torch"),
    ],
)
def test_the_advice_suits_the_machine(machine, system, gpu, packages, backend, advice):
    machine(system, gpu, packages)
    assert advice in hardware.idle_gpu_advice(backend)


@pytest.mark.parametrize(
    ("gpu", "in_use", "notices"), [("nvidia", None, 1), ("nvidia", "H100", 0), (None, None, 0)]
)
def test_an_idle_gpu_is_pointed_out_once(machine, monkeypatch, capsys, gpu, in_use, notices):
    monkeypatch.setattr(devices.adapter(), "gpu", lambda: in_use)
    machine("Linux", gpu, "")
    devices.note_idle_gpu.cache_clear()
    devices.note_idle_gpu()
    devices.note_idle_gpu()
    assert capsys.readouterr().err.count("GPU is idle") == notices
