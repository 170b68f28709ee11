"""Warn of what a write of whole files does to them as files: what no longer loads, and shape."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from memtend.core.wording import counted, listed
from memtend.gate.advice import HARMS
from memtend.gate.writes import Piece
from memtend.hosts.contents import Contents
from memtend.hosts.host import Host
from memtend.judge.finding import excerpt
from memtend.judge.skills.faults import faults_in
from memtend.judge.structure import damage
from memtend.store.skill_folders import SKILL_FILE
from memtend.text.diff import changed_lines
from memtend.text.secrets.find import redact

_QUOTED = 3
_Found = Iterator[tuple[str, str]]


def around_entries(
    host: Host, file: Piece, of_text: Callable[[str, str, Sequence[None]], _Found]
) -> _Found:
    """Warn of harm in the new lines that are no entries, and of damage to the file's shape."""
    before, after = (host.parse(file.name, (text or "").encode()) for text in file[1:])
    removed, added = changed_lines(before.structure, after.structure)
    if text := "\n".join(added).strip():
        yield from (found for found in of_text(text, file.name, ()) if found[0] in HARMS)
    if file.after is None:
        yield "deletes", f"It deletes {file.name}."
    elif any(line.strip() for line in removed) and file.name in host.documents:
        yield "structure", f"It removes or changes lines of {file.name} that are no entries."
    elif Counter(before.entries) == Counter(after.entries) and before.entries != after.entries:
        yield "structure", f"It puts the entries of {file.name} in another order."


def of_loading(host: Host, file: Piece, secrets: frozenset[str]) -> _Found:
    """Name the entries that the agent would no longer be shown, the write's own or others."""
    if (name := file.name) not in host.documents or file.after is None:
        return
    before, after = host.read(name), host.parse(name, file.after.encode())
    if why_not := host.loading(name, after).why_not:
        yield "unloaded", f"{name} does not load. {why_not.reason} {why_not.mend}"
    elif lost := list(_hidden(host, name, after) - _hidden(host, name, before)):
        quoted = listed([excerpt(redact(text, secrets)) for text in lost], _QUOTED)
        what = f"{counted(len(lost), 'item')} of {name} past the cap"
        yield "unloaded", f"It would put {what}: {quoted}. Make room with: memtend trim"


def _hidden(host: Host, name: str, contents: Contents) -> Counter[str]:
    return Counter(contents.entries[at] for at in host.loading(name, contents).hidden)


def of_skill_shape(file: Piece, secrets: frozenset[str]) -> _Found:
    """Warn of a skill's file that goes, or that the write leaves damaged."""
    is_main = file.name.endswith(f"/{SKILL_FILE}")
    if file.after is None:
        yield "deletes", "It takes the whole skill away." if is_main else "It deletes a file."
    elif file.name.endswith(".md"):
        for _, harm in damage(file.before or "", file.after):
            yield "structure", f"It {redact(harm, secrets)}."
    if is_main and file.after:
        old = {fault.message for fault in faults_in(file.before, secrets)} if file.before else ()
        new = (fault for fault in faults_in(file.after, secrets) if fault.message not in old)
        yield from (("structure", fault.message) for fault in new)
