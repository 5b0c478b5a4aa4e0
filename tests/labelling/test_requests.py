"""Who may ask the server, and for what."""

import pytest
from helpers import contents, rows

pytestmark = pytest.mark.once


def test_only_the_page_itself_is_answered(field_run, open_page):
    page = open_page(field_run)
    get, before = page.client.get, contents(field_run)
    for path in ("/", "/state", "/toke/state", "/tokens/", "/é/", "/wrong/large/0"):
        assert get(path).status_code == 403 and b"/token" not in get(path).data
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80"):
        assert get("/token/state", headers={"Host": host}).status_code == 403
    body = {"mode": "teach", "image": page.state()["teach"]["waiting"][0], "label": "rust"}
    for origin in (None, "null", "http://example.test", "http://localhost:81"):
        headers = {"Origin": origin} if origin else {}
        for action in ("answer", "finish"):
            refused = page.client.post(f"/token/{action}", json=body, headers=headers)
            assert refused.status_code == 403
    assert get("/token/state", headers={"Origin": "http://example.test"}).status_code == 403
    assert get("/token/finish").status_code == 405
    assert contents(field_run) == before and not page.state()["closed"]
    assert "default-src 'none'" in get("/token/").headers["Content-Security-Policy"]

    tunnel = {"Host": "localhost:9999", "Origin": "http://localhost:9999"}
    assert page.client.post("/token/answer", json=body, headers=tunnel).status_code == 200


def test_images_go_by_number_and_nothing_tells_their_class(field_run, open_page):
    page = open_page(field_run)
    get, state = page.client.get, page.state()
    for number in (*state["audit"]["waiting"], *state["classes"][0]["examples"]):
        assert get(f"/token/large/{number}").data.startswith(b"\xff\xd8")
    for path in ("large/-1", "large/9999", "large/a.png", "small/../run.json", "../app.py"):
        assert get(f"/token/{path}").status_code == 404
    assert "png" not in str(state) and "rust" not in str([state["teach"], state["audit"]])


def test_bad_answers_change_nothing(field_run, open_page):
    page = open_page(field_run)
    state = page.state()
    for name in ("", " ", "x" * 101, "a\x00b", "\u202eb", "n/a", "?", "unlabelled"):
        assert page.answer(name).status_code == 422
    for body in ({}, {"mode": "other"}, {"image": "0"}, {"label": 3}):
        whole = {"mode": "teach", "image": 0, "label": "rust"} | body if body else {}
        assert page.post("answer", **whole).status_code == 400
    assert page.post("undo", mode="teach", image=0).status_code == 409
    assert page.state() == state and not (field_run / "answers.csv").exists()


def test_a_second_tab_doubles_nothing(field_run, open_page):
    page = open_page(field_run)
    page.answer("rust")
    question = {"mode": "teach", "image": page.state()["teach"]["waiting"][0]}
    assert page.post("answer", **question, label="rust").status_code == 200
    late = page.post("answer", **question, label="healthy")
    assert late.status_code == 409 and late.json["teach"] == page.state()["teach"]
    assert [row["label"] for row in rows(field_run / "answers.csv")] == ["rust", "rust"]
    assert [page.post("undo", **question).status_code for _ in "12"] == [200, 409]
    page.post("finish")
    assert page.answer("rust").status_code == 409 and len(rows(field_run / "answers.csv")) == 1


def test_an_answer_that_cannot_be_saved_is_asked_again(field_run, open_page, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    page = open_page(field_run)
    before = page.state()["teach"]
    monkeypatch.setattr("os.fsync", full)
    reply = page.answer("rust").json
    assert "No space" in reply["error"] and reply["teach"] == before
