"""The requests that the page makes. No address names a file."""

import asyncio
from base64 import b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from hashlib import sha256
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from ethomata.errors import InputError
from ethomata.labelling.desk import Desk
from ethomata.labelling.drawing import Drawing
from ethomata.labelling.history import Change
from ethomata.labelling.stretches import Stretch
from ethomata.labelling.windows import window_of
from ethomata.pages.assets import base_script, base_style, text_of
from ethomata.recordings.recording import Recording

_SCRIPTS = (
    "link.js",
    "frames.js",
    "clock.js",
    "stage.js",
    "timeline.js",
    "pen.js",
    "panels.js",
    "marking.js",
    "main.js",
)
_MOST_BODY_BYTES = 2**20
_SECONDS_BETWEEN_LOOKS = 0.3
_Frame = Annotated[int, Field(ge=-(2**62), le=2**62)]
_Body = TypeVar("_Body", bound=BaseModel)


class _Window(BaseModel):
    first: _Frame
    last: _Frame


class _Mark(BaseModel):
    stretches: Annotated[list[Stretch], Field(min_length=1, max_length=100)]
    action: str | None


class _Rename(BaseModel):
    old: str
    new: str


class _Draw(BaseModel):
    drawing: Drawing
    recording: Annotated[int, Field(ge=0)]


def application(desk: Desk) -> Starlette:
    def numbered(number: int) -> Recording:
        if number >= len(desk.recordings):
            raise HTTPException(404)
        return desk.recordings[number]

    def recording_of(request: Request) -> Recording:
        return numbered(request.path_params["number"])

    def window(request: Request) -> Response:
        asked = _Window.model_validate(dict(request.query_params))
        text = window_of(recording_of(request), desk.study, asked.first, asked.last)
        return Response(text, media_type="application/json")

    def video(request: Request) -> Response:
        given = desk.videos.get(recording_of(request).name)
        if given is None or not given.path.is_file():
            raise HTTPException(404)
        return FileResponse(given.path)

    async def changes(socket: WebSocket) -> None:
        """Tell the page of each new version. It also learns at once when the server is gone."""
        await socket.accept()
        closed, told = asyncio.ensure_future(socket.receive()), None
        with suppress(WebSocketDisconnect):
            while not closed.done():
                if (version := await run_in_threadpool(desk.version)) != told:
                    await socket.send_json(told := version)
                await asyncio.wait([closed], timeout=_SECONDS_BETWEEN_LOOKS)

    posts = {
        "/mark": _taking(_Mark, lambda body: desk.mark(body.stretches, body.action)),
        "/rename": _taking(_Rename, lambda body: desk.rename(body.old, body.new)),
        "/draw": _taking(_Draw, lambda body: desk.draw(body.drawing, numbered(body.recording))),
        "/undo": lambda _: _told(desk.undo()),
        "/redo": lambda _: _told(desk.redo()),
    }
    return Starlette(
        routes=[
            Route("/", lambda _: _page()),
            Route("/outline", lambda _: JSONResponse(desk.outline())),
            Route("/{number:int}/state", lambda request: JSONResponse(desk.state(recording_of(request)))),
            Route("/{number:int}/window", window),
            Route("/{number:int}/video", video),
            WebSocketRoute("/changes", changes),
            *(Route(path, endpoint, methods=["POST"]) for path, endpoint in posts.items()),
        ],
        exception_handlers={
            # Such as nothing to undo. This is an ordinary answer; an error status would litter the console.
            InputError: lambda _, error: JSONResponse({"refusal": str(error)}),
            ValidationError: lambda _, error: JSONResponse({"refusal": str(error)}, 400),
        },
        max_body_size=_MOST_BODY_BYTES,
    )


def _taking(kind: type[_Body], change: Callable[[_Body], None]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        await run_in_threadpool(change, kind.model_validate_json(await request.body()))
        return JSONResponse({})

    return endpoint


def _told(change: Change) -> Response:
    where: Any = change.where and change.where._asdict()
    return JSONResponse({"words": change.words, "where": where})


def _page() -> Response:
    """One document with its style and script, under a policy by which nothing else can run or load."""
    package = "ethomata.labelling"
    style = base_style() + text_of(package, "page/label.css")
    script = base_script() + text_of(package, *(f"page/{name}" for name in _SCRIPTS))
    page = text_of(package, "page/label.html").replace("/*style*/", style).replace("/*script*/", script)
    style_hash, script_hash = (b64encode(sha256(text.encode()).digest()).decode() for text in (style, script))
    policy = (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "connect-src 'self'; media-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    )
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})
