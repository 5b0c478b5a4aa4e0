from unittest import mock

import keras
import numpy as np
import pytest
from helpers import TINY, checkpoint, metrics, rows, run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

import keras_cbp
from keras_cbp import InputError
from keras_cbp.engine.game import Game
from keras_cbp.settings import grid, recipes
from keras_cbp.tasks import fitting, sweeping


def plan(photos, *axes, **settings):
    places = recipes.given_apart(photos / "lab", photos / "field")
    changes = TINY | {"train.steps": 6, "outputs.model": False} | places | settings
    return grid.plan(recipes.find("default"), grid.parse_axes(axes), changes)


def fit_all(points, out, overwrite=False):
    return sweeping.fit_all(sweeping.Sweep(out, points), overwrite).table


def test_a_grid_compiles_once_and_matches_separate_runs(photos, tmp_path):
    points = plan(photos, "method.temperature=0.1,0.5", "train.seed=0,1")
    with mock.patch.object(Game, "fit", autospec=True, side_effect=Game.fit) as fit:
        table = fit_all(points, tmp_path / "grid")
    assert len({id(call.args[0]) for call in fit.call_args_list}) == 1

    last = tmp_path / "grid" / "temperature=0.5,seed=1"
    alone = run(
        photos, tmp_path / "alone", {"train.steps": 6, "method.temperature": 0.5, "train.seed": 1}
    )
    assert all(map(np.array_equal, checkpoint(last), checkpoint(alone), strict=True))
    found = [
        metrics(last.with_name(f"temperature=0.5,seed={seed}"))["target_accuracy"]
        for seed in (0, 1)
    ]
    assert f"temperature=0.5 | {np.mean(found):.1f} ± {np.std(found, ddof=1):.1f}" in table
    assert float(rows(tmp_path / "grid" / "results.csv")[1]["target_accuracy_mean"]) == np.mean(
        found
    )
    assert {path.name for path in (tmp_path / "grid").glob("*.png")} == {"curves.png", "tsne.png"}
    logged = EventAccumulator(str(last / "tensorboard")).Reload().PluginTagToContent("hparams")
    session = metadata.parse_session_start_info_plugin_data(logged[metadata.SESSION_START_INFO_TAG])
    assert session.hparams["method.temperature"].number_value == 0.5


@pytest.mark.once
def test_it_survives_a_failed_run_and_resumes(photos, tmp_path):
    axis = "method.learning_rate=1e30,0.01"
    assert "(1 failed)" in fit_all(plan(photos, axis), tmp_path)
    done = tmp_path / "learning_rate=0.01" / "metrics.json"
    stamp, points = done.stat().st_mtime_ns, plan(photos, axis)
    fit_all(points, tmp_path)
    assert "finite" in points[0].failure and points[1].metrics and done.stat().st_mtime_ns == stamp


@pytest.mark.once
def test_a_mistake_anywhere_is_refused_first(photos):
    with pytest.raises(InputError, match="method.temperature"):
        plan(photos, "method.temperature=0.1,hot")


@pytest.mark.once
def test_the_commands_data_replace_the_recipes(photos):
    places = recipes.given_apart(photos / "lab", photos / "field")
    points = sweeping.plan("office31_default", {"train.seed": [0, 1]}, places).runs
    assert [(each.name, each.recipe.source) for each in points] == [
        (f"seed={seed}", places["source"]) for seed in (0, 1)
    ]
    with pytest.raises(InputError, match="axis 'data' sets source.*Also set target"):
        sweeping.plan("office31_default", {}, {"source": places["source"]})
    with pytest.raises(InputError, match="sets train.seed, and so does the command"):
        sweeping.plan("quickstart", {"train.seed": [0, 1]}, {"train.seed": 2})
    with pytest.raises(InputError, match="up to 10,000"):
        sweeping.plan("quickstart", {"train.seed": range(200), "train.steps": range(1, 99)}, {})


