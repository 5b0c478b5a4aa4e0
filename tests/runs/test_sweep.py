from unittest import mock

import numpy as np
import pytest
from helpers import TINY, checkpoint, metrics, rows, run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

from keras_cbp import InputError
from keras_cbp.engine.game import Game
from keras_cbp.runs import sweep
from keras_cbp.settings import recipes


def plan(photos, *axes, **settings):
    places = recipes.places(photos / "lab", photos / "field")
    changes = TINY | {"train.steps": 6, "outputs.model": False} | places | settings
    return sweep.plan(recipes.find("default"), sweep.parse_axes(axes), changes)


def test_a_grid_compiles_once_and_matches_separate_runs(photos, tmp_path):
    points = plan(photos, "method.temperature=0.1,0.5", "train.seed=0,1")
    with mock.patch.object(Game, "fit", autospec=True, side_effect=Game.fit) as fit:
        table = sweep.run(points, tmp_path / "grid")
    assert len({id(call.args[0]) for call in fit.call_args_list}) == 1

    last = tmp_path / "grid" / "temperature=0.5,seed=1"
    alone = run(
        photos, tmp_path / "alone", {"train.steps": 6, "method.temperature": 0.5, "train.seed": 1}
    )
    assert all(map(np.array_equal, checkpoint(last), checkpoint(alone)))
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
    assert "(1 failed)" in sweep.run(plan(photos, axis), tmp_path)
    done = tmp_path / "learning_rate=0.01" / "metrics.json"
    stamp, points = done.stat().st_mtime_ns, plan(photos, axis)
    sweep.run(points, tmp_path)
    assert "finite" in points[0].failure and points[1].metrics and done.stat().st_mtime_ns == stamp


@pytest.mark.once
def test_a_mistake_anywhere_is_refused_first(photos):
    with pytest.raises(InputError, match="method.temperature"):
        plan(photos, "method.temperature=0.1,hot")
