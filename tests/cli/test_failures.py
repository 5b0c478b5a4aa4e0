"""What the program says when a framework, the memory or a name goes wrong."""

import errno
import os
import subprocess
import sys

import keras
import pytest
from helpers import ROOT
from keras import ops

from keras_cbp import InputError, cli

START = "from keras_cbp.cli import startup; startup.start('jax'); import ctypes, logging, os; "
NOISE = "os.write(2, b'early\\n' * 999 + b'native \\x1b[2J\\n'); logging.error('from Python'); "


def program(script, **env):
    environment = os.environ | {"KERAS_CBP_DEBUG": ""} | env
    command = [sys.executable, "-c", START + script]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def failure_of(command, monkeypatch, capsys):
    monkeypatch.delenv("KERAS_CBP_DEBUG", raising=False)
    monkeypatch.setattr(cli, "commands", lambda **_: command())
    with pytest.raises(SystemExit) as stopped:
        cli.main()
    assert stopped.value.code
    return capsys.readouterr().err


def raising(error):
    def command():
        raise error

    return command


@pytest.mark.once
@pytest.mark.parametrize(
    ("ending", "is_abrupt"),
    [("ctypes.CDLL(None).exit(1)", True), ("os.kill(os.getpid(), 9)", True), ("1 / 0", False)],
)
def test_a_failure_shows_the_end_of_the_log(ending, is_abrupt):
    result = program(NOISE + ending)
    assert result.returncode and "native \\x1b[2J\n  from Python\n" in result.stderr
    assert result.stderr.count("early") < 20
    assert ("train.batch_size" in result.stderr) == is_abrupt


@pytest.mark.once
@pytest.mark.parametrize("ending", ["pass", "raise SystemExit(1)"])
def test_success_and_refusals_do_not(ending):
    assert program(NOISE + ending).stderr == ""


@pytest.mark.once
def test_a_fatal_flag_is_named():
    result = program("import jax; jax.devices()", XLA_FLAGS="--no_such_flag")
    assert result.returncode and "no_such_flag" in result.stderr


@pytest.mark.once
def test_a_driver_error_is_shown_instead_of_advice_to_install(tmp_path):
    plugin = tmp_path / "jax_plugins" / "xla_cuda99"
    plugin.mkdir(parents=True)
    (plugin / "__init__.py").write_text("def initialize(): raise RuntimeError('DRIVER_MISMATCH')")
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU 0: a stand-in")
    (tmp_path / "nvidia-smi").chmod(0o755)
    result = program(
        "from keras_cbp.engine import devices; devices.note_idle_gpu()",
        PYTHONPATH=str(tmp_path),
        PATH=f"{tmp_path}:{os.environ['PATH']}",
        CUDA_VISIBLE_DEVICES="0",
        JAX_PLATFORMS="cpu",
    )
    assert "GPU is idle" in result.stderr and "DRIVER_MISMATCH" in result.stderr
    assert result.returncode == 0 and "pip install" not in result.stderr


def test_the_backend_running_out_of_memory_names_the_settings(monkeypatch, capsys):
    def petabyte():
        if keras.backend.backend() == "tensorflow":
            import tensorflow as tf

            # Its allocator would first wait ten seconds for memory to be freed.
            raise tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor")
        return ops.convert_to_numpy(ops.ones((2**24, 2**24)))

    assert "Lower train.batch_size" in failure_of(petabyte, monkeypatch, capsys)


@pytest.mark.once
@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        OSError(errno.ENOMEM, os.strerror(errno.ENOMEM)),
        RuntimeError("MPS backend out of memory (MPS allocated: 17.9 GB)"),
    ],
)
def test_so_do_other_ways_of_running_out(monkeypatch, capsys, error):
    assert "Lower train.batch_size" in failure_of(raising(error), monkeypatch, capsys)


@pytest.mark.once
@pytest.mark.parametrize(
    "error",
    [
        InputError("No a\x1b]0;b\x07.jpg"),
        FileNotFoundError(errno.ENOENT, "No such file", "a\x1b]0;b\x07.jpg"),
        cli.click.UsageError("Unexpected argument 'a\x1b]0;b\x07.jpg'."),
    ],
)
def test_escape_sequences_in_a_message_stay_text(monkeypatch, capsys, error):
    assert r"a\x1b]0;b\x07.jpg" in failure_of(raising(error), monkeypatch, capsys)
