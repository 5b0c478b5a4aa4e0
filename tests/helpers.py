"""Small data and models that many tests share."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

import keras_cbp

ROOT = Path(__file__).parent.parent
CLASSES = ("healthy", "rust")
TINY = {
    "backbone.name": "small_cnn",
    "backbone.filters": 4,
    "method.width": 16,
    "method.negatives": 32,
    "train.steps": 40,
    "train.batch_size": 8,
    "train.baseline": False,
    "outputs.report": False,
}


def stripes(label, random, size=24, contrast=1.0):
    """Class 0 has horizontal stripes, class 1 vertical, class 2 both."""
    wave = np.sin(np.arange(size) * 24 / size + random.uniform(0, 6.3))
    pattern = [wave[:, None] + 0 * wave, wave + 0 * wave[:, None], wave[:, None] * wave][label]
    noise = random.normal(0, 8, (size, size, 3))
    return (128 + 90 * contrast * pattern[..., None] + noise).clip(0, 255).astype("uint8")


def write_classes(folder, names, count=4, contrast=1.0, seed=0, suffix="png"):
    random = np.random.default_rng(seed)
    for label, name in enumerate(names):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            image = Image.fromarray(stripes(label % 3, random, contrast=contrast))
            image.save(folder / name / f"{number}_{label}.{suffix}")
    return folder


def write_domains(root):
    write_classes(root / "lab", CLASSES, 12)
    write_classes(root / "field", CLASSES, 10, contrast=0.5, seed=1)
    (root / "flat").mkdir()
    for file in root.glob("field/*/*"):
        shutil.copy(file, root / "flat")
    return root


def write_presets(root):
    """Tiny random backbones, saved as keras-hub presets."""
    import keras
    from keras_hub import models

    keras.utils.set_random_seed(0)
    transformer = {"num_layers": 2, "hidden_dim": 16, "num_heads": 2}
    backbones = {
        "resnet": models.ResNetBackbone([64], [3], [64, 16], [2, 2], [1, 2], "basic_block"),
        "dinov2": models.DINOV2Backbone(
            patch_size=7, intermediate_dim=32, image_shape=(42, 42, 3),
            position_embedding_shape=(42, 42, 3), **transformer,
        ),
        "vit": models.ViTBackbone((28, 28, 3), patch_size=7, mlp_dim=32, **transformer),
    }  # fmt: skip
    for name, backbone in backbones.items():
        backbone.save_to_preset(str(root / name))
    write_siglip(root / "siglip")
    return {name: str(root / name) for name in (*backbones, "siglip")}


def write_siglip(folder):
    """A tiny random model in Hugging Face's layout, for images of 28 pixels."""
    from safetensors.numpy import save_file

    layers = {"embeddings.patch_embedding": (16, 3, 7, 7), "head.attention.out_proj": (16, 16)}
    layers |= {"post_layernorm": (16,), "head.layernorm": (16,)}
    blocks = ("encoder.layers.0", "encoder.layers.1")
    for block in blocks:
        layers |= {f"{block}.self_attn.{part}_proj": (16, 16) for part in ("q", "k", "v", "out")}
        layers |= {f"{block}.layer_norm{number}": (16,) for number in (1, 2)}
    for block in (*blocks, "head"):
        layers |= {f"{block}.mlp.fc1": (32, 16), f"{block}.mlp.fc2": (16, 32)}
    shapes = {"embeddings.position_embedding.weight": (16, 16), "head.probe": (1, 1, 16)}
    shapes |= {"head.attention.in_proj_weight": (48, 16), "head.attention.in_proj_bias": (48,)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.default_rng(0)
    folder.mkdir()
    save_file(
        {
            f"vision_model.{k}": random.normal(0, 0.4, v).astype("float32")
            for k, v in shapes.items()
        },
        folder / "model.safetensors",
    )
    vision = {"patch_size": 7, "hidden_size": 16, "intermediate_size": 32}
    vision |= {"num_hidden_layers": 2, "num_attention_heads": 2}
    files = {
        "config.json": {"model_type": "siglip", "vision_config": vision},
        "preprocessor_config.json": {"image_mean": [0.5] * 3, "image_std": [0.5] * 3},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))


