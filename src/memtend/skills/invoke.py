"""Run a skill or hear how following one went, and keep count."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import printable
from memtend.hosts.host import Host
from memtend.hosts.secrets import redactor_of
from memtend.hosts.skills.recipe import PLAIN
from memtend.skills.discover import assets_of
from memtend.skills.incidents import (
    Health,
    Incident,
    Place,
    file_digest,
    update_health,
    with_failure,
    with_good_step,
)
from memtend.skills.library import Library, Skill
from memtend.skills.lifecycle import restore
from memtend.skills.running.failure import Failure
from memtend.skills.running.reply import KEPT_HEADERS
from memtend.skills.running.runner import Call, Runner, UnaskedError
from memtend.store.counters import bumped, count, was_deleted
from memtend.text.secrets.find import find_known, hide, is_distinctive, redact, secret_values
from memtend.text.threats import injection

_ERROR_CHARS = 500
_SUBJECT_CHARS = 120
_SEEN_CHARS = 4000


class Ran(Record, frozen=True):
    output: str
    revived: tuple[str, ...]
    warnings: tuple[str, ...]


class Reported(Record, frozen=True):
    skill: Skill
    advice: tuple[str, ...]
    warnings: tuple[str, ...]


class SeenReply(Record, frozen=True):
    status: int | None
    headers: dict[str, str]
    body: str
    is_unreachable: bool


class SeenStep(Record, frozen=True):
    """A step of a plain skill, as the agent was seen to take it. Nothing in it is redacted yet."""

    places: tuple[Place, ...] = ()
    error: str | None = None
    """A label, and from the second line on what was printed. None if the step worked."""
    command: str = ""
    address: str = ""
    reply: SeenReply | None = None


def skill_run(
    host: Host, name: str, arguments: Mapping[str, Any], *, only_counts: bool = False
) -> Ran:
    """Run a skill. With `only_counts` it may only GET, revives none, and leaves none to heal."""
    library = Library(host)
    runner = Runner(library, is_unasked=only_counts)
    outcomes = _Outcomes(library, only_counts)
    try:
        outermost = runner.run(name, arguments)
    except UnaskedError as error:
        problem = f"{error}, and this agent may only read."
        raise MemtendError("ERR_DISABLED", problem, "Ask the owner to run it.") from None
    finally:  # steps may have run before a later one refused the caller's argument
        for call in runner.calls:
            outcomes.enter(call)
    warnings = tuple(dict.fromkeys([*library.approvals.warnings, *outcomes.warnings]))
    if outermost.failure is None:
        return Ran(_output(library, runner.calls), tuple(outcomes.revived), warnings)
    failed, failure = next((call, call.failure) for call in runner.calls if call.failure)
    raise MemtendError(
        "ERR_SKILL_FAILED",
        outermost.failure.message,
        *failure.advice(failed.entry.name, failed.docs),
        *warnings,
        data={"skill": failed.entry.name, "cause": failure.cause, "drift": failure.is_drift},
    )


def _output(library: Library, calls: Sequence[Call]) -> str:
    """Give the last call's output, without the host's secrets or those written in the skills.

    What an API sent is not guessed at: fetching a token may be the skill's job.
    """
    output = calls[-1].output
    if calls[-1].entry.kind == PLAIN:
        return redact(output, library.secrets)
    written = (value for text in {call.text for call in calls} for value in secret_values(text))
    return hide(output, find_known(output, library.secrets.union(filter(is_distinctive, written))))


def skill_report(host: Host, name: str, error: str | None) -> Reported:
    """Count how following a plain skill went: well, or with this error."""
    library = Library(host)
    entry = library.find_usable(name)
    if entry.kind != PLAIN:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"{entry.name} is run by memtend, which counts its outcomes itself.",
            f"Use skill_run, or: memtend skills run {entry.name}",
        )
    call, outcomes = Call(entry), _Outcomes(library)
    if error is not None:
        call.failure = Failure("reported", _error_text(library, error))
    outcomes.enter(call)
    library = Library(host)
    advice = call.failure.advice(entry.name, None) if call.failure else ()
    return Reported(
        library.skill(library.find(entry.name)), tuple(advice), tuple(outcomes.warnings)
    )


def note_step(host: Host, name: str, step: SeenStep) -> None:
    """Count a failed step of a plain skill, or close the incident of a step that worked."""
    library = Library(host)
    entry = library.lookup(name)
    if entry is None or entry.is_archived or entry.kind != PLAIN:
        return
    own = {"SKILL.md", *assets_of(entry)}
    if not (places := tuple(place for place in step.places if place.file in own)):
        return
    if step.error is None:
        update_health(host, entry.name, lambda health: with_good_step(health, entry, places))
        return
    failure = _failure_of(library, step)
    count(host, library.names(entry), lambda record: _counted(record, failure))
    files = {place.file: file_digest(entry, place.file) for place in places}
    command = _cleaned(library, step.command, _SEEN_CHARS)
    incident = Incident(clock.now(), entry.digest, {}, failure, command, places, files)
    update_health(host, entry.name, lambda health: with_failure(health, entry, incident))


def _failure_of(library: Library, step: SeenStep) -> Failure:
    address = _cleaned(library, step.address, _SEEN_CHARS)
    label, _, said = (step.error or "").partition("\n")
    subject = address.partition("?")[0] or _cleaned(library, step.command, _SUBJECT_CHARS)
    message = _error_text(library, f"{subject} gave {label}: {said}".removesuffix(": "))
    if (reply := step.reply) is None:
        return Failure("reported", message, body=_cleaned(library, said, _SEEN_CHARS))
    kept = {name: value for name, value in reply.headers.items() if name in KEPT_HEADERS}
    return Failure(
        "network" if reply.is_unreachable else "reported",
        message,
        reply.status,
        address,
        headers={name: _cleaned(library, value, _SEEN_CHARS) for name, value in kept.items()},
        body=_cleaned(library, reply.body, _SEEN_CHARS),
    )


def _cleaned(library: Library, text: str, size: int) -> str:
    return redact(printable(text)[: 2 * _SEEN_CHARS], library.secrets)[:size]


def _error_text(library: Library, error: str) -> str:
    text = _cleaned(library, error, _SEEN_CHARS)
    # It comes back with the skill, unreviewed. Quotes in JSON do not make its words a citation.
    if injection(text) or injection(text.replace('"', "\n")):
        return "an error whose text read like an injected instruction"
    return " ".join(text.split())[:_ERROR_CHARS] or "it failed"


class _Outcomes:
    """Counts each call, keeps it for healing, and revives a skill that had aged."""

    def __init__(self, library: Library, only_counts: bool = False) -> None:
        self._only_counts = only_counts
        self._library = library
        self._host = library.host
        self.revived: list[str] = []
        self.warnings: list[str] = []

    def enter(self, call: Call) -> None:
        names = self._library.names(call.entry)
        self.warnings += count(self._host, names, lambda record: _counted(record, call.failure))
        self.warnings += call.warnings
        if self._only_counts:
            return
        update_health(self._host, call.entry.name, lambda health: self._health(health, call))
        if call.notice and not call.failure:
            self.warnings.append(f"{call.notice.message}. Run: memtend skills heal {names[0]}")
        if not call.failure and call.entry.name not in self.revived:
            self._revive(call)

    def _health(self, health: Health, call: Call) -> Health:
        failure = call.failure or call.notice
        redactor = redactor_of(self._host)
        arguments = {name: redactor.data(value) for name, value in call.arguments.items()}
        if failure is None:
            good = arguments if call.has_called else None
            return Health(shape=call.shape, arguments=good, failed_at=health.failed_at)
        incident = Incident(clock.now(), call.entry.digest, arguments, failure)
        if call.failure is None:  # it works, by way of a redirect
            return replace(health, incident=incident, errors=0)
        return with_failure(health, call.entry, incident)

    def _revive(self, call: Call) -> None:
        record = self._library.record(call.entry)
        is_aged = (
            not was_deleted(record) if call.entry.is_archived else record.get("state") == "stale"
        )
        if not is_aged:
            return
        try:
            self.warnings += restore(
                self._host, call.entry.name, only_if=call.entry.digest
            ).warnings
            self.revived.append(call.entry.name)
        except MemtendError as error:
            self.warnings.append(f"{call.entry.name} ran, but was not revived. {error.message}")


def _counted(record: dict[str, Any], failure: Failure | None) -> dict[str, Any]:
    if failure is None:
        return bumped(record, "use_count", "last_used_at")
    return bumped(record, "error_count", "last_error_at") | {"last_error": failure.message}
