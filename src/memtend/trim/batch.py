"""Lay approved edits over the live files, check their size and facts, and file what moves."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.hosts.contents import Contents, file_name
from memtend.hosts.host import Host
from memtend.hosts.loading import Loading
from memtend.hosts.notes import is_note
from memtend.store import notes
from memtend.store.draft import Draft
from memtend.text.diff import entries_diff
from memtend.trim.proposal import Item
from memtend.trim.reliance import LiveSkills
from memtend.trim.survivors import local_problem, stand_ins
from memtend.trim.topics import with_edits


class Edit(NamedTuple):
    item: Item
    position: int
    original: str


def locate(
    items: Sequence[Item], files: Mapping[str, Contents], done: Collection[str]
) -> dict[str, int]:
    """Find where each of the proposal's entries stands. Exact repeats are paired off in order."""
    places: defaultdict[tuple[str, str, str | None], list[int]] = defaultdict(list)
    for store, file in files.items():
        for position, text in reversed(list(enumerate(file.entries))):
            places[store, digest(text), file.place_key(position)].append(position)
    found = {}
    for item in items:
        if item.name not in done and (free := places[item.store, item.digest, item.place_key]):
            found[item.name] = free.pop()
    return found


def edited(host: Host, files: Mapping[str, Contents], edits: Sequence[Edit]) -> dict[str, Contents]:
    items: dict[str, dict[int, Item]] = {store: {} for store in files}
    for edit in edits:
        items[edit.item.store][edit.position] = edit.item
    return {store: with_edits(host, store, file, items[store]) for store, file in files.items()}


def check_size(
    host: Host,
    files: Mapping[str, Contents],
    edits: Sequence[Edit],
    ceilings: Mapping[str, int],
    approved_digest: str | None,
    known_secrets: Collection[str],
) -> None:
    """Halt if a file would grow past its ceiling, unless this very result was approved."""
    after = edited(host, files, edits)
    over = [s for s in files if after[s].chars > max(ceilings[s], files[s].chars)]
    for edit in edits:
        if len(edit.item.replacement or "") > max(ceilings[edit.item.store], len(edit.original)):
            raise MemtendError(
                "ERR_OVER_CEILING",
                f"The new {edit.item.name} alone is over the ceiling, which the agent refuses.",
                "Shorten it.",
            )
    expected = digest("\0".join(after[store].text for store in over))[:12]
    if not over or approved_digest == expected:
        return
    sizes = " and ".join(
        f"{file_name(s)} to {after[s].chars:,} of {ceilings[s]:,} characters" for s in over
    )
    diff = "\n".join(
        entries_diff(files[store].entries, after[store].entries, file_name(store), known_secrets)
        for store in over
    )
    raise MemtendError(
        "ERR_OVER_CEILING",
        f"These edits would bring {sizes}. Nothing was changed.",
        "Shorten the text, or approve more entries in the same answer.",
        f"To approve this diff all the same, repeat the answer with --over-ceiling {expected}",
        data={"diff": diff, "digest": expected},
    )


def fact_problems(
    draft: Draft,
    skills: LiveSkills,
    files: Mapping[str, Contents],
    edits: Sequence[Edit],
    proposed: Sequence[Item],
) -> dict[str, str]:
    """Say why each edit that would drop a live fact must be held."""
    problems = {}
    for item, _, _ in edits:
        if item.moves_to_a_file and (problem := _destination_problem(draft, skills, item)):
            problems[item.name] = problem
    # Holding an edit only adds text, so it can spoil no other.
    going = [edit for edit in edits if edit.item.name not in problems]
    after = edited(draft.host, files, going)
    shown_with = cache(partial(_shown_with, draft.host, after, proposed))
    for item, _, original in going:
        remaining = partial(shown_with, item.store, "unloaded" in item.categories)
        if item.group and draft.host.placing and item.new_text not in remaining():
            problems[item.name] = f"the agent would not be shown {item.destination} in its place"
        for survivor in item.survivors:
            if problem := local_problem(draft, skills, survivor, remaining(), original):
                problems[item.name] = problem
    return problems


def _shown_with(
    host: Host, files: Mapping[str, Contents], proposed: Sequence[Item], store: str, is_cut: bool
) -> list[str]:
    """Give the entries that the agent is shown wherever it was shown one of this document.

    If that one `is_cut` itself, a cut entry will do.
    """
    texts: list[str] = []
    for other, file in files.items():
        if not host.documents[other].reach.covers(host.documents[store].reach):
            continue
        loading = host.loading(other, file) if host.placing else Loading()
        if other == store or not loading.why_not:
            hidden = () if is_cut else loading.hidden
            texts += (text for at, text in enumerate(file.entries) if at not in hidden)
    return [*texts, *stand_ins(proposed, texts)]


def write_destination(draft: Draft, edit: Edit, file: Contents) -> None:
    """Add what moves out of a file to its note, or note the record that `write_records` made."""
    item = edit.item
    path, text = draft.host.home / str(item.destination), str(item.destination_text)
    if item.corpus:
        notes.note_record(draft, path, text)
    elif item.opening:
        if not item.replacement:  # else its markers stay with what stays
            text = file.excerpt(edit.position, text)
        like = draft.host.documents[item.store].path
        notes.add_to_note(draft, path, text, opening=item.opening, pointer=item.pointer, like=like)
    else:
        notes.add_to_note(draft, path, text)


def _destination_problem(draft: Draft, skills: LiveSkills, item: Item) -> str | None:
    path = draft.host.home / str(item.destination)
    if path.parent.name == "references" and not (path.parent.parent / "SKILL.md").is_file():
        return "the skill that it was to move to no longer exists"
    if path.parent.name == "references" and (why := skills.why_unreliable(path.parent.parent)):
        return f"the skill that it was to move to {why}"
    if item.opening and not is_note(draft.host, str(item.destination)):
        return "the file that it was to move to is no longer a note; run trim again"
    return notes.note_problem(draft, path)


def write_records(items: Sequence[Item]) -> None:
    """Write what moves to the corpus."""
    root = Path(str(items[0].corpus))
    texts = [(str(item.destination_text), Path(str(item.destination))) for item in items]
    written = notes.write_records(root, texts, "memtend:trim")
    for item, (_, path), stored in zip(items, texts, written, strict=True):
        if root / stored.path != path:
            raise MemtendError(
                "ERR_DUPLICATE_CONTENT",
                f"The corpus already holds {item.name}, as {stored.path}. Memory was not changed.",
                f"Answer without it, or with: remove {item.name}",
            )
