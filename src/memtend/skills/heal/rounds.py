"""Go through the failing skills, and leave a patch in review for each that can be mended."""

import dataclasses
from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.gate.repeats import RepeatFinder
from memtend.gate.submit import submit
from memtend.gate.writes import SkillWrite
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.skills.recipe import PLAIN
from memtend.hosts.staged import BACKGROUND
from memtend.models.spec import NONE
from memtend.skills.heal.edits import smallest_patch
from memtend.skills.heal.healers import Healer
from memtend.skills.heal.plain.treatment import visit_plain
from memtend.skills.heal.rules import Case, Cure, cure_by_rules, why_not_general
from memtend.skills.heal.visit import Visit, given_up, not_drift, patched
from memtend.skills.heal.with_model import cure_by_model
from memtend.skills.incidents import Health, open_incident, read_health, update_health
from memtend.skills.library import Library
from memtend.skills.settings import admit
from memtend.store.draft import Draft

DEFAULT_STEPS = 12


class Healed(Record, frozen=True):
    patches: tuple[str, ...]
    skills: tuple[Visit, ...]


class _Orders(NamedTuple):
    healer: Healer | None
    steps: int
    force: bool
    is_named: bool
    """Its call is then always repeated. A round spares a server that is down or rate-limited."""
    progress: Callable[[str], None]


def heal(
    host: Host,
    name: str | None,
    model: str | None = None,
    *,
    steps: int = DEFAULT_STEPS,
    force: bool = False,
    progress: Callable[[str], None] = lambda step: None,
) -> Healed:
    """Heal the named skill, or all whose last run failed. `force` tries again after giving up.

    With no `model`, the one that the owner has set for healing is used, if there is one.
    """
    library = Library(host)
    admit(library.config, BACKGROUND)
    if steps < 1:
        raise MemtendError("ERR_INVALID_FLAG", "A model needs at least one step.", "Try: 12")
    spec = model or library.config.model_for("heal")
    healer = Healer(host, spec) if spec and spec != NONE else None
    # A model that could serve no skill here is refused at once, even if none is failing.
    if model and healer and any(entry.kind == PLAIN for entry in library.entries):
        healer.without_tools()
    elif model and healer:
        healer.with_tools()
    if name is None:
        entries = [e for e in library.entries if not e.is_archived and open_incident(library, e)]
    else:
        entries = [library.find_live(name)]
    orders = _Orders(healer, steps, force, name is not None, progress)
    visits, errors = [], []
    for entry in entries:
        try:
            visits.append(_visit(library, entry, orders))
        except MemtendError as error:
            visits.append(Visit(entry.name, "failed", error.message))
            errors.append(error)
    patches = tuple(visit.id for visit in visits if visit.id)
    if errors and len(errors) == len(visits):
        raise errors[0]
    return Healed(patches, tuple(visits))


def _visit(library: Library, entry: Entry, orders: _Orders) -> Visit:
    host, name = library.host, entry.name
    incident, health = open_incident(library, entry), read_health(host, name)
    if incident is None:
        return Visit(name, "healthy", "No run has failed since it last changed or ran well.")
    if waiting := library.waiting(entry):
        return Visit(name, "waiting", f"The write {waiting[0]} already waits for review.")
    if entry.kind == PLAIN:
        orders.progress("Looking for a patch…")
        return visit_plain(
            library, entry, orders.healer, orders.steps, orders.force, orders.is_named
        )
    if not (incident.failure.is_drift or orders.is_named):
        return not_drift(name, incident.failure)
    resigned = None if orders.force else given_up(name, health)
    if resigned and not orders.is_named:
        return resigned
    text = entry.read()
    if text != library.approvals.text(entry):
        return Visit(name, "waiting", "A change made outside memtend waits. See: memtend drift")
    case = Case(library, entry, text, incident, health.shape, health.arguments)
    orders.progress("Repeating the failed call…")
    # The failure may be days old, or may have been a passing one.
    if call := case.attempt(text).call:
        if (failure := call.failure or call.notice) is None:
            well = Health(
                shape=call.shape, arguments=incident.arguments, failed_at=health.failed_at
            )
            update_health(host, name, lambda _: well)
            return Visit(name, "healthy", "The failed call works again.")
        case = dataclasses.replace(case, incident=replace(incident, failure=failure))
    if not case.incident.failure.is_drift:
        return not_drift(name, case.incident.failure)
    if resigned:
        return resigned
    if why := why_not_general(case):
        return not_drift(name, case.incident.failure, why)
    return _treat(case, orders)


def _treat(case: Case, orders: _Orders) -> Visit:
    library, name = case.library, case.entry.name
    host, healer = library.host, orders.healer
    orders.progress("Trying the rules…")
    cure, why = cure_by_rules(case), "The server does not say what changed."
    by: Literal["rules", "model"] = "rules"
    if cure and _was_rejected(case, cure):
        cure, why = None, "The patch that the server points to was rejected before."
    if cure is None and healer is None:
        return Visit(name, "unhealed", f"{why} Try with --model.")
    if cure is None and healer:
        orders.progress("Asking the model…")
        (cure, last_words), by = cure_by_model(case, healer.with_tools(), orders.steps), "model"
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
    return patched(name, staged.id, by, evidence.untried)


def _was_rejected(case: Case, cure: Cure) -> bool:
    return bool(RepeatFinder(Draft(case.library.host)).returning_skill(_write(case, cure)))


def _write(case: Case, cure: Cure) -> SkillWrite:
    find, replacement = smallest_patch(case.text, cure.text)
    return SkillWrite("patch", case.entry.folder_name, old_string=find, new_string=replacement)
