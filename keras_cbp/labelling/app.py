"""The page's requests, and who may make them."""

import re
import secrets
from concurrent.futures import Future, wait
from dataclasses import asdict
from typing import Any, Literal

import flask
import pydantic

from keras_cbp.data.reading.decoding import UnreadableImage
from keras_cbp.errors import InputError
from keras_cbp.labelling.finishing import Outcome
from keras_cbp.labelling.pictures import SIDES
from keras_cbp.labelling.session import Outdated, Session

# Any port, since the near end of an SSH tunnel has its own.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Python takes these from the registry on Windows, where they are often wrong.
_FILES = {"page.js": "text/javascript", "page.css": "text/css", "icon.svg": "image/svg+xml"}
_PATIENCE = 20  # seconds for which a request waits for the outcome


class _Undo(pydantic.BaseModel, strict=True):
    mode: Literal["teach", "audit"]
    image: int


class _Answer(_Undo):
    label: str | None


def create(session: Session, token: str, outcome: Future[Outcome]) -> flask.Flask:
    """The token is the first part of every path. A cookie would go to other ports as well."""
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 10_000
    app.register_blueprint(_routes(session, outcome), url_prefix=f"/{token}")

    @app.before_request
    def admit() -> Any:
        request, host = flask.request, flask.request.headers.get("Host", "")
        # Browsers name the origin of every request that changes something.
        origin = request.headers.get("Origin", f"http://{host}" if request.method == "GET" else "")
        if not _LOOPBACK.fullmatch(host) or origin != f"http://{host}":
            return _plain("This page answers only to itself, at 127.0.0.1 or localhost.", 403)
        if not secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            return _plain("Open the whole address that keras-cbp label printed.", 403)
        return None

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.errorhandler(Outdated)
    def outdated(_: Outdated) -> Any:
        message = "Nothing changed: this tab was behind, perhaps behind another. It has caught up."
        return session.state() | {"error": message}, 409

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def refused(error: Exception) -> Any:
        return session.state() | {"error": f"Not saved. {error}"}, 422

    @app.errorhandler(pydantic.ValidationError)
    def malformed(_: Exception) -> Any:
        return _plain("The request is malformed.", 400)

    return app


def _routes(session: Session, outcome: Future[Outcome]) -> flask.Blueprint:
    page = flask.Blueprint("page", __name__)

    @page.get("/")
    def index() -> Any:
        return flask.send_from_directory("static", "index.html")

    @page.get(f"/<any{tuple(_FILES)}:name>")
    def file(name: str) -> Any:
        return flask.send_from_directory("static", name, mimetype=_FILES[name])

    @page.get("/<any(large, small):size>/<int:number>")
    def picture(size: str, number: int) -> Any:
        try:
            content = session.pictures.jpeg(number, SIDES[size])
        except IndexError, UnreadableImage:
            return _plain("There is no such image.", 404)
        # The token, and so the address, is new in each sitting.
        return content, {"Content-Type": "image/jpeg", "Cache-Control": "private, max-age=86400"}

    @page.get("/state")
    def state() -> Any:
        return session.state()

    @page.post("/answer")
    def answer() -> Any:
        session.answer(**dict(_Answer.model_validate_json(flask.request.get_data())))
        return session.state()

    @page.post("/undo")
    def undo() -> Any:
        session.undo(**dict(_Undo.model_validate_json(flask.request.get_data())))
        return session.state()

    @page.post("/finish")
    def finish() -> Any:
        session.close()
        return session.state()

    @page.get("/outcome")
    def result() -> Any:
        if not wait([outcome], _PATIENCE).done:
            return {}
        if (error := outcome.exception()) is not None:
            return {"error": str(error) or "The command was stopped."}
        return asdict(outcome.result())

    return page


def _plain(message: str, status: int) -> flask.Response:
    return flask.Response(message, status, mimetype="text/plain")
