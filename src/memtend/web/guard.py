"""Check each request's host, origin and token: whoever can approve can rewrite the agent."""

import hmac
import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memtend.core.errors import MemtendError
from memtend.web.replies import failure

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@dataclass(frozen=True)
class Access:
    token: str
    origins: tuple[str, ...] = ()
    """Where a proxy or another front end is reached, such as https://panel.example."""
    is_loopback: bool = True

    def admits(self, request: HTTPConnection) -> bool:
        """Check the token. It is no cookie, which a browser would send to every port."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            is_reading = request.scope["method"] in ("GET", "HEAD")
            given = request.query_params.get("token", "") if is_reading else ""
        return hmac.compare_digest(given.strip().encode(), self.token.encode())

    def knows_host(self, host: str) -> bool:
        """Check the Host header, at any port. Anyone can point a name here, but not an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name == "localhost" or any(urlsplit(o).hostname == name for o in self.origins):
                return True
            return ipaddress.ip_address(name).is_loopback or not self.is_loopback
        except ValueError:
            return False


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
                if message["status"] == 401:
                    MutableHeaders(scope=message)["WWW-Authenticate"] = "Bearer"
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        # Whoever is refused must not learn from an echo what the profile holds for a secret.
        await (failure(refusal, None) if refusal else self._app)(scope, receive, send_guarded)

    def _refusal(self, request: HTTPConnection) -> MemtendError | None:
        headers, path = request.headers, request.scope["path"]
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._access.knows_host(host):
            return _forbidden(f"This panel does not answer to the host {host[:100]!r}.")
        if path == "/" or path.startswith("/static/"):
            return None  # they hold no data
        if origin not in self._access.origins:
            is_own = origin in (None, f"http://{host}", f"https://{host}")
            if not is_own or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
                return _forbidden("This request comes from another site.")
        elif request.scope["method"] == "OPTIONS":
            return None  # a browser's preflight carries no token
        if not self._access.admits(request):
            return MemtendError(
                "ERR_UNAUTHORIZED",
                "The token is missing or wrong.",
                "Open the address that memtend serve printed, or send its token as a Bearer token.",
            )
        return None


def _forbidden(message: str) -> MemtendError:
    way_out = "If that is your own proxy or front end, start memtend serve with --origin URL."
    return MemtendError("ERR_FORBIDDEN", message, way_out)