def run(photos, out, settings=None, target="field", **kwargs):
    changes = TINY | (settings or {})
    return keras_cbp.run(
        None, photos / "lab", photos / target, out, changes, verbose=False, **kwargs
    )


def solve(photos, presets, out, settings=None, source="lab", target="field", **kwargs):
    """The default method, on a tiny random backbone."""
    changes = {"backbone.name": presets["dinov2"], "backbone.image_size": 28}
    changes |= {"backbone.precision": "float32", "outputs": {"model": False, "report": False}}
    places = (source and photos / source, photos / target)
    return keras_cbp.run(None, *places, out, changes | (settings or {}), verbose=False, **kwargs)


def write_labels(file, paths, label=lambda path: Path(path).parent.name):
    with open(file, "w", newline="", encoding="utf-8") as table:
        csv.writer(table).writerows([("path", "label"), *((path, label(path)) for path in paths)])
    return file


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def command(*arguments, settings=None):
    assignments = [
        part for item in (settings or {}).items() for part in ("--set", "{}={}".format(*item))
    ]
    return [sys.executable, str(ROOT / "cli.py"), *map(str, arguments), *assignments]


def cli(*arguments, settings=None, env=None, **kwargs):
    """The program in a process of its own."""
    return subprocess.run(
        command(*arguments, settings=settings),
        capture_output=True, text=True, env=os.environ | (env or {}), **kwargs,
    )  # fmt: skip


def invoke(*arguments, settings=None):
    """The program in this process, which is quicker. Errors are raised."""
    from unittest import mock

    from click.testing import CliRunner

    from keras_cbp.cli.commands import commands

    with mock.patch("keras_cbp.cli.startup.start"):
        parts = command(*arguments, settings=settings)[2:]
        result = CliRunner().invoke(commands, parts, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def metrics(run):
    return json.loads((run / "metrics.json").read_text())


def checkpoint(run):
    with np.load(run / "checkpoints" / "model.npz") as file:
        return [file[name] for name in file if name != "history"]


def array(tensor):
    import keras

    return np.array(keras.ops.convert_to_numpy(tensor))


def values(variables):
    return [np.array(variable.numpy()) for variable in variables]


def gradient(function, *inputs):
    """Of the sum of `function`, with respect to each input."""
    from keras import ops

    from keras_cbp.backends import adapter

    tensors = [ops.convert_to_tensor(each) for each in inputs]
    (total,), pullback, _ = adapter().vjp(lambda x: ([ops.sum(function(*x))], None), tensors)
    return [None if each is None else array(each) for each in pullback([ops.ones_like(total)])]


def blobs(count=240, shift=0.0, seed=0):
    """Three classes in 8 dimensions. `shift` turns and moves them, as a new domain would."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    angles = labels * 2 * np.pi / 3 + 0.55 * shift
    points = random.normal(0, 0.35, (count, 8))
    points[:, :2] += 2 * np.stack([np.cos(angles), np.sin(angles)], 1) + 1.5 * shift
    return points.astype("float32"), labels


def dense_backbone(normalise=False, dropout=0.0):
    import keras

    extra = [keras.layers.BatchNormalization(momentum=0.9)] if normalise else []
    extra += [keras.layers.Dropout(dropout)] if dropout else []
    return keras.Sequential(
        [keras.Input((8,)), keras.layers.Dense(16), *extra, keras.layers.ReLU()]
    )


def blob_pair(batch_size=24):
    return keras_cbp.pair(blobs(), blobs(shift=1, seed=1)[0], batch_size)


def fill_with_known_weights(model):
    """The same start on every backend, whose initialisers differ."""
    random = np.random.default_rng(0)
    for weight in model.trainable_weights:
        if len(weight.shape) > 1:
            weight.assign(random.normal(0, 0.3, weight.shape))
