"""Create, edit, patch and delete skills. Each write is checked, and then goes to the gate."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.gate.queue import NO_CALL, Evidence
from memtend.gate.replay import Replayer
from memtend.gate.submit import Submitted, submit, unsaved
from memtend.gate.writes import Effect, SkillWrite
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.skills.placeholders import PLACEHOLDER, parse_path, paths_in, texts_in
from memtend.hosts.skills.recipe import (
    PLAIN,
    UNKNOWN,
    Recipe,
    RecipeError,
    Step,
    parameter_names,
    split_skill,
)
from memtend.hosts.skills.skill_file import checked_recipe, may_be_runnable
from memtend.hosts.staged import FOREGROUND, invalid
from memtend.judge.skills.passages import inline_commands
from memtend.skills.incidents import open_incident
from memtend.skills.library import Library
from memtend.skills.running.arguments import misfit_defaults, unknown_arguments
from memtend.skills.settings import admit
from memtend.skills.trial import try_unasked
from memtend.store.draft import Draft

_SHELL_VARIABLE = re.compile(r"\$\{(?:env[.:])?(\w+)\}|(?<![\w$])\$([A-Z][A-Z0-9]*_[A-Z0-9_]+)")
_SINGLE_BRACES = re.compile(r"(?<![{$])\{ ?([A-Za-z_][\w.-]*) ?\}")


def skill_create(
    host: Host, name: str, content: str, origin: str, category: str | None = None
) -> Submitted:
    return write_skill(host, SkillWrite("create", name, _trimmed(content), category), origin)


def skill_edit(host: Host, name: str, content: str, origin: str) -> Submitted:
    """Replace a skill's text. Text without front matter replaces only the body."""
    return write_skill(host, SkillWrite("edit", name, _trimmed(content)), origin)


def skill_patch(
    host: Host,
    name: str,
    find: str,
    replace: str,
    origin: str,
    *,
    path: str | None = None,
    replace_all: bool = False,
) -> Submitted:
    write = SkillWrite(
        "patch", name, file_path=path, old_string=find, new_string=replace, replace_all=replace_all
    )
    return write_skill(host, write, origin)


def skill_delete(
    host: Host, name: str, origin: str, *, hard: bool = False, heir: str | None = None
) -> Submitted:
    write = SkillWrite("delete", name, absorbed_into=heir, archive=not hard)
    return write_skill(host, write, origin)


def write_skill(host: Host, write: SkillWrite, origin: str) -> Submitted:
    library = Library(host)
    admit(library.config, origin)
    if write.action == "batch":
        return _write_batch(library, write, origin)
    entry = None if write.action == "create" else _target(library, write)
    if host.staging is None and library.host_library.roots():
        return _without_queue(library, write, entry, origin)
    if entry and entry.is_archived:
        write = replace(write, name=os.path.basename(entry.folder), in_archive=True)
    elif entry and not _has_namesake(library, entry):
        write = replace(write, name=entry.folder_name)
    if entry and write.action == "edit" and not (write.content or "").startswith("---"):
        current = entry.read()
        write = replace(write, content=whole_file(current, write.content or ""))
    effect = Replayer(Draft(host)).preview(unsaved(write, origin)).required()
    return _submit_vetted(library, write, origin, [(entry, effect)])


def _without_queue(
    library: Library, write: SkillWrite, entry: Entry | None, origin: str
) -> Submitted:
    """Propose to archive a skill, and refuse every other write."""
    if entry and write.action == "delete" and write.archive:
        from memtend.skills.tidy.propose import propose_retirement

        return propose_retirement(library, entry, origin)
    folder = entry.folder if entry else library.host_library.root_for_new()
    raise MemtendError(
        "ERR_INVALID_WRITE",
        f"For {library.host.title}, memtend only tidies, merges, archives and restores skills.",
        f"Make that change in {folder} yourself. memtend drift then shows it.",
    )


def _write_batch(library: Library, write: SkillWrite, origin: str) -> Submitted:
    effect = Replayer(Draft(library.host)).preview(unsaved(write, origin)).required()
    entries: dict[Path | None, Entry] = {entry.path.parent: entry for entry in library.on_disk}
    parts = [(entries.get(part.folder), part) for _, part in effect.parts]
    return _submit_vetted(library, write, origin, parts)


def _submit_vetted(
    library: Library, write: SkillWrite, origin: str, skills: list[tuple[Entry | None, Effect]]
) -> Submitted:
    """Check the write's effect on each of the `skills` that it changes, then submit it."""
    notes: list[str] = []
    for entry, effect in skills:
        if file := effect.skill_file:
            notes += _vet(library, file.before, file.after)
        if origin != FOREGROUND:
            _check_no_code(library, entry, effect)
            _check_name_is_free(library, entry, effect)
    trials = (_evidence(library, *skill) for skill in skills if origin != FOREGROUND)
    submitted = submit(library.host, write, origin, evidence=next(filter(None, trials), None))
    return replace(submitted, notes=(*submitted.notes, *notes))


def whole_file(current: str, content: str) -> str:
    return content if content.startswith("---") else split_skill(current).head + content


def _trimmed(content: str) -> str:
    text = unix_lines(content).lstrip("\ufeff")
    return text.lstrip() if text.lstrip().startswith("---") else text


def _target(library: Library, write: SkillWrite) -> Entry | None:
    """Find the skill to change. None leaves that to the gate, which also finds a hidden one."""
    name = write.name
    if any(entry.folder_name == name for entry in library.on_disk if not entry.is_archived):
        return next(
            (e for e in library.entries if e.folder_name == name and not e.is_archived), None
        )
    for entry in library.on_disk:
        if not entry.is_archived and library.is_local(entry) and library.place(entry) == name:
            return entry
    is_final = write.action == "delete" and not write.archive
    return library.find(name) if is_final else library.find_live(name)


