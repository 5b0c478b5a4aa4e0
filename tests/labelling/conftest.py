import shutil
from concurrent.futures import Future
from pathlib import Path

import pytest
from helpers import solve, write_classes

from keras_cbp.labelling import app, finishing, serving


class Page:
    """The page's requests, as a browser makes them."""

    def __init__(self, run):
        self.session = serving.open_session(run)
        self.client = app.create(self.session, "token", Future()).test_client()

    def state(self):
        return self.client.get("/token/state").json

    def post(self, action, **body):
        headers = {"Origin": "http://localhost"}
        return self.client.post(f"/token/{action}", json=body, headers=headers)

    def path(self, mode="teach"):
        """Of the image that is asked for. The page itself is never told."""
        domain, row = self.session.pictures._places[self.state()[mode]["waiting"][0]]
        return domain.names[row]

    def answer(self, label, mode="teach"):
        return self.post("answer", mode=mode, image=self.state()[mode]["waiting"][0], label=label)

    def answer_truly(self, count, mode="teach"):
        paths = []
        for _ in range(count):
            paths.append(self.path(mode))
            assert self.answer(Path(paths[-1]).parent.name, mode).status_code == 200
        return paths

    def undo(self, mode="teach"):
        return self.post("undo", mode=mode, image=self.state()[mode]["last"]["image"])

    def finish(self):
        self.post("finish")
        return finishing.finish(self.session)


@pytest.fixture
def open_page():
    return Page


@pytest.fixture(scope="session")
def fit_field(photos, edges, tmp_path_factory):
    """Fits a run on a field with a class that the lab lacks, and with one image twice."""
    root = tmp_path_factory.mktemp("labelling")
    field = write_classes(root / "field", ["healthy", "rust", "plaid"], 12, 0.5, seed=1)
    shutil.copy(field / "rust" / "0_1.png", field / "rust" / "copy.png")

    def fit(out, settings=None, target=field, **more):
        changes = {"outputs.model": True} | (settings or {})
        return solve(photos, edges, out, changes, target=target, **more)

    return fit


@pytest.fixture(scope="session")
def fitted_once(fit_field, tmp_path_factory):
    return fit_field(tmp_path_factory.mktemp("labelling") / "run")


@pytest.fixture
def field_run(fitted_once, tmp_path):
    """Every test has a moved run folder."""
    return shutil.copytree(fitted_once, tmp_path / "run")
