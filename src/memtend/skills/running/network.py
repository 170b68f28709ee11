"""Send one request within limits, and follow its redirects with care.

It stays off this machine and its network, unless the owner allows a host. Proxy settings are
ignored: through a proxy, the address that is reached cannot be checked.
"""

import http.client
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import quote, urljoin, urlsplit

from memtend import __version__
from memtend.core import limits
from memtend.core.text import encoding_of, printable
from memtend.hosts.skills.recipe import Origin, origin_of
from memtend.skills.running.failure import fail
from memtend.skills.running.request import URL_SYNTAX, Outgoing

_PERMANENT = (301, 308)
_REDIRECTS = (*_PERMANENT, 302, 303, 307)
_DEFAULT_HEADERS = {"User-Agent": f"memtend/{__version__}", "Accept": "application/json, */*;q=0.8"}
_HOLDS_IPV4 = [ip_network(block) for block in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]
_PUBLIC_IPV6 = ip_network("2000::/3")
_PROTOCOL_BLOCK = ip_network("192.0.0.0/24")


@dataclass(frozen=True)
class Answer:
    status: int
    reason: str
    headers: dict[str, str]
    text: str
    url: str
    moved_to: str | None = None
    """Where permanent redirects led from the address that was asked for."""
    left_credentials: bool = False
    """A redirect led to another host, which was not given them."""
    was_redirected: bool = False


def send(
    request: Outgoing, allowed: Sequence[str], seconds: float, *, stay: bool = False
) -> Answer:
    """Send it, and follow each redirect that is safe. `stay` follows none off the host."""
    deadline, moved_to, is_permanent, has_left = time.monotonic() + seconds, None, True, False
    for hops in range(limits.REDIRECTS + 1):
        answer, following = _exchange(request, allowed, deadline), None
        if answer.status in _REDIRECTS and (location := answer.headers.get("location")):
            try:
                target = urljoin(request.url, location)
            except ValueError:
                target = ""
            is_permanent = is_permanent and answer.status in _PERMANENT
            moved_to = target if is_permanent else moved_to
            following = _redirected(request, answer.status, target, stay)
        if following is None:
            return replace(
                answer, moved_to=moved_to, left_credentials=has_left, was_redirected=hops > 0
            )
        has_left = has_left or following.private_headers != request.private_headers
        request = following
    raise fail("server", f"it redirects more than {limits.REDIRECTS} times")


def _redirected(request: Outgoing, status: int, target: str, stay: bool) -> Outgoing | None:
    old, new = origin_of(request.url), origin_of(target)
    if old is None or new is None:
        raise fail("blocked", "it redirects to something that is no http(s) address")
    if request.method not in ("GET", "HEAD") and status not in (307, 308):
        if status != 303:
            return None  # as a GET it would do nothing, and look like a success
        request = replace(request, method="GET", body=None, has_private_body=False)
    if new == old or (old.port == 80 and new == Origin("https", old.host, 443)):
        return replace(request, url=target)
    if stay or request.has_private_body or request.scrub.finds(target):
        return None
    public = {n: v for n, v in request.headers.items() if n not in request.private_headers}
    return replace(request, url=target, headers=public, private_headers=frozenset())


def _exchange(request: Outgoing, allowed: Sequence[str], deadline: float) -> Answer:
    origin = origin_of(request.url)
    if origin is None:
        raise fail("blocked", "its address is no http(s) address")
    addresses = vetted_addresses(origin, allowed)
    try:
        with closing(_connect(addresses, origin.port, deadline)) as plain, plain.dup() as handle:
            # A socket's own timeout restarts with every byte, so a slow drip would never end.
            watchdog = threading.Timer(deadline - time.monotonic(), _cut, [handle])
            watchdog.start()
            try:
                answer = _converse(plain, origin, request)
            finally:
                watchdog.cancel()
        if time.monotonic() < deadline:
            return answer
    except ssl.SSLCertVerificationError as error:
        raise fail("network", f"{origin} is not trusted: {error.verify_message}") from None
    except (OSError, http.client.HTTPException, zlib.error, ValueError) as error:
        if time.monotonic() < deadline and not isinstance(error, TimeoutError):
            # The error's own text may quote the request.
            why = getattr(error, "strerror", None) or type(error).__name__
            raise fail("network", f"the connection to {origin} failed ({why})") from None
    raise fail("timeout", f"{origin} timed out")


