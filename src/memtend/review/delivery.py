"""Hand the digest to a command or a webhook of the owner's."""

import subprocess
from collections.abc import Callable

import msgspec

from memtend import __version__
from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.hosts.settings import Settings

_COMMAND = "memtend.digest_command"
_WEBHOOK = "memtend.digest_webhook"
_WAY_OUT = "The next tick tries again."


def _to_command(config: Settings, text: str) -> None:
    try:
        status = subprocess.run(
            config.command(_COMMAND),
            input=f"{text}\n".encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=config.path.parent,
            timeout=limits.HOOK_SECONDS,
            check=False,
        ).returncode
    except subprocess.TimeoutExpired:
        raise _undelivered(f"no answer in {limits.HOOK_SECONDS} seconds") from None
    except (OSError, ValueError, IndexError) as error:
        raise _undelivered(getattr(error, "strerror", None) or "it cannot be started") from None
    if status:
        raise _undelivered(f"exit status {status}")


def _to_webhook(config: Settings, text: str) -> None:
    """Its address is often its password, so no error quotes it and no redirect is followed."""
    from http.client import HTTPException
    from urllib import request

    url = str(config.get(_WEBHOOK)).strip()
    if not url.lower().startswith(("http://", "https://")):
        raise config.invalid(_WEBHOOK, "an http(s) address")
    opener = request.OpenerDirector()
    for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
        opener.add_handler(handler)
    # Slack and Mattermost read `text`, and Discord reads `content`.
    body = msgspec.json.encode({"text": text, "content": text})
    headers = {"Content-Type": "application/json", "User-Agent": f"memtend/{__version__}"}
    try:
        with opener.open(request.Request(url, body, headers), None, limits.HOOK_SECONDS) as reply:
            status = reply.status
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        raise _undelivered(getattr(cause, "strerror", None) or type(cause).__name__) from None
    if not 200 <= status < 300:
        raise _undelivered(f"HTTP status {status}")


def _undelivered(cause: str) -> MemtendError:
    return MemtendError("ERR_CONFIG", f"{cause}.", _WAY_OUT)


CHANNELS: dict[str, Callable[[Settings, str], None]] = {
    _COMMAND: _to_command,
    _WEBHOOK: _to_webhook,
}
"""By the setting that turns each on."""
