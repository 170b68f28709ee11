"""Keep a skill's requests off this machine and its network, unless the owner allows a host."""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from memtend.hosts.skills.recipe import Origin, origin_of
from memtend.skills.running.failure import fail

_HOLDS_IPV4 = [ip_network(block) for block in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]
_PUBLIC_IPV6 = ip_network("2000::/3")
_PROTOCOL_BLOCK = ip_network("192.0.0.0/24")


def is_public(address: str) -> bool:
    ip = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address):
        if any(ip in block for block in _HOLDS_IPV4):
            return is_public(str(IPv4Address(int(ip) & 0xFFFFFFFF)))
        return ip in _PUBLIC_IPV6 and ip.is_global and not ip.sixtofour
    return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_BLOCK


def is_listed(origin: Origin, allowed: Iterable[str]) -> bool:
    """An item is a host, host:port or a URL. Without a port it stands for all of them."""
    for item in allowed:
        address = item.rpartition("://")[2].partition("/")[0]
        is_bare_ipv6 = address.count(":") > 1 and "[" not in address
        listed = origin_of(f"http://[{address}]" if is_bare_ipv6 else f"http://{address}")
        has_port = not is_bare_ipv6 and ":" in address.rpartition("]")[2]
        if listed and listed.host == origin.host and (listed.port == origin.port or not has_port):
            return True
    return False


def vetted_addresses(origin: Origin, allowed: Iterable[str]) -> list[str]:
    """Connect to these and never to the name, which could resolve differently a second time."""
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
