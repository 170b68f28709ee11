"""Work out the changes that need no model: a repair, a slimming and a retirement."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import new_id
from memtend.core.wording import counted, listed
from memtend.gate.cautions import Caution
from memtend.hosts.skills.dependants import Dependant
from memtend.hosts.skills.skill_file import skill_problem
from memtend.judge.skills.faults import MOST_LINES
from memtend.judge.skills.repair import repaired
from memtend.judge.skills.slim import has_variables, size_of, slimmed
from memtend.skills.library import Library
from memtend.skills.tidy.retire import Idle
from memtend.skills.tidy.source import Source
from memtend.skills.tidy.tidying import Kind, Tidying, seal_of
from memtend.store.skill_folders import SKILL_FILE
from memtend.text.secrets.find import redact, secret_values

_NAMED = 8


def repair(library: Library, source: Source, origin: str) -> Tidying | None:
    mended = repaired(source.text, {*library.secrets, *secret_values(source.text)})
    longest = library.host_library.longest_description
    if mended.text == source.text or (
        skill_problem(mended.text, longest) and not skill_problem(source.text, longest)
    ):
        return None
    notes = [f"To mend it: {what}." for what in mended.mended]
    summary = f"repair {source.entry.name} ({counted(len(notes), 'fault')})"
    return _rewriting("repair", source, {SKILL_FILE: mended.text}, summary, origin, notes)


def slim(library: Library, source: Source, origin: str) -> Tidying | None:
    secrets = {*library.secrets, *secret_values(source.text)}
    slimmer = slimmed(source.text, source.assets, lambda title: redact(title, secrets) == title)
    if not slimmer.moves:
        return None
    if slimmer.whole() != source.text:
        problem = f"{source.entry.name} was not slimmed, as its parts do not add up to it again."
        raise MemtendError("ERR_INVALID_WRITE", problem, "Split it by hand.")
    before, after = size_of(source.text), size_of(slimmer.text)
    summary = f"slim {source.entry.name} from {before.lines:,} to {after.lines:,} lines"
    if before.lines <= MOST_LINES:
        summary = f"slim {source.entry.name} from {before.chars:,} to {after.chars:,} characters"
    notes = [
        *(
            f"{name} takes {counted(size_of(t).lines, 'line')}."
            for name, t in slimmer.files.items()
        ),
        f"Put back in their places, these give all {before.chars:,} characters of the skill again.",
    ]
    cautions = [
        Caution("unloaded", f"{name} has a variable that may be filled in only in a {SKILL_FILE}.")
        for name, text in slimmer.files.items()
        if has_variables(text)
    ]
    files = {SKILL_FILE: slimmer.text, **slimmer.files}
    return _rewriting("slim", source, files, summary, origin, notes, cautions)


def retirement(library: Library, idle: Sequence[Idle], origin: str) -> Tidying:
    names, days = tuple(one.entry.name for one in idle), min(one.days for one in idle)
    use = "not used" if any(one.was_used for one in idle) else "never used"
    notes = [
        f"{one.entry.name}: {'last used' if one.was_used else 'no use on record, and added'} "
        f"{one.days:,} days ago."
        for one in idle
    ]
    cautions = [
        Caution("dependants", f"{other} stays, and names {one.entry.name}.")
        for one in idle
        for other in one.named_by
        if other not in names
    ]
    if not library.usage:
        doubt = "No skill has any use on record, so this goes only by the dates of their files."
        cautions.append(Caution("unchecked", doubt))
    return Tidying(
        id=new_id(),
        kind="retire",
        skills=names,
        summary=f"{use} in {days:,} days: archive {listed(names, _NAMED)}?",
        created_at=clock.now(),
        origin=origin,
        leaving=tuple(library.host.name_of(Path(one.entry.folder)) for one in idle),
        notes=(*notes, "To archive only some, name them to: memtend skills tidy"),
        cautions=tuple(cautions),
    )


def asked_retirement(source: Source, needed_by: Sequence[Dependant], origin: str) -> Tidying:
    """Archive one skill on request, whether or not it is in use."""
    name = source.entry.name
    return Tidying(
        id=new_id(),
        kind="retire",
        skills=(name,),
        summary=f"archive {name}",
        created_at=clock.now(),
        origin=origin,
        leaving=(source.folder,),
        bases={source.folder: source.fingerprint},
        cautions=tuple(Caution("dependants", f"It is named by {by}.") for by in needed_by),
    )


def _rewriting(
    kind: Kind,
    source: Source,
    files: Mapping[str, str],
    summary: str,
    origin: str,
    notes: Sequence[str],
    cautions: Sequence[Caution] = (),
) -> Tidying:
    return Tidying(
        id=new_id(),
        kind=kind,
        skills=(source.entry.name,),
        summary=summary,
        created_at=clock.now(),
        origin=origin,
        folder=source.folder,
        files=files,
        bases={source.folder: source.fingerprint},
        seal=seal_of(files),
        notes=tuple(notes),
        cautions=tuple(cautions),
    )
