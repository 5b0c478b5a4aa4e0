"""Times the product beside its peers on Office-31's files, and prints the tables of docs/speed.md.

    pip install '.[torch]' skada skorch pandas
    python benchmarks/speed.py data/office31          # on a CPU
    python benchmarks/speed.py data/office31 --gpu    # with the cuda extra too

Every measurement has a process of its own. Keep the machine otherwise idle.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import click

HERE = Path(__file__).absolute().parent
CLI = HERE.parent / "cli.py"
PARTS = ("training", "predicting", "commands")


def python(*arguments, status=0, env=None):
    """What a script printed, and how many seconds it took."""
    began = time.perf_counter()
    result = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, env=env
    )
    if result.returncode != status:
        raise click.ClickException(f"{arguments} failed:\n{result.stderr[-2000:]}")
    return result.stdout, time.perf_counter() - began


def table(title, rates):
    """Each rate against the first."""
    print(f"\n| {title} | images/s | ms per 72 | ratio |\n|---|---|---|---|")
    first = None
    for name, measure in rates.items():
        rate = measure()
        first = first or rate
        print(f"| {name} | {rate:.1f} | {72e3 / rate:.1f} | {rate / first:.2f} |", flush=True)


class Bench:
    def __init__(self, office31, gpu, scratch):
        self.source, self.target, self.gpu = office31 / "amazon", office31 / "webcam", gpu
        self.scratch, self.steps = scratch, 300 if gpu else 2

    def fit(self, recipe, name, *settings, backend=None):
        options = [part for setting in settings for part in ("--set", setting)]
        options += ["--backend", backend] if backend else []
        places = "--source", self.source, "--target", self.target, "--out", self.scratch / name
        _, seconds = python(CLI, "fit", recipe, *places, "--overwrite", *options)
        return json.loads((self.scratch / name / "metrics.json").read_text()), seconds

    def peer(self, name):
        arguments = HERE / "peers.py", name, self.source, self.target, self.steps
        return lambda: float(python(*arguments)[0].split()[-1])

    def own(self, *arguments):
        env = os.environ | {"KERAS_BACKEND": "jax" if self.gpu else "tensorflow"}
        return lambda: float(python(HERE / "in_python.py", *arguments, env=env)[0].split()[-1])

    def from_cli(self, recipe, backend=None):
        settings = f"train.steps={self.steps + 1}", "outputs={model: false, report: false}"
        return lambda: (
            72 / self.fit(recipe, "tuned", *settings, backend=backend)[0]["seconds_per_step"]
        )

    def training(self):
        rates = {"PyTorch float32 DANN, DataLoader": self.peer("plain")}
        rates["the same in bfloat16, channels last"] = self.peer("tuned")
        rates["CBPUDA, `fit office31_resnet50`"] = self.from_cli("office31_resnet50")
        rates["CBPUDA, `model.fit`"] = self.own("fit", self.source, self.target, self.steps)
        if self.gpu:
            rates["CBPUDA, `fit office31_fast`"] = self.from_cli("office31_fast")
            rates["CBPUDA, `--backend torch`"] = self.from_cli("office31_resnet50", "torch")
        if find_spec("skada"):
            rates["skada DANN, images in memory"] = self.peer("skada_dann")
        if find_spec("skada") and self.gpu:
            rates["skada DeepCoral, images in memory"] = self.peer("skada_coral")
        table("Fine-tuning ResNet-50", rates)

    def predicting(self):
        for name, backbone in (
            ("resnet", "timm/resnet50.tv_in1k"),
            ("dinov2", "facebook/dinov2-small"),
        ):
            self.fit(
                "light",
                name,
                f"backbone.name={backbone}",
                "outputs.report=false",
            )
            rates = {
                "PyTorch float32, DataLoader": self.peer(f"predict_{name}"),
                "`predict` and frozen features": self.own(
                    "predict", self.scratch / name, self.target
                ),
            }
            table(f"Inference, {backbone}", rates)

    def commands(self):
        run = self.scratch / "default"
        self.fit("default", "default", "outputs.model=false")
        commands = {
            "`--help`": lambda: python(CLI, "--help"),
            "refusing a bad recipe": lambda: python(CLI, "fit", "--set", "train.step=1", status=1),
            "`fit` on cached features": lambda: self.fit("default", "default"),
            "`predict`, 795 images": lambda: python(
                CLI, "predict", run, self.target, "--out", run / "p.csv"
            ),
        }
        for form, name in {
            "keras": "m.keras",
            "saved_model": "m",
            "onnx": "m.onnx",
            "litert": "m.tflite",
        }.items():
            if find_spec("tensorflow"):
                arguments = CLI, "export", run, "--format", form, "--out", run / name
                commands[f"`export --format {form}`"] = lambda arguments=arguments: python(
                    *arguments
                )
        if self.gpu:
            # Twice, since the first fills the caches.
            for state in ("cold", "warm"):
                commands[f"`fit office31_fast`, {state}"] = lambda: self.fit(
                    "office31_fast", "fast"
                )
        print("\n| Whole command | seconds |\n|---|---|")
        for name, command in commands.items():
            print(f"| {name} | {command()[1]:.2f} |", flush=True)


@click.command()
@click.argument("office31", type=click.Path(exists=True, path_type=Path))
@click.option("--gpu", is_flag=True, help="Longer runs, and the rows that need a GPU.")
@click.option("--only", type=click.Choice(PARTS), multiple=True)
def main(office31, gpu, only):
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(office31, gpu, Path(scratch))
        for part in only or PARTS:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
