"""Checks and measures the product on a GPU, with no network, in parts of under ten minutes.

    python benchmarks/gpu.py data --out results

The data folder holds `office31/<domain>/<class>/` and `resnet50/`, a copy of
timm/resnet50.tv_in1k. Each part prints a table and keeps it in a file under --out, and the same
command skips the parts that are done. --rehearse cuts everything short, for a CPU.
"""

import contextlib
import io
import json
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import click
import numpy as np
from speed import Bench
from timing import CLI, assignments, header, python, row

PARTS = ("jax", "torch", "tensorflow", "speed", "office31")
OFFICE_RECIPES = ("office31_resnet50", "office31_resnet50_mcc", "office31_fast")
CLASSES = ("bike", "mug", "pen")
# All starter recipes run in one process a backend, since starting up would take most of the time.
CHECK = """
import json, sys, time, keras_cbp
for name, arguments in json.loads(sys.argv[1]).items():
    began = time.perf_counter()
    try:
        run = getattr(keras_cbp, arguments.pop("call", "run"))(**arguments, verbose=False)
        if name != "generation_mnist":
            keras_cbp.predict(run, sys.argv[2], verbose=False)
        result = "ran with " + json.loads((run / "metrics.json").read_text())["device"]
    except Exception as error:
        result = f"FAILED: {error!r:.300}"
    print(f"| `{name}` | {result} | {time.perf_counter() - began:.0f} |")
"""


def write_small_data(data, scratch):
    for domain in ("amazon", "webcam"):
        for name in CLASSES:
            (scratch / domain / name).mkdir(parents=True, exist_ok=True)
            for file in sorted((data / "office31" / domain).rglob(f"{name}/*.jpg"))[:12]:
                shutil.copy(file, scratch / domain / name)
    rows = (f"{name},{a},{b}" for name, (a, b) in zip(CLASSES, np.eye(3, 2) + 0.1, strict=True))
    (scratch / "attributes.csv").write_text("\n".join(("class,a,b", *rows)))


def write_untrained_transformers(scratch):
    """Two blocks of each, since their weights are not at hand. They reach the same kernels."""
    configs = {
        "siglip": {"model_type": "siglip", "vision_config": {"num_hidden_layers": 2}},
        "dinov2": {
            "model_type": "dinov2", "hidden_size": 384, "num_hidden_layers": 2, "mlp_ratio": 4,
            "num_attention_heads": 6, "patch_size": 14, "image_size": 224, "layerscale_value": 1.0,
            "use_swiglu_ffn": False, "hidden_dropout_prob": 0.0, "drop_path_rate": 0.0,
        },
    }  # fmt: skip
    for name, config in configs.items():
        (scratch / name).mkdir(exist_ok=True)
        (scratch / name / "config.json").write_text(json.dumps(config))


def starter_recipes(data, scratch, backend, size):
    """The arguments of each. ResNet-50 stands in for MobileNetV3 and ResNet-101."""
    places = {"source": str(scratch / "amazon"), "target": str(scratch / "webcam")}
    resnet = {"backbone.name": str(data / "resnet50"), "backbone.image_size": size}
    brief = {"train.steps": 3, "train.batch_size": 8, "train.baseline": False}

    def untrained(name):
        fixed = {"pretrained": False, "frozen": True, "image_size": size}
        return {"backbone": {"name": str(scratch / name), **fixed}}

    attributes = {"attributes": str(scratch / "attributes.csv"), "unseen": ["pen"]}
    runs = {
        "quickstart": {"settings": brief},
        "default": places | {"settings": untrained("siglip")},
        "light": places | {"settings": untrained("dinov2")},
        "frozen_cbp": places | {"settings": untrained("dinov2") | brief},
        "digits": {"source": "digits:fonts", "target": "digits:handwritten", "settings": brief},
        "visda_resnet101": places | {"settings": resnet | brief},
        "zero_shot": {"source": places["source"], "settings": resnet | attributes | brief},
        "generation_mnist": {"source": "digits:handwritten", "settings": brief},
    }
    runs = {name: {"recipe": name, **each} for name, each in runs.items()}
    teacher = str(scratch / backend / "default")
    runs["student"] = {"call": "shrink", "run": teacher, "settings": resnet | brief}
    return {name: each | {"out": str(scratch / backend / name)} for name, each in runs.items()}


def check(data, scratch, backend, rehearse):
    header(f"Starter recipes on {backend}", "", "seconds")
    if not find_spec(backend):
        row("all", "not installed", "")
        return
    write_small_data(data, scratch)
    write_untrained_transformers(scratch)
    runs = json.dumps(starter_recipes(data, scratch, backend, 56 if rehearse else 224))
    env = {"KERAS_BACKEND": backend}
    print(python("-c", CHECK, runs, scratch / "webcam", env=env).output, end="")


def office31(data, scratch, rehearse):
    """Side by side, so that one sweep trains while another compiles or reads."""
    (scratch / "data").symlink_to(data)
    settings = [f"backbone.name={data / 'resnet50'}", "outputs={model: false, report: false}"]
    if rehearse:
        settings += ["train={steps: 1, batch_size: 4}", "backbone.image_size=32"]
    options = "--backend", "jax", *assignments(*settings), *["--over", "data=W-D"] * rehearse

    def table(recipe):
        sharing = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        output = python(CLI, "sweep", recipe, *options, env=sharing, cwd=scratch).output
        return "\n".join(line for line in output.splitlines() if line.startswith("|"))

    with ThreadPoolExecutor() as pool:
        for recipe, found in zip(OFFICE_RECIPES, pool.map(table, OFFICE_RECIPES), strict=True):
            print(f"\n`{recipe}`, seed 0\n\n{found}")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), required=True)
@click.option("--only", type=click.Choice(PARTS), multiple=True)
@click.option("--rehearse", is_flag=True)
def main(data, out, only, rehearse):
    out.mkdir(parents=True, exist_ok=True)
    for part in only or PARTS:
        file, table, began = out / f"{part}.md", io.StringIO(), time.perf_counter()
        if file.exists():
            continue
        try:
            with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(table):
                scratch = Path(folder)
                if part == "speed":
                    small = ["backbone.image_size=32"] * rehearse
                    steps, resnet = 1 if rehearse else 200, data / "resnet50"
                    Bench(data, scratch, steps, "", resnet, "jax", small).resnet(on_gpu=True)
                elif part == "office31":
                    office31(data, scratch, rehearse)
                else:
                    check(data, scratch, part, rehearse)
            if "FAILED" not in table.getvalue():
                file.write_text(table.getvalue(), encoding="utf-8")
        except click.ClickException as error:  # The other parts may still work.
            error.show()
        print(f"{table.getvalue()}\n{part} took {time.perf_counter() - began:.0f} s.", flush=True)
    if undone := [part for part in only or PARTS if not (out / f"{part}.md").exists()]:
        raise click.ClickException(f"Failed: {', '.join(undone)}.")


if __name__ == "__main__":
    main()
