"""Failures that a person can act on. Each names its cause and the way out."""

from collections.abc import Mapping
from typing import Literal

Code = Literal[
    "ERR_CONFIG",
    "ERR_DIRTY_TREE",
    "ERR_DISABLED",
    "ERR_DISCRIMINATION_FAILED",
    "ERR_DUPLICATE_CONTENT",
    "ERR_FORBIDDEN",
    "ERR_GIT",
    "ERR_HELD",
    "ERR_INVALID_FLAG",
    "ERR_INVALID_MEMORY",
    "ERR_INVALID_WRITE",
    "ERR_LEDGER",
    "ERR_LIMIT",
    "ERR_LOCKED",
    "ERR_MISSING_ARGUMENT",
    "ERR_MISSING_EXTRA",
    "ERR_MODEL_UNAVAILABLE",
    "ERR_NOT_APPROVED",
    "ERR_NOT_FOUND",
    "ERR_OVER_CEILING",
    "ERR_PATH_NOT_FOUND",
    "ERR_REJECTED",
    "ERR_REPO_REQUIRED",
    "ERR_SKILL_FAILED",
    "ERR_STALE",
    "ERR_STORAGE",
    "ERR_STORE_CONFIG",
    "ERR_UNAUTHORIZED",
    "ERR_UNEXPECTED_ARGUMENT",
    "ERR_UNKNOWN",
    "ERR_UNKNOWN_COMMAND",
    "ERR_WRITE_CONFLICT",
]
_EXTRAS = {"corpus": ("arro3", "pydantic_monty", "selectolax")}


class MemtendError(Exception):
    """A refusal or failure. `data` carries what a caller would otherwise parse from the text."""

    def __init__(
        self, code: Code, message: str, *suggestions: str, data: Mapping[str, object] | None = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.suggestions = suggestions
        self.data = data


def storage_error(error: OSError) -> MemtendError:
    place = f"{error.filename}: " if error.filename else ""
    return MemtendError(
        "ERR_STORAGE",
        f"{place}{error.strerror or error}.",
        "Check the path, its permissions and the free disk space, then try again.",
    )


def explained(error: Exception) -> MemtendError:
    """Turn any failure into a MemtendError. A bug's text is left out: it may quote a secret."""
    if isinstance(error, MemtendError):
        return error
    if isinstance(error, OSError):
        return storage_error(error)
    missing = missing_extra(error) if isinstance(error, ImportError) else None
    return missing or MemtendError(
        "ERR_UNKNOWN", f"Unexpected {type(error).__name__}.", "This is a bug in memtend. Report it."
    )


def missing_extra(error: ImportError) -> MemtendError | None:
    package = (error.name or "").partition(".")[0]
    for extra in (extra for extra, packages in _EXTRAS.items() if package in packages):
        return needs_extra(extra, package)
    return None


def needs_extra(extra: str, package: str | None) -> MemtendError:
    return MemtendError(
        "ERR_MISSING_EXTRA",
        f"This needs the {extra} extra, and {package} is not installed.",
        f"Install memtend again with it. In its checkout, that is: pip install '.[{extra}]'",
        f"With pipx, add --force. From a git URL, install 'memtend[{extra}] @ git+URL'.",
    )
