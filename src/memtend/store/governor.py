"""Hand each ledger event to the governor hook, which is a command of the owner's."""

from collections.abc import Sequence

from memtend.core import limits
from memtend.hosts.host import Host
from memtend.store.ledger import Event, event_line

NONE = "none"
UNCONFIRMED = "unconfirmed"
DELIVERED = "delivered"
RECEIPT = "governor.receipt"
"""The action of the event that records how the delivery of its `target` went."""


def deliver(host: Host, command: Sequence[str], event: Event) -> str:
    """Run the hook with the event on its standard input, and say how it went."""
    import subprocess

    try:
        status = subprocess.run(
            command,
            input=event_line(event),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=host.home,
            timeout=limits.HOOK_SECONDS,
            check=False,
        ).returncode
    except subprocess.TimeoutExpired:
        return f"failed: no answer in {limits.HOOK_SECONDS} seconds"
    except (OSError, ValueError) as error:
        return f"failed: {getattr(error, 'strerror', None) or error}"
    return DELIVERED if status == 0 else f"failed: exit status {status}"
