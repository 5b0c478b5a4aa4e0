"""Against a hub of the tests' own, on this machine."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import numpy as np
import pytest
from helpers import array
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file
from tiny_siglip import write_siglip_with_text

from keras_cbp import InputError, load_backbone
from keras_cbp.backbones import hub, text
from keras_cbp.backbones.presets import Preset, weights_stamp
from keras_cbp.settings.backbone import Backbone

pytestmark = pytest.mark.once
NAME, OLD, NEW = "owner/model", "a" * 40, "b" * 40
SETTINGS = Backbone(name=NAME)
WEIGHTS = "model.safetensors"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        served = self.server
        name, _, rest = self.path[1:].partition("/resolve/")
        revision, _, file = rest.partition("/")
        commit = served.main if revision == "main" else revision
        if name != NAME:
            return self.reply(404, {"X-Error-Code": "RepoNotFound"})
        if served.gated:
            return self.reply(401, {"X-Error-Code": "GatedRepo"})
        if commit not in (OLD, NEW):
            return self.reply(404, {"X-Error-Code": "RevisionNotFound"})
        if not (served.folder / file).exists():
            return self.reply(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        content = (served.folder / file).read_bytes()
        headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(content).hexdigest()}
        if "Range" in self.headers and served.ranges:
            first, last = self.headers["Range"].removeprefix("bytes=").split("-")
            start, stop = int(first), int(last or len(content) - 1) + 1
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(content)}"
            content = content[start:stop]
        return self.reply(206 if "Content-Range" in headers else 200, headers, content, file)

    do_HEAD = do_GET

    def reply(self, status, headers, content=b"", file=None):
        self.send_response(status)
        for header in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            if file == WEIGHTS:
                content = content[: max(0, self.server.cut_after - sum(self.server.sent))]
                self.server.sent.append(len(content))
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch, empty_cache):
    class Server(ThreadingHTTPServer):
        request_queue_size = 64
        main, gated, ranges, cut_after, sent = OLD, False, True, 10**9, []
        folder = write_siglip_with_text(tmp_path / "served")

    with Server(("127.0.0.1", 0), Hub) as served:
        address = f"http://127.0.0.1:{served.server_port}"
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_ASSETS_CACHE": str(tmp_path / "assets"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        huggingface_hub.close_session()
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()
    huggingface_hub.close_session()


def go_offline():
    constants.HF_HUB_OFFLINE = True  # The fixture restores it.


def features(name):
    model = load_backbone(str(name), image_size=28, precision="float32")
    return array(model(np.random.default_rng(0).uniform(0, 255, (1, 28, 28, 3))))


def size_of(server, part):
    return sum(v.nbytes for k, v in load_file(server.folder / WEIGHTS).items() if part in k)


def as_family(server, family):
    (server.folder / "config.json").write_text(json.dumps({"model_type": family}))


def test_only_what_is_used_is_downloaded_and_then_no_network_is_needed(server, tmp_path):
    stamp = weights_stamp(SETTINGS)
    unused = size_of(server, "text_model.")
    assert sum(server.sent) == (server.folder / WEIGHTS).stat().st_size - unused
    server.sent.clear()
    vectors = text.embed(SETTINGS, ["a cat", "a dog"])
    rows = len({"a", "cat", "dog", "<eos>", "<pad>"})
    assert sum(server.sent) == unused - size_of(server, "token_embedding") + rows * 8 * 4

    go_offline()
    shutil.rmtree(tmp_path / "cache")
    local = Backbone(name=str(server.folder))
    assert weights_stamp(SETTINGS) == stamp
    assert np.array_equal(features(NAME), features(server.folder))
    assert np.array_equal(text.embed(SETTINGS, ["a cat", "a dog"]), vectors)
    assert np.array_equal(text.embed(local, ["a cat", "a dog"]), vectors)
    with pytest.raises(InputError, match="(?s)class names could not be downloaded.*hf download"):
        text.embed(SETTINGS, ["a leaf"])


def test_a_cache_of_whole_files_serves_offline_whatever_is_pinned(server, monkeypatch):
    for file in ("config.json", "preprocessor_config.json", WEIGHTS):
        huggingface_hub.hf_hub_download(NAME, file)
    monkeypatch.setitem(hub.PINNED, NAME, NEW)
    go_offline()
    assert OLD.startswith(weights_stamp(SETTINGS))
    assert np.array_equal(features(NAME), features(server.folder))


def test_the_pinned_commit_is_taken_unless_another_is_named(server, monkeypatch):
    monkeypatch.setitem(hub.PINNED, NAME, OLD)
    server.main = NEW
    assert OLD.startswith(weights_stamp(SETTINGS))
    assert NEW.startswith(weights_stamp(Backbone(name=f"{NAME}@main")))
    assert OLD.startswith(weights_stamp(SETTINGS))


def test_cut_off_pieces_are_named_and_the_download_goes_on_from_there(server, tmp_path):
    server.cut_after = 25_000
    with pytest.raises(InputError, match="give the same command again"):
        weights_stamp(SETTINGS)
    server.cut_after = 10**9
    server.sent.clear()
    weights_stamp(SETTINGS)
    assert 0 < sum(server.sent) < size_of(server, "vision_model.")
    max(tmp_path.glob("assets/**/*[0-9]-*"), key=lambda file: file.name).write_bytes(b"short")
    assert np.array_equal(features(NAME), features(server.folder))


def test_a_cut_off_whole_file_is_named(server):
    as_family(server, "vit")
    server.cut_after = 1000
    with pytest.raises(InputError, match="model.safetensors could not be downloaded"):
        weights_stamp(SETTINGS)
    server.cut_after = 10**9
    weights_stamp(SETTINGS)
    assert (Preset(SETTINGS).folder / WEIGHTS).read_bytes() == (
        server.folder / WEIGHTS
    ).read_bytes()


@pytest.mark.parametrize("family", ["siglip", "vit"])
def test_shards_are_read_as_one_file(server, family):
    weights = load_file(server.folder / WEIGHTS)
    places = {name: f"part-{number % 2}.safetensors" for number, name in enumerate(weights)}
    for shard in set(places.values()):
        save_file({k: v for k, v in weights.items() if places[k] == shard}, server.folder / shard)
    (server.folder / f"{WEIGHTS}.index.json").write_text(json.dumps({"weight_map": places}))
    (server.folder / WEIGHTS).unlink()
    as_family(server, family)
    weights_stamp(SETTINGS)
    go_offline()
    tensors = Preset(SETTINGS).tensors("")
    assert all(np.array_equal(tensors[k], v) for k, v in weights.items() if "vision" in k)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("owner/mistyped", lambda server: None, "Check the name"),
        ("no/such/folder", lambda server: None, "neither a local folder"),
        (f"{NAME}@v9", lambda server: None, "no such revision"),
        (NAME, lambda server: setattr(server, "gated", True), "Accept its terms"),
        (NAME, lambda server: setattr(server, "ranges", False), "(?s)parts of files.*hf download"),
        (NAME, lambda server: (server.folder / WEIGHTS).unlink(), "pytorch_model.bin"),
        (NAME, lambda server: (server.folder / "config.json").unlink(), "has no config.json"),
        (NAME, lambda server: as_family(server, "bert"), "of the family 'bert'"),
        (NAME, lambda server: go_offline(), "Check the network"),
    ],
)
def test_each_refusal_has_its_own_cause(server, name, change, message):
    change(server)
    with pytest.raises(InputError, match=message):
        weights_stamp(Backbone(name=name))
