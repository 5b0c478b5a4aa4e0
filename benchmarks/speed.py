"""Times the product beside tuned PyTorch. Prints tables of docs/speed.md.

    pip install '.[torch]'
    pip install --target peers transformers    # apart, since it needs an older tokenizers
    python benchmarks/speed.py data --peers peers

The data folder holds `office31/` and `apple/`. Every measurement has a process of its own and an
empty cache. Keep the machine otherwise idle.
"""

import random
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

import click
from timing import CLI, HERE, assignments, header, metrics_of, python, row

RESNET = "timm/resnet50.tv_in1k"
TRANSFORMERS = {"default": "google/siglip2-base-patch16-224", "light": "facebook/dinov2-small"}
PARTS = ("features", "first_fit", "student", "resnet")


def masked(onednn, others):
    """Hides the newer instructions from OpenVINO, oneDNN, PyTorch and MKL."""
    return {
        "ONEDNN_MAX_CPU_ISA": onednn,
        "ATEN_CPU_CAPABILITY": others.lower(),
        "MKL_ENABLE_INSTRUCTIONS": others,
    }


# The peer's precision, the mask, and a share of the images that keeps each row short.
PROCESSORS = {
    "as it is": ("bfloat16", {}, 1),
    "without bfloat16": ("float32", masked("AVX512_CORE_VNNI", "AVX512"), 1 / 2),
    "AVX2 alone": ("float32", masked("AVX2", "AVX2"), 1 / 4),
}


class Bench:
    """`steps` counts those of ResNet-50 that are timed; the student takes ten times as many."""

    def __init__(self, data, scratch, steps=10, peers="", resnet=RESNET, backend=None, more=()):
        self.data, self.scratch, self.steps = data, scratch, steps
        self.source, self.target = data / "office31/amazon", data / "office31/webcam"
        self.peers, self.resnet_name, self.more = {"PYTHONPATH": str(peers)}, resnet, more
        self.backend = backend or "tensorflow"

    def fresh(self):
        return {"KERAS_CBP_CACHE": tempfile.mkdtemp(dir=self.scratch)}

    def some(self, count):
        """Files of the target, each time the same ones."""
        folder, files = self.scratch / f"{count} images", sorted(self.target.rglob("*.jpg"))
        folder.mkdir(exist_ok=True)
        for number, file in enumerate(random.Random(0).sample(files, count)):
            shutil.copyfile(file, folder / f"{number}.jpg")
        return folder

    def fit(self, recipe, source, target, *settings, env=None, backend=None):
        out = self.scratch / "run"
        places = "--source", source, "--target", target, "--out", out, "--overwrite"
        options = *assignments(*settings), "--backend", backend or self.backend
        return out, python(CLI, "fit", recipe, *places, *options, env=env)

    def with_transformers(self, *arguments, env=None):
        return python(HERE / "peers_transformers.py", *arguments, env=self.peers | (env or {}))

    def features(self):
        header("Features and `predict`", "CPU", "PyTorch, images/s", "here", "in", "ratio")
        source = self.scratch / "two classes"
        for name in ("bike", "mug"):
            (source / name).mkdir(parents=True, exist_ok=True)
            shutil.copy(min(self.source.rglob(f"{name}/*.jpg")), source / name)
        for recipe, backbone in TRANSFORMERS.items():
            for processor, (precision, mask, share) in PROCESSORS.items():
                images, env = self.some(int(192 * share)), mask | self.fresh()
                plain = "outputs.report=false", "method.names=false"
                run, _ = self.fit(recipe, source, source, *plain, env=env)
                peer = self.with_transformers("features", backbone, precision, images, env=mask)
                own = python(HERE / "in_python.py", "predict", run, images, env=env)
                cells = peer.rate, own.rate, own.output.split()[0], f"{own.rate / peer.rate:.2f}"
                row(backbone, f"{processor}, against {precision}", *cells)

    def first_fit(self):
        lab, field, env = self.data / "apple/lab", self.data / "apple/field", self.fresh()
        header("Apple, whole command", "seconds", "ratio")
        arguments = TRANSFORMERS["default"], "bfloat16", lab, field, self.scratch / "peer"
        peer = self.with_transformers("fit", *arguments).seconds
        row("`transformers` and scikit-learn", peer, "1.00")
        for title in ("a first `fit`", "`fit` on cached features"):
            run, own = self.fit("default", lab, field, env=env)
            row(title, own.seconds, f"{peer / own.seconds:.2f}")
        predict = CLI, "predict", run, self.some(5), "--out", self.scratch / "p.csv"
        row("`predict`, 5 new images", python(*predict, env=env).seconds, "")
        mistake = CLI, "fit", "--source", self.some(5), "--target", field, "--out", run / "none"
        row("refusing a source without class folders", python(*mistake, status=1).seconds, "")

    def student(self):
        steps = 10 * self.steps
        self.rates(
            "MobileNetV3, 32 images of 160 pixels",
            32,
            {
                "plain PyTorch": self.peer("student_plain", steps),
                "channels last, fused AdamW": self.peer("student_tuned", steps),
                "CBPUDA, all layers": self.own("student", 32, steps, "backbone.frozen_stages=0"),
                "CBPUDA as `shrink` trains it": self.own("student", 32, steps),
            },
        )

    def resnet(self, on_gpu=False):
        steps, named = self.steps, (f"backbone.name={self.resnet_name}", *self.more)
        in_python = HERE / "in_python.py", "fit", self.source, self.target, self.resnet_name, steps
        rates = {
            "PyTorch DANN in bfloat16, channels last": self.peer("tuned", steps),
            "CBPUDA, `fit office31_resnet50`": self.own("office31_resnet50", 72, steps, *named),
            "CBPUDA, `model.fit`": lambda: (
                python(*in_python, env={"KERAS_BACKEND": self.backend}).rate
            ),
        }
        if on_gpu:
            rates["PyTorch DANN in float32, as TLlib trains"] = self.peer("plain", steps)
            rates["CBPUDA, `fit office31_fast`"] = self.own("office31_fast", 72, steps, *named)
            rates["CBPUDA, `--backend torch`"] = self.own(
                "office31_resnet50", 72, steps, *named, backend="torch"
            )
        if on_gpu and find_spec("skada"):
            rates["skada DANN, images in memory"] = self.peer("skada_dann", steps)
        self.rates("ResNet-50, 36 + 36 images", 72, rates)

    def peer(self, name, steps):
        return lambda: python(HERE / "peers.py", name, self.source, self.target, steps).rate

    def own(self, recipe, images, steps, *settings, backend=None):
        """The median step, so without compiling."""

        def rate():
            quiet = f"train.steps={steps + 1}", "outputs={model: false, report: false}"
            run, _ = self.fit(
                recipe, self.source, self.some(72), *quiet, *settings, backend=backend
            )
            return images / metrics_of(run)["seconds_per_step"]

        return rate

    @staticmethod
    def rates(title, images, rates):
        header(title, "images/s", "ms a step", "ratio")
        first = None
        for name, measure in rates.items():
            rate = measure()
            first = first or rate
            row(name, rate, 1e3 * images / rate, f"{rate / first:.2f}")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--peers", default="", help="The folder that transformers is installed in.")
@click.option("--only", type=click.Choice(PARTS), multiple=True)
def main(data, peers, only):
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(data, Path(scratch), peers=peers)
        for part in only or PARTS:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
