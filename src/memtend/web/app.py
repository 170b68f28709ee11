"""Send each request to its route, and turn any failure into a reply."""

import os
import threading
import traceback
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import msgspec
from starlette import routing
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.types import ASGIApp

from memtend.core import limits
from memtend.core.actor import acting
from memtend.core.errors import MemtendError, explained
from memtend.core.records import Record
from memtend.web.api import ROUTES
from memtend.web.events import Watcher
from memtend.web.guard import Access, Guard
from memtend.web.openapi import document
from memtend.web.replies import failure, success
from memtend.web.route import Route, Site

STATIC = Path(__file__).with_name("static")

_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_SEE_THE_API = "The routes are described at /api/openapi.json."

Endpoint = Callable[[Request], Awaitable[Response]]


def build_app(site: Site, access: Access, closing: threading.Event) -> ASGIApp:
    """Build the panel's application. Setting `closing` ends the event streams."""

    async def page(request: Request) -> Response:
        # Without a token it still loads: its script may have kept one, and else says what to do.
        status = 200 if access.admits(request) else 401
        return HTMLResponse((STATIC / "index.html").read_bytes(), status)

    async def events(request: Request) -> Response:
        name = request.query_params.get("profile")
        await run_in_threadpool(site.client, name)  # refuses an unknown profile
        stream = Watcher(site, name).stream(closing)
        return StreamingResponse(stream, 200, {"X-Accel-Buffering": "no"}, "text/event-stream")

    async def openapi(request: Request) -> Response:
        return JSONResponse(document())

    files = (path for path in STATIC.rglob("*") if path.suffix in _MEDIA_TYPES)
    routes = [
        routing.Route("/", page),
        routing.Route("/api/events", events),
        routing.Route("/api/openapi.json", openapi),
        *(routing.Route(r.path, _endpoint(site, r), methods=[r.method]) for r in ROUTES),
        *(routing.Route(f"/static/{p.relative_to(STATIC).as_posix()}", _file(p)) for p in files),
    ]
    refuse = partial(_refuse, site)
    app = Starlette(routes=routes, exception_handlers={HTTPException: refuse, MemtendError: refuse})
    app.router.redirect_slashes = False
    shared = CORSMiddleware(app, access.origins, ("GET", "POST"), ("Authorization",))
    return Guard(shared, access)


def _file(path: Path) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])

    return endpoint


def _endpoint(site: Site, route: Route) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        query = dict(request.query_params)
        query.pop("token", None)
        profile_name = query.pop("profile", None)
        try:
            if route.method == "GET":
                given = msgspec.convert(query, route.takes, strict=False)
            else:
                given = msgspec.json.decode(await _body(request), type=route.takes)
        except (ValueError, RecursionError, ClientDisconnect) as error:
            problem = f"The request cannot be used: {str(error)[:300]}."
            raise MemtendError("ERR_INVALID_FLAG", problem, _SEE_THE_API) from None
        return await run_in_threadpool(_answer, site, profile_name, route, given)

    return endpoint


async def _body(request: Request) -> bytes:
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise ValueError("its Content-Type must be application/json")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.PANEL_REQUEST_BYTES:
            problem = f"A request can hold {limits.PANEL_REQUEST_BYTES:,} bytes."
            raise MemtendError("ERR_LIMIT", problem, "Send less.")
    return bytes(body)


def _answer(site: Site, profile_name: str | None, route: Route, given: Record) -> Response:
    client = site.client()
    try:
        with site.cache.turn if route.takes_turns else nullcontext(), acting("panel"):
            client = site.client(profile_name)
            data = route.handle(client, **msgspec.structs.asdict(given))
            return success(route.type, data, client.redactor())
    except Exception as error:
        if explained(error).code == "ERR_UNKNOWN" and os.environ.get("MEMTEND_DEBUG"):
            traceback.print_exception(error)
        return failure(explained(error), client)


def _refuse(site: Site, request: Request, error: Exception) -> Response:
    if not isinstance(error, MemtendError):
        problem = f"There is no route {request.method} {request.scope['path'][:100]}."
        error = MemtendError("ERR_NOT_FOUND", problem, _SEE_THE_API)
    return failure(error, site.client())
