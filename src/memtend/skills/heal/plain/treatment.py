"""Take a plain skill from its failure to a patch that waits for review."""

from typing import Literal

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.gate.queue import NO_CALL, PLAIN_SKILL, Evidence
from memtend.gate.repeats import RepeatFinder
from memtend.gate.submit import submit
from memtend.gate.writes import SkillWrite
from memtend.hosts.library import Entry
from memtend.hosts.skills.recipe import origin_of
from memtend.hosts.staged import BACKGROUND
from memtend.skills.heal import with_model
from memtend.skills.heal.edits import smallest_patch
from memtend.skills.heal.healers import Healer
from memtend.skills.heal.plain.by_model import cure_by_model
from memtend.skills.heal.plain.by_rules import PlainCure, cure_by_rules
from memtend.skills.heal.plain.case import MAIN, Line, PlainCase
from memtend.skills.heal.plain.diagnosis import diagnosed, doubt
from memtend.skills.heal.plain.probe import Probe, probe
from memtend.skills.heal.plain.spelling import ADDRESS
from memtend.skills.heal.rules import Case
from memtend.skills.heal.visit import Visit, given_up, not_drift, patched
from memtend.skills.incidents import Incident, open_incidents, read_health, update_health
from memtend.skills.library import Library
from memtend.skills.running.failure import Failure
from memtend.skills.settings import admit
from memtend.store.draft import Draft
from memtend.text.secrets.find import redact


def visit_plain(
    library: Library, entry: Entry, healer: Healer | None, steps: int, force: bool, is_named: bool
) -> Visit:
    """Go through the steps that have failed, the newest first, until one is out of date."""
    name, health = entry.name, read_health(library.host, entry.name)
    if installer := library.host_library.installer(name, entry.folder):
        source = "came with the agent" if installer == "bundled" else "was installed from a hub"
        return Visit(name, "unhealed", f"It {source}, so it is not rewritten. Try an update.")
    if not force and (visit := given_up(name, health)):
        return visit
    result = Visit(name, "healthy", "The failed call works again.")
    for incident in open_incidents(health, entry):
        case = PlainCase.of(library, entry, incident)
        if (failure := _as_it_is_now(case, is_named)) is None:
            _close(library, entry, incident)
            continue
        told = replace(failure, message=incident.failure.message)
        why = doubt(case, failure) if failure.is_drift and not force else None
        if failure.is_drift and not why:
            return _treat(case, failure, healer, steps)
        result = not_drift(name, told, why and f"{why} To try anyway, add --force.")
    return result


def _as_it_is_now(case: PlainCase, is_named: bool) -> Failure | None:
    """Ask again, as the fault may have passed, and the agent may not have seen the whole reply."""
    seen = diagnosed(case, case.incident.failure)
    if not ((seen.is_drift or is_named) and case.addresses):
        return seen
    now = probe(case, case.addresses[0].spelling)
    if now.trial and now.is_exact and (case.incident.command or seen.status):
        return None
    if now.failure and (now.is_exact or now.failure.moved_to or now.failure.status == 410):
        return diagnosed(case, now.failure)
    return seen


def _close(library: Library, entry: Entry, incident: Incident) -> None:
    update_health(
        library.host,
        entry.name,
        lambda health: health.holding(i for i in open_incidents(health, entry) if i != incident),
    )


def _treat(case: PlainCase, failure: Failure, healer: Healer | None, steps: int) -> Visit:
    host, name = case.library.host, case.entry.name
    if case.addresses and not (failure.status or failure.body):
        why = (
            "The server's reply was not seen, and cannot be fetched safely. Let the agent show it."
        )
        return Visit(name, "unhealed", why)
    cure, why = cure_by_rules(case, failure), "The error names no new address that works."
    by: Literal["rules", "model"] = "rules"
    if cure and _was_rejected(case, cure):
        cure, why = None, "The patch that the server points to was rejected before."
    if cure is None:
        if healer is None:
            return Visit(name, "unhealed", f"{why} Try with --model hermes, or another model.")
        (cure, last_words), by = _ask(case, failure, healer, steps), "model"
        why = f"The model left no patch that can be offered: {last_words}"
        if cure and _was_rejected(case, cure):
            cure, why = None, "The model's patch was rejected before."
    update_health(host, name, lambda health: replace(health, attempts=health.attempts + 1))
    if cure is None:
        return Visit(name, "unhealed", why)
    admit(host.settings(), BACKGROUND)
    if PlainCase.of(case.library, case.entry, case.incident).files != case.files:
        raise MemtendError("ERR_STALE", f"{name} changed in the meantime.", "Run it again.")
    evidence = _evidence(case, failure, cure)
    staged = submit(host, _write(case, cure), BACKGROUND, evidence=evidence)
    visit = patched(name, staged.id, by, evidence.untried)
    return replace(visit, reason=visit.reason + _host_warning(case, cure))


def _ask(
    case: PlainCase, failure: Failure, healer: Healer, steps: int
) -> tuple[PlainCure | None, str]:
    """Ask the model. If the error points to no line, it gets tools to find one, if it can."""
    if case.incident.places or not (model := healer.with_tools_if_it_can()):
        return cure_by_model(case, failure, healer.without_tools(), steps)
    whole = Case(case.library, case.entry, "\n".join(case.files[MAIN]), case.incident, {}, None)
    cure, last_words = with_model.cure_by_model(whole, model, steps)
    if cure is None:
        return None, last_words
    lines = {Line(MAIN, number): text for number, text in enumerate(cure.text.split("\n"), 1)}
    edits = {line: text for line, text in lines.items() if text != case.text(line)}
    return PlainCure(edits, Probe(untried=NO_CALL)), last_words


def _evidence(case: PlainCase, failure: Failure, cure: PlainCure) -> Evidence:
    error = case.incident.failure.message
    if failure.message != error:
        error += f" Asked again: {failure.message}"
    untried = (
        cure.probe.untried and f"{PLAIN_SKILL} gets only a plain GET, and {cure.probe.untried}"
    )
    return Evidence(error, cure.probe.trial, untried if case.addresses else NO_CALL)


def _host_warning(case: PlainCase, cure: PlainCure) -> str:
    def hosts(text: str) -> set[str]:
        return {str(origin) for origin in map(origin_of, ADDRESS.findall(text)) if origin}

    new = hosts("\n".join(cure.edits.values())) - hosts("\n".join(map(case.text, cure.edits)))
    named = redact(", ".join(sorted(new)), case.library.secrets)
    return f" It calls a new host, {named}: check that it is the provider's." if new else ""


def _was_rejected(case: PlainCase, cure: PlainCure) -> bool:
    finder = RepeatFinder(Draft(case.library.host))
    return all(finder.returning_skill(step) for step in _write(case, cure).steps)


def _write(case: PlainCase, cure: PlainCure) -> SkillWrite:
    patches = tuple(
        SkillWrite(
            "patch",
            case.entry.folder_name,
            file_path=None if file == MAIN else file,
            old_string=find,
            new_string=replacement,
        )
        for file, before, after in case.changed_files(cure.edits)
        for find, replacement in [smallest_patch(before, after)]
    )
    return patches[0] if len(patches) == 1 else SkillWrite("batch", operations=patches)
