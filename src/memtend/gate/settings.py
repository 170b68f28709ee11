"""Read and change a host's settings, and prepare it for the gate."""

import re
from difflib import get_close_matches

from memtend.core.errors import MemtendError
from memtend.core.files import make_folder
from memtend.core.settings import read_switch
from memtend.core.text import is_storable
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.settings_edit import set_values
from memtend.hosts.staged import SUBSYSTEMS, safe_label
from memtend.store.writer import ready_to_write
from memtend.text.secrets.find import PLACEHOLDER, redact
from memtend.text.secrets.variables import is_secret_name
from memtend.text.yaml_text import load_yaml

_KEY = re.compile(r"[A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*){0,9}")
_PRIVATE_SECTIONS = {"env", "headers"}
_DEEPEST = 8
_A_SLIP = 0.93


def get_setting(host: Host, key: str) -> object:
    """Give the value in force, with credentials redacted."""
    settings = host.settings().checked()
    value = settings.get(_checked(key))
    value = settings.defaults.get(key) if value is None else value
    return _redacted(key, value, secrets_of(host), depth=0)


def set_setting(host: Host, key: str, text: str) -> object:
    """Set a key to a text, read as the type that the key takes. Gives the new value."""
    settings = host.settings().checked()
    current, defaults = settings.get(_checked(key)), settings.defaults
    if isinstance(current, dict):
        raise MemtendError("ERR_INVALID_FLAG", f"{key} is a section.", "Name one of its keys.")
    is_known = current is not None or key in defaults
    if not is_known and (meant := get_close_matches(key, defaults, 1, _A_SLIP)):
        problem = f"{host.agent.title()} has no setting {key}."
        raise MemtendError("ERR_INVALID_FLAG", problem, f"Try: {meant[0]}")
    text = text.strip()
    is_ceiling = key in map(settings.ceiling_key, host.documents)
    if is_ceiling and not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise _wrong(key, "a whole number above zero")
    like = [] if key.startswith("skills.platform_disabled.") else defaults.get(key, current)
    set_values(host, {key: _parsed(key, text, like, is_number=type(defaults.get(key)) is int)})
    return get_setting(host, key)


def prepare(host: Host) -> None:
    """Turn the gate on, if the host has one, and start drift watch. It is safe to repeat."""
    settings = host.settings().checked()  # a file that the agent refuses would leave the gate off
    if host.staging:
        set_values(host, {settings.gate_key(subsystem): True for subsystem in SUBSYSTEMS})
        documents = (document.path.parent for document in host.documents.values())
        for folder in (*documents, host.skills, *map(host.staging.folder, SUBSYSTEMS)):
            make_folder(folder)
    with ready_to_write(host):
        pass  # from here on, a write that goes around the gate shows as drift


def _checked(key: str) -> str:
    if not _KEY.fullmatch(key):
        raise MemtendError(
            "ERR_INVALID_FLAG", f"{safe_label(key)!r} is not a key.", "Try: memory.write_approval"
        )
    return key


def _parsed(key: str, text: str, like: object, *, is_number: bool) -> object:
    if not is_storable(text):
        raise _wrong(key, "text")
    if isinstance(like, bool):
        if (is_on := read_switch(text)) is None:
            raise _wrong(key, "true or false")
        return is_on
    if isinstance(like, list):
        items = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        return [item.strip().strip("\"'") for item in items.split(",") if item.strip()]
    is_typed = re.fullmatch(r"(?i)true|false|-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?", text)
    if is_number and not (is_typed and text[0].isdigit()):
        raise _wrong(key, "a number")
    return load_yaml(text.lower()) if is_typed and not isinstance(like, str) else text


def _wrong(key: str, expected: str) -> MemtendError:
    return MemtendError("ERR_INVALID_FLAG", f"{key} takes {expected}.", "Nothing was changed.")


def _redacted(key: str, value: object, known: frozenset[str], depth: int) -> object:
    """Hide the credentials in a value, and all that a server is started or called with."""
    if depth > _DEEPEST:
        return "…"
    if isinstance(value, dict):
        return {
            str(k): _redacted(f"{key}.{k}", item, known, depth + 1) for k, item in value.items()
        }
    if isinstance(value, list):
        flags = [key, *(f if isinstance(f, str) and f.startswith("-") else key for f in value)]
        return [
            _redacted(flag, item, known, depth + 1)
            for flag, item in zip(flags, value, strict=False)
        ]
    is_private = is_secret_name(key) or key == "memtend.digest_webhook"
    is_private = is_private or not _PRIVATE_SECTIONS.isdisjoint(key.split(".")[:-1])
    if value and not isinstance(value, bool) and is_private:
        return PLACEHOLDER
    return value if isinstance(value, bool | int | float | None) else redact(str(value), known)
