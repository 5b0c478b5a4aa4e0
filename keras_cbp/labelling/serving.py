"""`label`, from opening the run to updating it."""

import logging
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import waitress
from waitress import wasyncore

from keras_cbp import progress
from keras_cbp.errors import InputError
from keras_cbp.labelling import app, finishing, opening
from keras_cbp.labelling.session import Session
from keras_cbp.runs.locking import locked

_HOST = "127.0.0.1"
_LAST_WORD = 1.0  # seconds in which the page collects the outcome


def label(run: Path, port: int, ready: Callable[[str], object]) -> finishing.Outcome:
    """Serve the page until its button or Ctrl-C ends the sitting. `ready` gets its address."""
    opening.recipe_of(run)  # Locking would make a folder that does not exist.
    outcome: Future[finishing.Outcome] = Future()
    with ExitStack() as lock, _listening(port) as listener:
        lock.enter_context(locked(run))
        session, token = open_session(run), secrets.token_urlsafe(24)
        with _served(app.create(session, token, outcome), listener):
            with suppress(KeyboardInterrupt):
                ready(f"http://{_HOST}:{listener.getsockname()[1]}/{token}/")
                # On Windows, Ctrl-C does not end a wait without a limit.
                while not session.closed.wait(0.5):
                    pass
            session.close()
            lock.close()
            progress.say("\nThe answers are saved. Bringing the run up to date.")
            try:
                outcome.set_result(finishing.finish(session))
            except BaseException as error:
                outcome.set_exception(error)
            time.sleep(_LAST_WORD)
    return outcome.result()


def open_session(run: Path) -> Session:
    opened = opening.open_run(run)
    # Keras takes seconds to load, so that waits until the run has been accepted.
    from keras_cbp.labelling import features

    return Session(opened, features.problem(opened))


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError:
        raise InputError(f"Port {port} is taken or not allowed. Choose another --port.") from None


@contextmanager
def _served(application: Any, listener: socket.socket) -> Iterator[None]:
    # It warns whenever a request has to wait, as thumbnails do.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    server: Any = waitress.create_server(application, channels, sockets=[listener], threads=8)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown()
        # Its sockets are closed by the thread that polls them, which then ends.
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join()
