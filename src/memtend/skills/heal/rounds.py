"""Go through the failing skills, and leave a patch in review for each that can be mended."""

import dataclasses
from typing import Literal

from msgspec.structs import replace

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.gate.repeats import RepeatFinder
from memtend.gate.submit import submit
from memtend.gate.writes import SkillWrite
from memtend.hosts.agent_model import open_tool_model
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.staged import BACKGROUND
from memtend.models.chat import Model
from memtend.skills.heal.edits import smallest_patch
from memtend.skills.heal.rules import Case, Cure, cure_by_rules, why_not_general
from memtend.skills.heal.with_model import cure_by_model, scripted_healer
from memtend.skills.incidents import Health, Incident, open_incident, read_health, update_health
from memtend.skills.library import Library
from memtend.skills.settings import admit
from memtend.store.draft import Draft

DEFAULT_STEPS = 12

Outcome = Literal["patched", "healthy", "waiting", "not_drift", "unhealed", "gave_up", "failed"]


class Visit(Record, frozen=True):
    name: str
    outcome: Outcome
    reason: str
    id: str | None = None
    by: Literal["rules", "model"] | None = None


class Healed(Record, frozen=True):
    patches: tuple[str, ...]
    skills: tuple[Visit, ...]


def heal(
    host: Host,
    name: str | None,
    model: str | None = None,
    *,
    steps: int = DEFAULT_STEPS,
    force: bool = False,
) -> Healed:
    """Heal the named skill, or all whose last run failed. `force` tries again after giving up."""
    library = Library(host)
    admit(library.config, BACKGROUND)
    if steps < 1:
        raise MemtendError("ERR_INVALID_FLAG", "A model needs at least one step.", "Try: 12")
    chat = open_tool_model(model, scripted_healer, lambda: host) if model else None
    if name is None:
        entries = [e for e in library.entries if not e.is_archived and open_incident(library, e)]
    else:
        entries = [library.find_live(name)]
    visits, errors = [], []
    for entry in entries:
        try:
            visits.append(_visit(library, entry, chat, steps, force))
        except MemtendError as error:
            visits.append(Visit(entry.name, "failed", error.message))
            errors.append(error)
    patches = tuple(visit.id for visit in visits if visit.id)
    if errors and len(errors) == len(visits):
        raise errors[0]
    return Healed(patches, tuple(visits))


def _visit(library: Library, entry: Entry, model: Model | None, steps: int, force: bool) -> Visit:
    host, name = library.host, entry.name
    incident, health = open_incident(library, entry), read_health(host, name)
    if incident is None:
        return Visit(name, "healthy", "No run has failed since it last changed or ran well.")
    if waiting := library.waiting(entry):
        return Visit(name, "waiting", f"The write {waiting[0]} already waits for review.")
    if not incident.failure.is_drift:
        return _not_drift(name, incident)
    if health.attempts >= limits.HEAL_ATTEMPTS and not force:
        reason = f"{health.attempts} attempts have not mended it. Try again with --force."
        return Visit(name, "gave_up", reason)
    text = entry.read()
    if text != library.approvals.text(entry):
        return Visit(name, "waiting", "A change made outside memtend waits. See: memtend drift")
    case = Case(library, entry, text, incident, health.shape, health.arguments)
    # The failure may be days old, or may have been a passing one.
    if call := case.attempt(text).call:
        if (failure := call.failure or call.notice) is None:
            well = Health(
                shape=call.shape, arguments=incident.arguments, failed_at=health.failed_at
            )
            update_health(host, name, lambda _: well)
            return Visit(name, "healthy", "The failed call works again.")
        case = dataclasses.replace(case, incident=replace(incident, failure=failure))
        if not failure.is_drift:
            return _not_drift(name, case.incident)
    if why := why_not_general(case):
        return Visit(name, "not_drift", f"{_sentence(case.incident)} {why}")
    return _treat(case, model, steps)


def _not_drift(name: str, incident: Incident) -> Visit:
    [advice] = incident.failure.advice(name, None)
    return Visit(name, "not_drift", f"{_sentence(incident)} {advice}")


def _sentence(incident: Incident) -> str:
    message = incident.failure.message
    return message if message.endswith((".", "!", "?")) else f"{message}."


def _treat(case: Case, model: Model | None, steps: int) -> Visit:
    library, name = case.library, case.entry.name
    host = library.host
    cure, why = cure_by_rules(case), "The server does not say what changed."
    by: Literal["rules", "model"] = "rules"
    if cure and _was_rejected(case, cure):
        cure, why = None, "The patch that the server points to was rejected before."
    if cure is None and model is None:
        return Visit(name, "unhealed", f"{why} Try with --model.")
    if cure is None and model:
        (cure, last_words), by = cure_by_model(case, model, steps), "model"
        why = f"The model left no patch that can be offered: {last_words}"
        if cure and _was_rejected(case, cure):
            cure, why = None, "The model's patch was rejected before."
    update_health(host, name, lambda health: replace(health, attempts=health.attempts + 1))
    if cure is None:
        return Visit(name, "unhealed", why)
    admit(host.settings(), BACKGROUND)
    if case.entry.read() != case.text:
        raise MemtendError("ERR_STALE", f"{name} changed in the meantime.", "Run it again.")
    evidence = cure.attempt.evidence(case.incident.failure, library.secrets)
    staged = submit(host, _write(case, cure), BACKGROUND, evidence=evidence)
    untried = (evidence.untried or "").rstrip(".")
    reason = f"Not tried, as {untried}." if untried else "Its trial passed."
    return Visit(name, "patched", reason, staged.id, by)


def _was_rejected(case: Case, cure: Cure) -> bool:
    return bool(RepeatFinder(Draft(case.library.host)).returning_skill(_write(case, cure)))


def _write(case: Case, cure: Cure) -> SkillWrite:
    find, replacement = smallest_patch(case.text, cure.text)
    return SkillWrite("patch", case.entry.folder_name, old_string=find, new_string=replacement)
