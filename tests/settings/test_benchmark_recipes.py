"""The papers' benchmarks, on small copies of each data set's layout."""

import numpy as np
import pytest
from helpers import metrics, write_classes

import keras_cbp
from keras_cbp.data.reading import arrays, domains
from keras_cbp.settings import grid, recipes
from keras_cbp.tasks import sweeping
from keras_cbp.tasks.adaptation import data as reading

pytestmark = pytest.mark.once

CIFAR = "airplane automobile bird cat deer dog frog horse ship truck".split()
STL = "airplane bird car cat deer dog horse monkey ship truck".split()
DIGITS = list("0123456789")
TOMATO = "Bacterial_spot healthy Late_blight Leaf_Mold Septoria_leaf_spot Target_Spot".split()
LAYOUTS = {
    **{f"office31/{name}/images": ["back_pack", "bike"] for name in ("amazon", "webcam", "dslr")},
    **{
        f"office_home/{name}": ["Alarm_Clock", "Drill"]
        for name in ("Art", "Clipart", "Product", "Real World")
    },
    **{f"visda2017/{name}": ["aeroplane", "bicycle"] for name in ("train", "validation")},
    "plantvillage": [
        "Apple___healthy",
        "Apple___Cedar_apple_rust",
        "Apple___Apple_scab",
        *(f"Tomato___{name}" for name in TOMATO),
    ],
    "plant_pathology": ["images"],
    "taiwan_tomato": [
        "Bacterial spot",
        "healthy",
        "Late blight",
        "mold",
        "Septoria spot",
        "powdery mildew",
    ],
    "syndigits": DIGITS,
    "synsigns": ["0", "1", "12"],
    **{f"gtsrb/{name}": ["00000", "00001", "00012"] for name in ("train", "test")},
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("benchmarks")
    for seed, (place, classes) in enumerate(LAYOUTS.items()):
        write_classes(
            root / "data" / place,
            classes,
            3,
            seed=seed,
            suffix="ppm" if "gtsrb" in place else "jpg",
        )
    table = "image_id,healthy,multiple_diseases,rust,scab\n0_0,0,0,0,1\n1_0,0,1,0,0\n2_0,1,0,0,0\n"
    (root / "data" / "plant_pathology" / "train.csv").write_text(table)
    (root / "data" / "digits").mkdir()
    for name in ("mnist", "usps", "mnist_m"):
        (root / "data" / "digits" / f"{name}.npz").touch()
    (root / "data" / "office31_class_embeddings.csv").touch()
    for task in ("A-W", "A-D", "W-A", "W-D", "D-A", "D-W"):
        (root / "saved_models" / "office31_default-sweep" / f"data={task}").mkdir(parents=True)
    return root


@pytest.fixture(autouse=True)
def in_root(root, monkeypatch):
    def offline(name, split):
        classes = {"cifar10": CIFAR, "stl10": STL, "mnist": DIGITS, "svhn_cropped": DIGITS}[name]
        random = np.random.default_rng(list(f"{name}{split}".encode()))
        return arrays.Arrays(random.integers(0, 256, (10, 28, 28, 1), "uint8"), classes, not split)

    monkeypatch.chdir(root)
    monkeypatch.setattr(arrays, "_tfds", offline)
    yield
    domains._read_arrays.cache_clear()
    domains._resized.cache_clear()


@pytest.mark.parametrize(
    ("name", "classes", "scored"),
    [
        ("office31_resnet50", 2, 6), ("office31_minmax", 2, 6), ("office_home_resnet50", 2, 6),
        ("visda_resnet101", 2, 6), ("plant_apple", 3, 2), ("plant_tomato", 5, 15),
        ("mnist_svhn", 10, 10), ("svhn_mnist", 10, 10), ("syndigits_svhn", 10, 10),
        ("synsigns_gtsrb", 3, 9), ("stl_cifar", 9, 9), ("cifar_stl", 9, 9),
    ],
)  # fmt: skip
def test_it_reads_its_data(name, classes, scored):
    recipe = recipes.resolve(recipes.read(recipes.find(name)), {})
    data = reading.load(recipe, reading.survey(recipe))
    assert (
        len(data.classes) == classes and np.sum(data.test.labels >= 0) == len(data.test) == scored
    )


def test_every_shipped_grid_is_valid():
    files = [file for file in recipes.SHIPPED.rglob("*.yaml") if "sweep" in recipes.read(file)]
    sizes = {file.stem: len(grid.plan(file, {}, {})) for file in files}
    assert (sizes["office_home_resnet50"], sizes["study_temperature"], sizes["office31_fast"]) == (
        12,
        30,
        6,
    )


def test_the_teachers_are_where_their_sweep_writes_them():
    teachers = sweeping.plan("office31_default", {}, {})
    taught = {
        str((teachers.folder / run.name).absolute()): (run.recipe.source, run.recipe.target)
        for run in teachers.runs
    }
    students = [run.recipe for run in sweeping.plan("office31_resnet50_teacher", {}, {}).runs]
    assert {each.teacher: (each.source, each.target) for each in students} == taught


def test_visda_trains_an_untrained_resnet_101(tmp_path):
    settings = {
        "backbone": {"pretrained": False, "image_size": 32, "frozen_stages": 3},
        "train": {"steps": 2, "batch_size": 4},
        "outputs": {"model": False, "report": False},
    }
    run = keras_cbp.run("visda_resnet101", out=tmp_path, settings=settings, verbose=False)
    assert metrics(run)["class_accuracy"].keys() == {"aeroplane", "bicycle"}
