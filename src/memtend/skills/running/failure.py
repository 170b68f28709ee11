"""Describe why a run failed, and whether a patch could mend it."""

from typing import Literal

from memtend.core.records import Record

Drift = Literal["moved", "gone", "auth", "parameter", "method", "shape", "reported"]
Trouble = Literal[
    "argument",
    "blocked",
    "credential",
    "empty",
    "limit",
    "malformed",
    "network",
    "payment",
    "rate_limit",
    "server",
    "step",
    "timeout",
]
Cause = Drift | Trouble

_NO_PATCH: dict[str, str] = {
    "argument": "The API has nothing for that value, or refuses it. Check the arguments.",
    "blocked": "If that host is meant, the owner can list it in skills.allowed_hosts.",
    "credential": "The owner must set or renew the key, in the environment or the profile's .env.",
    "empty": "The request went through, so do not send it again. If this API answers with no "
    "content, take expect and the response placeholders out of the skill with skill_patch.",
    "limit": "Ask for less, or split the skill.",
    "malformed": "Load the skill with skill_load, and correct it with skill_patch.",
    "network": "Check the connection, and try again later.",
    "payment": "The provider wants payment. The owner must see to the plan or the balance.",
    "rate_limit": "Wait, then try again.",
    "server": "The provider is in trouble. Try again later.",
    "step": "See to the skill that failed.",
    "timeout": "Try again later.",
}


class Failure(Record, frozen=True):
    """A failed call. Its text comes from a server, and has been cleared of credentials."""

    cause: Cause
    message: str
    status: int | None = None
    url: str = ""
    """The address that gave the answer."""
    moved_to: str | None = None
    headers: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    body: str = ""
    missing: tuple[str, ...] = ()
    shape: dict[str, str] = {}  # noqa: RUF012

    @property
    def is_drift(self) -> bool:
        return self.cause not in _NO_PATCH

    def advice(self, name: str, docs: str | None) -> list[str]:
        if not self.is_drift:
            is_its_own = self.cause in ("empty", "malformed", "step")
            no_patch = "" if is_its_own else "Do not patch the skill. "
            return [no_patch + _NO_PATCH[self.cause]]
        return [
            f"The skill may be out of date. Load it with skill_load, check {docs or _ANY_DOCS}, "
            "and mend the one stale line with skill_patch.",
            f"Or run: memtend skills heal {name}",
        ]


_ANY_DOCS = "the provider's docs"


class RunError(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


def fail(cause: Cause, message: str) -> RunError:
    return RunError(Failure(cause, message))