@pytest.mark.once
def test_picking_a_case_gives_that_part_of_the_sweep(monkeypatch):
    monkeypatch.setattr(recipes, "require_data", lambda recipe: None)
    # Both of this recipe's axes set the teacher.
    whole = sweeping.plan("study_teacher", {}, {}).runs
    part = sweeping.plan("study_teacher", {"variant": ["CBPUDA"]}, {}).runs
    assert part == whole[::2]
    assert [each.recipe.teacher for each in part] == [None, None]


@pytest.fixture
def pretend(monkeypatch):
    """Each fit only notes whether it was to overwrite, and scores by its source's name."""
    calls = []

    def fit(recipe, path, overwrite, shared):
        calls.append((recipe.train.seed, overwrite))
        if calls[-1] == (2, True) and len(calls) == 3:
            raise KeyboardInterrupt
        path.mkdir(exist_ok=True)
        (path / "history.json").write_text('{"model": [{"step": 1, "loss": 1}]}')
        return {"target_accuracy": 10.0 if "amazon" in recipe.source[0] else 90.0}

    monkeypatch.setattr(fitting, "fit", fit)
    return calls


@pytest.mark.once
def test_folders_of_one_name_stay_apart(photos, tmp_path, pretend):
    sources = [tmp_path / name / "images" for name in ("amazon", "dslr")]
    for folder in sources:
        folder.mkdir(parents=True)
    done = keras_cbp.sweep(None, {"source": sources}, target=photos, out=tmp_path / "out")
    assert "amazon/images | dslr/images" in done.table and "10.0 | 90.0" in done.table
    assert [row["runs"] for row in rows(tmp_path / "out" / "results.csv")] == ["1", "1"]


@pytest.mark.once
def test_an_interrupted_overwrite_goes_on_where_it_was(photos, tmp_path, pretend):
    with pytest.raises(KeyboardInterrupt):
        fit_all(plan(photos, "train.seed=0,1,2"), tmp_path, overwrite=True)
    for _ in range(2):
        fit_all(plan(photos, "train.seed=0,1,2"), tmp_path, overwrite=True)
    assert [overwrite for _, overwrite in pretend[3:]] == [False, False, True, True, True, True]


@pytest.mark.once
@pytest.mark.parametrize("name", ["results.csv", "results.md", "curves.png"])
def test_a_users_results_are_never_replaced(photos, tmp_path, pretend, name):
    (tmp_path / name).write_text("method,accuracy\nmine,99\n")
    with pytest.raises(InputError, match=f"holds a {name}"):
        fit_all(plan(photos, "train.seed=0,1"), tmp_path, overwrite=True)
    assert not pretend and "mine" in (tmp_path / name).read_text()


@pytest.mark.once
def test_a_users_own_method_runs_beside_the_others(photos, tmp_path):
    def own(power):
        class Means(keras_cbp.Method):
            def adaptation_loss(self, embedded, logits, batch):
                return keras.ops.mean(embedded[0] - embedded[1]) ** 2

        class Edited(keras_cbp.Method):
            def adaptation_loss(self, embedded, logits, batch):
                return keras.ops.mean(embedded[0] - embedded[1]) ** 4

        Edited.__name__ = "Means"
        return Means if power == 2 else Edited

    settings = {key: value for key, value in TINY.items() if key != "method.negatives"}
    settings |= {"train.steps": 2, "outputs.model": False}
    places = photos / "lab", photos / "field"
    done = keras_cbp.sweep(None, {"method.name": ["dan", own(2)]}, *places, tmp_path, settings)
    assert [line.split(" | ")[0] for line in done.table.splitlines()[2:]] == ["| dan", "| Means"]
    folder = tmp_path / done.runs[1].name
    assert type(keras_cbp.load_model(folder, own(2))).__name__ == "Means"
    with pytest.raises(InputError, match="method's code has changed"):
        keras_cbp.run(None, *places, folder, settings | {"method.name": own(4)})
    with pytest.raises(InputError, match="'method.name' cannot be 'Means'"):
        keras_cbp.run(folder / "recipe.yaml", out=tmp_path / "again")
