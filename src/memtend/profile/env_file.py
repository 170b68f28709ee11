"""The profile's .env, where Hermes keeps its credentials."""

import re
from collections.abc import Iterable
from contextlib import suppress

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.judge.secrets import secret_values
from memtend.profile.home import STORES, Profile
from memtend.profile.memory_file import read_memory

_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S*))""", re.MULTILINE
)
_SECRET_NAME = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS)$")


def read_env(profile: Profile) -> dict[str, str]:
    """Its variables. The file is optional, and often not readable by other users."""
    try:
        text = read_text(profile.home / ".env", limits.CONFIG_BYTES) or ""
    except MemtendError:
        return {}
    return {name: "".join(spellings) for name, *spellings in _ASSIGNMENT.findall(text)}


def credentials(profile: Profile) -> list[str]:
    """Not the paths in variables such as SSH_KEY."""
    values = (value for name, value in read_env(profile).items() if is_secret_name(name))
    return [value for value in values if not value.startswith(("/", "~/", "./", "$"))]


def known_secrets(profile: Profile, texts: Iterable[str]) -> frozenset[str]:
    """A value that is labelled here or in one of the texts is a secret in all of them."""
    return frozenset(credentials(profile)).union(*map(secret_values, texts))


def secrets_of(profile: Profile | None) -> frozenset[str]:
    """What to redact from all that leaves, wherever it turns up, with or without a label."""
    if profile is None:
        return frozenset()
    texts: list[str] = []
    for store in STORES:
        with suppress(MemtendError):
            texts += read_memory(profile, store).parts
    return known_secrets(profile, texts)


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name.upper()))
