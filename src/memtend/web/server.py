"""Listen on an address, and serve the panel until told to stop."""

import ipaddress
import os
import re
import secrets
import socket
import threading
from collections.abc import Sequence
from urllib.parse import urlsplit

import uvicorn

from memtend.core.errors import MemtendError
from memtend.web.app import build_app
from memtend.web.guard import Access
from memtend.web.route import Site

TOKEN_VARIABLE = "MEMTEND_PANEL_TOKEN"

_USUAL_PORTS = {"http": ":80", "https": ":443"}


class Server(uvicorn.Server):
    """The panel's server. It listens once it is made, so its address can be opened at once."""

    def __init__(self, site: Site, host: str, port: int, origins: Sequence[str] = ()) -> None:
        token, allowed = _token(), tuple(map(_origin, origins))
        self._socket = _listen(host, port)
        bound, port = self._socket.getsockname()[:2]
        ip = ipaddress.ip_address(bound)
        self.access = Access(token, allowed, ip.is_loopback)
        name = "localhost" if ip.is_unspecified else f"[{ip}]" if ip.version == 6 else ip
        self.address = f"http://{name}:{port}/?token={token}"
        self._closing = threading.Event()
        config = uvicorn.Config(
            build_app(site, self.access, self._closing),
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,  # it would hold the token
            proxy_headers=False,
            server_header=False,
        )
        super().__init__(config)

    def serve_until_stopped(self) -> None:
        self.run([self._socket])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """End the streams, which would go on for ever. A change that is under way is finished."""
        self._closing.set()
        await super().shutdown(sockets)


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[A-Za-z0-9_.~-]{20,200}", token):
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"{TOKEN_VARIABLE} must be 20 to 200 letters, digits, dashes or underscores.",
            "Unset it, and each start makes a new token.",
        )
    return token


def _origin(address: str) -> str:
    """Spell an origin as a browser does."""
    if not re.match(r"(?i)https?://(?:[a-z0-9.-]+|\[[0-9a-f:]+\])(?::\d+)?(?:/|$)", address):
        raise MemtendError(
            "ERR_INVALID_FLAG", f"{address[:100]!r} is not an origin.", "Try: https://panel.example"
        )
    parts = urlsplit(address.lower())
    return f"{parts.scheme}://{parts.netloc.removesuffix(_USUAL_PORTS[parts.scheme])}"


def _listen(host: str, port: int) -> socket.socket:
    if not (host.strip() and 0 <= port <= 65535):
        raise MemtendError(
            "ERR_INVALID_FLAG", "Give a host, and a port from 0 to 65535.", "Try: --port 0"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"The panel cannot listen on {host[:100]}, port {port}: {cause}.",
            "Choose another with --port N. With --port 0, a free one is picked.",
        ) from None
    # Connections inherit it. Without it, each reply's body would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
