import subprocess
import sys

import keras
import pytest
from helpers import ROOT, TINY, cli, metrics


def test_a_fit_prints_its_backend_and_no_noise(photos, tmp_path):
    backend = keras.backend.backend()
    result = cli(
        "fit",
        "--source",
        photos / "lab",
        "--target",
        photos / "flat",
        "--backend",
        backend,
        settings=TINY | {"train.steps": 2},
        cwd=tmp_path,
        env={"KERAS_BACKEND": ""},
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert (
        result.stdout.startswith(f"Using {backend} on ")
        and "accuracy is not known" in result.stdout
    )
    # Off TensorFlow the program hides that package, so this also shows that it is not needed.
    run = tmp_path / "saved_models" / "default-lab-flat"
    assert metrics(run)["steps"] == 2 and list(run.glob("tensorboard/events*"))


@pytest.mark.once
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--help"], "Usage"),
        (["fit"], "--source"),
        (["fit", "quikstart"], "Did you mean 'quickstart'"),
        (["fit", "quickstart", "--set", "train.step=1"], "Did you mean 'steps'"),
        (["fit", "office31_resnet50"], "data/office31"),
        (["predict", "nowhere", ".", "--out", "p.csv"], "not a run folder"),
    ],
)
def test_help_and_refusals_need_no_keras(arguments, message, tmp_path):
    script = (
        f"import sys; sys.path[0] = {str(ROOT)!r}; sys.modules['keras'] = None; "
        "import cli; cli.main()"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, cwd=tmp_path
    )
    assert message in result.stdout + result.stderr and "Traceback" not in result.stderr
    assert result.returncode == (arguments != ["--help"]) and not list(tmp_path.iterdir())


@pytest.mark.once
def test_two_bare_folders_are_answered_with_the_options():
    assert "--source FOLDER --target FOLDER" in cli("fit", "lab", "field").stderr
