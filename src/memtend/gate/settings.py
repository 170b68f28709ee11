"""Read and change the profile's settings, and prepare a profile for the gate."""

import re
from difflib import get_close_matches

from memtend.core.errors import MemtendError
from memtend.core.files import make_folder
from memtend.core.switch import read_switch
from memtend.core.text import is_storable
from memtend.gate.switches import switch_key
from memtend.hosts.hermes.config import CEILING_KEYS, DEFAULT_CEILINGS, ENABLED_KEYS, read_config
from memtend.hosts.hermes.config_edit import set_values
from memtend.hosts.hermes.memory_file import STORES
from memtend.hosts.hermes.pending import SUBSYSTEMS
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.store.writer import ready_to_write
from memtend.text.secrets.find import PLACEHOLDER, redact
from memtend.text.secrets.variables import is_secret_name
from memtend.text.yaml_text import load_yaml

_KEY = re.compile(r"[A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*){0,9}")
_LISTS = (
    "skills.external_dirs",
    "skills.disabled",
    "skills.allowed_hosts",
    "plugins.enabled",
    "plugins.disabled",
)
_PRIVATE_SECTIONS = {"env", "headers"}
_DEEPEST = 8
_A_SLIP = 0.93
_DEFAULTS: dict[str, object] = {
    **{switch_key(subsystem): False for subsystem in SUBSYSTEMS},
    **{CEILING_KEYS[store]: DEFAULT_CEILINGS[store] for store in STORES},
    **{key: [] for key in _LISTS},
    **dict.fromkeys(ENABLED_KEYS.values(), True),
    "skills.skill_creation_enabled": True,
    "curator.enabled": True,
    "curator.interval_hours": 168,
    "curator.min_idle_hours": 2,
    "curator.stale_after_days": 30,
    "curator.archive_after_days": 90,
}


def get_setting(host: Host, key: str) -> object:
    """The value in force, with credentials redacted."""
    value = read_config(host).get(_checked(key))
    return _redacted(key, _DEFAULTS.get(key) if value is None else value, secrets_of(host), depth=0)


def set_setting(host: Host, key: str, text: str) -> object:
    current = read_config(host).get(_checked(key))
    if isinstance(current, dict):
        raise MemtendError("ERR_INVALID_FLAG", f"{key} is a section.", "Name one of its keys.")
    is_known = current is not None or key in _DEFAULTS
    if not is_known and (meant := get_close_matches(key, _DEFAULTS, 1, _A_SLIP)):
        raise MemtendError("ERR_INVALID_FLAG", f"Hermes has no setting {key}.", f"Try: {meant[0]}")
    like = [] if key.startswith("skills.platform_disabled.") else _DEFAULTS.get(key, current)
    set_values(host, {key: _parsed(key, text.strip(), like)})
    return get_setting(host, key)


def prepare(host: Host) -> None:
    """Safe to repeat."""
    read_config(host)  # a file that Hermes refuses would leave the gate off
    set_values(host, {switch_key(subsystem): True for subsystem in SUBSYSTEMS})
    for folder in ("memories", "skills", *(f"pending/{subsystem}" for subsystem in SUBSYSTEMS)):
        make_folder(host.home / folder)
    with ready_to_write(host):
        pass  # from here on, a write that goes around the gate shows as drift


def _checked(key: str) -> str:
    if not _KEY.fullmatch(key):
        raise MemtendError(
            "ERR_INVALID_FLAG", f"{key[:60]!r} is not a key.", "Try: memory.write_approval"
        )
    return key


def _parsed(key: str, text: str, like: object) -> object:
    if not is_storable(text):
        raise _wrong(key, "text")
    if isinstance(like, bool):
        if (is_on := read_switch(text)) is None:
            raise _wrong(key, "true or false")
        return is_on
    if key in CEILING_KEYS.values() and not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise _wrong(key, "a whole number above zero")
    if isinstance(like, list):
        items = text[1:-1] if text[:1] + text[-1:] == "[]" else text
        return [item.strip().strip("\"'") for item in items.split(",") if item.strip()]
    is_typed = re.fullmatch(r"(?i)true|false|-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?", text)
    if type(_DEFAULTS.get(key)) is int and not (is_typed and text[0].isdigit()):
        raise _wrong(key, "a number")
    return load_yaml(text.lower()) if is_typed and not isinstance(like, str) else text


def _wrong(key: str, expected: str) -> MemtendError:
    return MemtendError("ERR_INVALID_FLAG", f"{key} takes {expected}.", "Nothing was changed.")


def _redacted(key: str, value: object, known: frozenset[str], depth: int) -> object:
    """What a server is started or called with is private, whatever its name."""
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
