"""On PYTHONPATH, this keeps each Python that a test starts to the test's own servers."""

import os
import sys

_PORTS = os.environ["TEST_PORTS"].split()
_REFUSED = os.environ["TEST_REFUSED"]


def _only_our_servers(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        place, is_ours = arguments[0], arguments[0] in ("127.0.0.1", b"127.0.0.1")
    elif event in ("socket.connect", "socket.sendto"):
        place = arguments[1]
        is_ours = place[0] == "127.0.0.1" and str(place[1]) in _PORTS
    else:
        return
    if not is_ours:
        with open(_REFUSED, "a") as refused:
            print(place, file=refused)
        raise OSError("no network in this test")


sys.addaudithook(_only_our_servers)