def _has_namesake(library: Library, entry: Entry) -> bool:
    """Tell whether its folder's name could mean another skill. A local one wins over others."""
    rivals = (e for e in library.on_disk if not e.is_archived and e.folder != entry.folder)
    return any(e.folder_name == entry.folder_name and library.is_local(e) for e in rivals)


def _check_no_code(library: Library, entry: Entry | None, effect: Effect) -> None:
    file = effect.skill_file
    is_code = entry and entry.kind not in (PLAIN, "template", "composed", UNKNOWN)
    is_live = library.host_library.runs_inline_shell()
    if is_live and file:
        before, after = (inline_commands(text or "") for text in file[1:])
        is_code = is_code or bool(after - before)
    elif is_live and entry:  # the skill's inline shell may run the file that is being changed
        is_code = is_code or bool(inline_commands(library.approvals.text(entry)))
    if is_code:
        raise invalid(
            "a skill that runs code is the owner's to add and to change",
            "Describe the steps in a plain skill, or ask the owner.",
        )


def _check_name_is_free(library: Library, entry: Entry | None, effect: Effect) -> None:
    if not (effect.skill_file and effect.skill_file.after):
        return
    # Usage records go by either name, so neither may be one of another skill's.
    names = {split_skill(effect.skill_file.after).name(effect.target), effect.target}
    names -= set(library.names(entry) if entry else ())
    others = (e for e in library.entries if not e.is_archived and e.folder_name != effect.target)
    if taken := next((name for e in others for name in library.names(e) if name in names), None):
        raise invalid(f"another skill is named {taken}", "Choose another name.")


def _evidence(library: Library, entry: Entry | None, effect: Effect) -> Evidence | None:
    """Try a change to a skill that has just failed: it is a self-heal patch, whoever wrote it."""
    if not (entry and (incident := open_incident(library, entry))):
        return None
    if effect.skill_file is None:  # a reference or a script, which may be what failed
        return Evidence(incident.failure.message, None, NO_CALL) if incident.files else None
    if not (text := effect.skill_file.after):
        return None
    attempt = try_unasked(library, entry, text, incident.arguments)
    return attempt.evidence(incident.failure, library.secrets)


def _vet(library: Library, before: str | None, after: str | None) -> tuple[str, ...]:
    """Refuse a new slip that no call could survive, and give warnings of lesser ones.

    A run does not check for these: a skill that is stored with one may still serve.
    """
    old, new = _recipe(before), _recipe(after)
    inherited = set(_slips(old))
    if slip := next((slip for slip in _slips(new) if slip not in inherited), None):
        raise invalid(*slip)
    body = split_skill(after or "").body if new.parameters or new.request or new.steps else ""
    return (*_unfilled(new, body), *(w for s in new.steps for w in _step_warnings(library, s)))


def _recipe(text: str | None) -> Recipe:
    try:
        return checked_recipe(split_skill(text)) if text and may_be_runnable(text) else Recipe()
    except RecipeError:
        return Recipe()


def _slips(recipe: Recipe) -> Iterator[tuple[str, str]]:
    """List the slips that the grammar allows, each with its way out."""
    names = set(parameter_names(recipe.parameters))
    templates = [recipe.request and recipe.request.templates, [s.args for s in recipe.steps]]
    used = {path[0] for path in paths_in(templates)}
    for text in (PLACEHOLDER.sub("", text) for text in texts_in(templates)):
        for found in _SHELL_VARIABLE.finditer(text):
            name = found[1] or found[2]
            if name in names or name.isupper():
                meant = name if name in names else f"env.{name}"
                yield f"{found[0]} would be sent as it is", f"Write {{{{ {meant} }}}}."
        for found in _SINGLE_BRACES.finditer(text):
            # Elsewhere, such braces may be the API's own, as in a GraphQL query.
            is_in_path = recipe.request and found[0] in recipe.request.url.partition("?")[0]
            is_meant = found[1] in names - used or found[1].startswith(("env.", "steps."))
            if is_in_path or is_meant:
                yield f"{found[0]} would be sent as it is", f"Write {{{{ {found[1]} }}}}."
    for path in filter(None, map(parse_path, recipe.expect)):
        if path[0] == "$":
            yield "expect takes plain paths, with no $", f"Write {'.'.join(path[1:]) or 'a field'}."
    for problem in misfit_defaults(recipe.parameters) if recipe.parameters else ():
        yield problem, "Correct the default. Quote text that YAML would read as a number or flag."


def _unfilled(recipe: Recipe, body: str) -> Iterator[str]:
    roots = {*parameter_names(recipe.parameters), "response", "steps"}
    for found in re.finditer(r"\$?\{([\w.-]+)\}", PLACEHOLDER.sub("", body)):
        if found[1].partition(".")[0] in roots:
            yield f"{found[0]} is shown as it is. A placeholder is written {{{{ {found[1]} }}}}."


def _step_warnings(library: Library, step: Step) -> Iterator[str]:
    """Warn of a step that would fail. It is no error, as its skill may be written next."""
    start = f"Step {step.id} runs {step.skill[:64]}, which"
    entry = library.lookup(step.skill)
    if entry is None:
        is_draft = library.draft_named(step.skill)
        yield f"{start} {'still waits for approval' if is_draft else 'does not exist'}."
        return
    if entry.flaw:
        return
    schema = _recipe(entry.read()).parameters
    for name in schema.get("required", ()):
        rule = schema.get("properties", {}).get(name)
        if name not in step.args and not (isinstance(rule, dict) and "default" in rule):
            yield f"{start} requires the argument {name}. The step fails without it."
    yield from (f"{start} {warning}" for warning in unknown_arguments(schema, step.args))
