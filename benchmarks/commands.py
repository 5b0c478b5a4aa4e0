"""Times every command and its Python twin as whole processes. Prints tables of docs/speed.md.

    python benchmarks/commands.py data/office31

The images are random crops of ten Office-31 classes: half from Amazon, half from the webcam.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
from PIL import Image
from timing import CLI, assignments, header, python, row

# How many images, of what size, and the recipe.
SETS = {
    "200": (200, (400, 300), "default"),
    "20,000": (20_000, (400, 300), "light"),
    "12MP": (200, (4000, 3000), "light"),
}
EXPORTS = {"keras": "m.keras", "saved_model": "m", "onnx": "m.onnx", "litert": "m.tflite"}


def write_images(office31, root, count, size):
    draw = random.Random(0)
    for domain, name in (("amazon", "lab"), ("webcam", "field")):
        for folder in sorted({file.parent for file in (office31 / domain).rglob("*.jpg")})[:10]:
            photos = [Image.open(file).convert("RGB") for file in sorted(folder.glob("*.jpg"))]
            (root / name / folder.name).mkdir(parents=True)
            for number in range(count // 20):
                photo = draw.choice(photos)
                left, top, right, bottom = (draw.uniform(0, 0.2) * photo.width for _ in range(4))
                box = left, top, photo.width - right, photo.height - bottom
                file = root / name / folder.name / f"{number}.jpg"
                photo.resize(size, Image.Resampling.BILINEAR, box).save(file, quality=90)


class Commands:
    def __init__(self, root, recipe):
        self.root, self.recipe = root, recipe

    def time(self, title, words, call=None, is_cold=False):
        """A cold command and its twin each start with an empty cache; the others use the first."""

        def measured(cache, *arguments):
            return python(*arguments, cwd=self.root, env={"KERAS_CBP_CACHE": cache})

        own = measured("cache", CLI, *words)
        code = f"import keras_cbp; keras_cbp.{call}"
        twin = measured("other" if is_cold else "cache", "-c", code).seconds if call else ""
        row(title, own.seconds, twin, f"{own.megabytes:.0f}")

    def fit(self, title, *settings, with_twin=True, is_cold=False):
        words = "fit", self.recipe, "--source", "lab", "--target", "field", "--overwrite"
        out = "bare" if settings else "run"
        call = with_twin and f"run('{self.recipe}', 'lab', 'field', 'run', overwrite=True)"
        self.time(title, (*words, "--out", out, *assignments(*settings)), call, is_cold)

    def using(self):
        self.fit("`fit` on cached features")
        self.fit("the same without the report", "outputs.report=false", with_twin=False)
        places = "--source", "lab", "--target", "field", "--set", "outputs.model=false"
        self.time(
            "`sweep`, two runs without models",
            ("sweep", self.recipe, "--over", "method.smooth=true,false", *places, "--out", "a"),
            f"sweep('{self.recipe}', {{'method.smooth': [True, False]}}, 'lab', 'field', 'b', "
            "{'outputs.model': False})",
        )
        self.label()
        self.time(
            "`evaluate` on the target", ("evaluate", "run", "field"), "evaluate('run', 'field')"
        )

    def predict(self):
        words = "predict", "run", "field", "--out", "p.csv"
        self.time("`predict` on the target", words, "predict('run', 'field', 'p.csv')")

    def label(self):
        began, words = time.perf_counter(), (CLI, "label", "run", "--no-browser")
        with subprocess.Popen(
            ["env", "KERAS_CBP_CACHE=cache", sys.executable, "-u", *words],
            cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
        ) as process:  # fmt: skip
            next(line for line in process.stdout if "Label at" in line)
            row("`label`, until the page answers", time.perf_counter() - began, "", "")
            process.terminate()
            process.communicate()

    def shrink(self, with_twin):
        call = with_twin and "shrink('run', 'other small')"
        self.time("`shrink`", ("shrink", "run", "--out", "small"), call)

    def export(self):
        for form, name in EXPORTS.items():
            words = "export", "small", "--format", form, "--out", name
            call = f"export('small', '{form}', 'other {name}')"
            self.time(f"`export` of the student, `{form}`", words, call)


@click.command(help=__doc__)
@click.argument("office31", type=click.Path(exists=True, path_type=Path))
@click.option("--only", type=click.Choice(list(SETS)), multiple=True)
def main(office31, only):
    for name in only or SETS:
        count, size, recipe = SETS[name]
        with tempfile.TemporaryDirectory() as root:
            write_images(office31, Path(root), count, size)
            title = f"{count:,} images of {size[0]} x {size[1]}, `{recipe}`"
            header(title, "command (s)", "Python (s)", "command's peak (MB)")
            commands = Commands(Path(root), recipe)
            commands.fit("a first `fit`", with_twin=count == 200, is_cold=True)
            commands.predict()
            if name != "12MP":  # All else reads the decoded images from the cache.
                commands.using()
                commands.shrink(with_twin=name == "200")
            if name == "200":  # An export is tried on a sample, whatever the set's size.
                commands.export()


if __name__ == "__main__":
    main()
