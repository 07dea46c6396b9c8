"""Serve the labelling page on the loopback address."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import uvicorn

from ethomata.errors import InputError
from ethomata.labelling.desk import Desk
from ethomata.labelling.guard import Guard
from ethomata.labelling.routes import application

_LOOPBACK = "127.0.0.1"
_HEADERS = [
    ("Cache-Control", "no-store"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
]


class Addresses(NamedTuple):
    """`lasting` holds the token. `once` opens the page a single time, and is for starting a browser."""

    lasting: str
    once: str


def listening(port: int) -> socket.socket:
    """On any free port if `port` is 0."""
    try:
        return socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else "no such port"
        raise InputError(f"port {port}: cannot listen there ({cause}). Give another, or leave it out.") from None


@contextmanager
def serving(desk: Desk, listener: socket.socket) -> Iterator[Addresses]:
    """Answer requests within the block. The server has its own thread, so this works in a notebook too."""
    guard = Guard(application(desk))
    config = uvicorn.Config(
        guard,
        lifespan="off",
        log_config=None,
        log_level="error",
        proxy_headers=False,
        headers=_HEADERS,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    root = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token="
    thread = threading.Thread(target=server.run, args=([listener],), name="server", daemon=True)
    thread.start()
    try:
        yield Addresses(root + guard.token, root + guard.ticket)
    finally:
        server.should_exit = True
        thread.join()
        desk.adviser.stop()