def _connect(addresses: Sequence[str], port: int, deadline: float) -> socket.socket:
    for number, address in enumerate(addresses):
        share = max(0.01, deadline - time.monotonic()) / (len(addresses) - number)
        try:
            connection = socket.create_connection((address, port), share)
        except OSError:
            if address == addresses[-1]:
                raise
        else:
            connection.settimeout(max(0.01, deadline - time.monotonic()))
            return connection
    raise TimeoutError


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _converse(plain: socket.socket, origin: Origin, request: Outgoing) -> Answer:
    parts = urlsplit(request.url)
    path = parts.path or "/"
    target = quote(f"{path}?{parts.query}" if parts.query else path, safe=URL_SYNTAX)
    defaults = _DEFAULT_HEADERS | ({"Content-Type": "application/json"} if request.body else {})
    taken = set(map(str.lower, request.headers))
    headers = {n: v for n, v in defaults.items() if n.lower() not in taken} | dict(request.headers)
    with closing(http.client.HTTPConnection(origin.host, origin.port)) as connection:
        connection.sock = plain
        if origin.scheme == "https":
            connection.default_port = 443
            context = ssl.create_default_context()
            connection.sock = context.wrap_socket(plain, server_hostname=origin.host)
        encoded = {name: value.encode() for name, value in headers.items()}
        connection.request(request.method, target, request.body, encoded)
        with connection.getresponse() as response:
            fields = {
                n.lower(): ", ".join(response.headers.get_all(n, ())) for n in response.headers
            }
            return Answer(response.status, response.reason, fields, _text(response), request.url)


def _text(response: http.client.HTTPResponse) -> str:
    data = response.read(limits.REPLY_BYTES + 1)
    if len(data) <= limits.REPLY_BYTES and response.length:
        raise http.client.IncompleteRead(data)
    if data and response.headers.get("Content-Encoding", "").lower() in ("gzip", "deflate"):
        data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, limits.REPLY_BYTES + 1)
    if len(data) > limits.REPLY_BYTES:
        raise fail("limit", f"the reply is over the limit of {limits.REPLY_BYTES // 1024:,} KiB")
    try:
        text = data.decode(response.headers.get_content_charset() or encoding_of(data), "replace")
    except (LookupError, ValueError):  # the server names no charset that Python has
        text = data.decode(errors="replace")
    return printable(text).lstrip("\ufeff")


def is_public(address: str) -> bool:
    ip = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address):
        if any(ip in block for block in _HOLDS_IPV4):
            return is_public(str(IPv4Address(int(ip) & 0xFFFFFFFF)))
        return ip in _PUBLIC_IPV6 and ip.is_global and not ip.sixtofour
    return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_BLOCK


def is_listed(origin: Origin, allowed: Iterable[str]) -> bool:
    """Tell whether an allowed host, host:port or URL matches. With no port it allows them all."""
    for item in allowed:
        address = item.rpartition("://")[2].partition("/")[0]
        is_bare_ipv6 = address.count(":") > 1 and "[" not in address
        listed = origin_of(f"http://[{address}]" if is_bare_ipv6 else f"http://{address}")
        has_port = not is_bare_ipv6 and ":" in address.rpartition("]")[2]
        if listed and listed.host == origin.host and (listed.port == origin.port or not has_port):
            return True
    return False


def vetted_addresses(origin: Origin, allowed: Iterable[str]) -> list[str]:
    """Resolve the host once and check it. Connect to these, as the name could resolve anew."""
    try:
        found = socket.getaddrinfo(origin.host, origin.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise fail("network", f"the host {origin.host} was not found") from None
    addresses = list(dict.fromkeys(str(address[0]) for *_, address in found))
    if not is_listed(origin, allowed) and not all(map(is_public, addresses)):
        raise fail(
            "blocked",
            f"{origin} is a loopback, private or link-local address, "
            "and is not in skills.allowed_hosts",
        )
    return addresses
