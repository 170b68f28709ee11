"""A host's settings, from a YAML file that may also hold the agent's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Self

from memtend.core.errors import MemtendError
from memtend.core.settings import split_command
from memtend.hosts.staged import Subsystem

BUDGET_KEY = "memtend.budget"
CONTEXT_KEY = "memtend.context"
_OFF = {"false", "off", "no", "n", "0", "", "none", "disabled", "disable"}
_DEFAULT_BUDGET = 20_000


@dataclass(frozen=True)
class Settings:
    """The defaults suit an agent with no settings of its own. A host overrides what it knows."""

    path: Path
    values: Mapping[str, object] = field(default_factory=dict)
    error: MemtendError | None = None
    """Why the file could not be read. Every key is then unset."""

    def checked(self) -> Self:
        """Give these settings, or raise their error, for work that is unsafe without them."""
        if self.error:
            raise self.error
        return self

    @property
    def defaults(self) -> Mapping[str, object]:
        """The known keys, each with its value when it is unset."""
        return {BUDGET_KEY: _DEFAULT_BUDGET}

    def get(self, key: str) -> object:
        value = self.written(key)
        return self.expand(value) if isinstance(value, str) else value

    def written(self, key: str) -> object:
        """Give the value at a dotted key, with no variable filled in."""
        value: object = self.values
        for part in key.split("."):
            value = value.get(part) if isinstance(value, Mapping) else None
        return value

    def expand(self, text: str) -> str:
        """Fill in variables as the agent would."""
        return text

    def texts(self, key: str) -> list[str]:
        """Give a list of strings, which may also be written as a single one."""
        return [self.expand(text) for text in strings(self.written(key))]

    def command(self, key: str) -> list[str]:
        """Give a command of the owner's as arguments, or nothing if it is unset."""
        value = self.get(key) or []
        if isinstance(value, list):
            return [self.expand(str(word)) for word in value]
        try:
            return split_command(str(value))
        except ValueError:
            raise self.invalid(key, "a command with its quotes closed") from None

    def model_for(self, job: str) -> str | None:
        """Give the model that is set for an unattended job."""
        return str(self.get(model_key(job)) or "").strip() or None

    def ceiling_key(self, document: str) -> str:
        return BUDGET_KEY

    def ceiling(self, document: str) -> int:
        """Give the number of characters that a document may hold."""
        key = self.ceiling_key(document)
        value = self.checked().get(key)
        digits = str(self.defaults[key] if value is None else value).strip().removesuffix(".0")
        if not (digits.isascii() and digits.isdigit() and len(digits) <= 12 and int(digits)):
            raise self.invalid(key, "a whole number above zero, such as 2200")
        return int(digits)

    def default_ceiling(self, document: str) -> int:
        return int(str(self.defaults[self.ceiling_key(document)]))

    def why_unloaded(self, document: str) -> str | None:
        """Say why the agent is not shown a document at all, if it is not."""
        return None

    def hands_over_notes(self, document: str) -> bool:
        """Whether notes from a document may come back with a message. They follow its switch."""
        value = self.get(CONTEXT_KEY)
        is_off = value is not None and str(value).strip().lower() in _OFF
        return not (self.error or is_off or self.why_unloaded(document))

    def gate_key(self, subsystem: Subsystem) -> str:
        return f"{subsystem}.write_approval"

    def is_gated(self, subsystem: Subsystem) -> bool:
        """Whether the agent's writes wait for the owner."""
        return False

    def gate_warning(self, subsystem: Subsystem) -> str | None:
        """Warn if we would stage a write that the agent itself would let through."""
        return None

    def invalid(self, key: str, expected: str) -> MemtendError:
        return MemtendError(
            "ERR_CONFIG", f"{key} in {self.path} must be {expected}.", "Correct it."
        )


def model_key(job: str) -> str:
    """Name the setting that holds the model of an unattended job."""
    return f"memtend.{job}_model"


def strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


@lru_cache(maxsize=4)
def parse_settings(text: str, path: Path, *, is_strict: bool = False) -> Mapping[str, object]:
    from memtend.text.yaml_text import load_yaml  # a command without settings needs no YAML

    try:
        values = load_yaml(text, is_strict=is_strict)
    except ValueError as error:
        raise MemtendError("ERR_CONFIG", f"{path} is {error}.", "Correct it.") from error
    if not isinstance(values, dict | None):
        raise MemtendError("ERR_CONFIG", f"{path} is not a mapping of settings.", "Correct it.")
    return values or {}
