"""Replay a skill write on a draft."""

from collections.abc import Callable, Collection, Iterator, Mapping
from heapq import nlargest
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.text import decode, encode_like, readable, unix_lines
from memtend.gate.writes import Effect, Piece, SkillWrite
from memtend.hosts.library import Matcher, match_exactly
from memtend.hosts.secrets import secrets_of
from memtend.hosts.skills.skill_file import skill_problem
from memtend.hosts.staged import AGENT, BACKGROUND, OVERWRITES, invalid, overwrites
from memtend.store.counters import (
    as_archived,
    as_patched,
    as_successor,
    key_of,
    new_record,
    predecessor,
    read_usage,
    write_usage,
)
from memtend.store.draft import Draft
from memtend.store.skill_folders import (
    SKILL_FILE,
    SkillFolders,
    archive_slot,
    delete_skill,
    main_file,
    move_skill,
    names_of,
)
from memtend.store.watched import as_text, content, file_status
from memtend.text.secrets.find import redact

_SHOWN_CHARS = 4 * limits.DOCUMENT_BYTES
"""Of a deleted skill. Its further files are only named."""
_NEAREST = 3
_LINE_CHARS = 200
_LONGEST_QUOTED = 1000


def replay_skill(
    draft: Draft, skills: SkillFolders, write: SkillWrite, origin: str, *, is_agents: bool
) -> Effect:
    """Make the write on the draft. Pass a fork, as a batch that fails half way leaves traces."""
    match: Matcher = match_exactly  # as our own patches do
    if is_agents:
        match = skills.library.patch_matcher(is_batch=write.action == "batch")
    if not write.steps:
        raise invalid("the batch is empty", "Give at least one operation.")
    done = [_replay_step(draft, skills, step, origin, match) for step in write.steps]
    # A skill has several names, so only its folder tells that two steps mean the same one.
    if overwrites((step.action, effect.folder, step.file_path) for step, effect in done):
        raise invalid(OVERWRITES, "Make them one operation.")
    return _as_one(done) if write.action == "batch" else done[0][1]


def _replay_step(
    draft: Draft, skills: SkillFolders, write: SkillWrite, origin: str, match: Matcher
) -> tuple[SkillWrite, Effect]:
    """Replay one step. Give it under a name that the agent finds too, with its effect."""
    if write.action == "create":
        folder = skills.new_folder(draft, write.name, (write.category or "").strip() or None)
        # Should the change be rolled back.
        draft.remove_if_empty(folder, skills.root_of(folder) or skills.root)
    elif write.action == "delete" and write.in_archive:
        folder = skills.find_archived(draft, write.name)
    else:
        folder = skills.find(draft, write.name)
    if skills.all_named(draft, folder.name) == [folder]:
        write = replace(write, name=folder.name)
    if write.action == "delete":
        pieces, loose = _delete(draft, skills, folder, write, origin), None
    else:
        pieces, loose = _change_file(draft, skills, folder, write, match)
    return write, Effect(folder.name, pieces, loose=loose, portable=write, folder=folder)


def _as_one(done: list[tuple[SkillWrite, Effect]]) -> Effect:
    """Sum up a batch: each file once, from before its first change to after its last."""
    parts = []
    for folder in dict.fromkeys(effect.folder for _, effect in done):
        own = [(step, effect) for step, effect in done if effect.folder == folder]
        files: dict[str, Piece] = {}
        for piece in (piece for _, effect in own for piece in effect.pieces):
            files[piece.name] = files.get(piece.name, piece)._replace(after=piece.after)
        pieces = tuple(piece for piece in files.values() if piece.before != piece.after)
        loose = next((effect.loose for _, effect in own if effect.loose), None)
        parts.append((own[0][0], own[0][1]._replace(pieces=pieces, loose=loose)))
    # In a batch, the agent spells a rewrite as a patch.
    steps = tuple(replace(s, action="patch") if s.action == "edit" else s for s, _ in done)
    return Effect(
        target=", ".join(effect.target for _, effect in parts),
        pieces=tuple(piece for _, effect in parts for piece in effect.pieces),
        portable=SkillWrite("batch", operations=steps) if len(done) > 1 else done[0][0],
        steps=tuple(done),
        parts=tuple(part for part in parts if part[1].pieces),
    )


def _change_file(
    draft: Draft, skills: SkillFolders, folder: Path, write: SkillWrite, match: Matcher
) -> tuple[tuple[Piece, ...], str | None]:
    """Write one file. Give the change, if there is one, and how a patch matched if not exactly."""
    takes_path = write.action in ("write_file", "remove_file") or (
        write.action == "patch" and write.file_path
    )
    path = skills.file(folder, (write.file_path or "") if takes_path else SKILL_FILE)
    is_main = path == main_file(folder)
    before = draft.read(path, limits.DOCUMENT_BYTES)
    if before is None and write.action in ("patch", "remove_file"):
        raise MemtendError(
            "ERR_NOT_FOUND", f"{write.name} has no {write.file_path}.", "Check the path."
        )
    after, loose = None, None
    if write.action == "remove_file":
        if is_main:
            raise invalid(f"a skill cannot lose its {SKILL_FILE}", "Delete the skill instead.")
        draft.remove_if_empty(path.parent, folder)
    elif write.action == "patch":
        text, loose = patched(
            decode(before or b"", path), write, match, lambda: secrets_of(draft.host)
        )
        after = encode_like(_checked(text, is_main), before or b"")
    else:
        content = write.file_content if write.action == "write_file" else write.content
        after = _checked(content, is_main).encode()
    if after == before:
        return (), None
    if before is None and not draft.exists(path.parent):
        # Should the change be rolled back.
        draft.remove_if_empty(path.parent, skills.root_of(folder) or folder)
    draft.write(path, after)
    return (Piece(draft.host.name_of(path), readable(before), readable(after)),), loose


def count_write(draft: Draft, write: SkillWrite, origin: str, names: list[str], place: str) -> None:
    """Count a replayed write as the host would. `place` is the skill's folder from skills/."""
    usage = read_usage(draft)
    name = key_of(usage, names)
    record, is_agents = usage.get(name) or new_record(), origin in (AGENT, BACKGROUND)
    if write.action == "create":
        if not (is_agents or name in usage):
            return
        usage[name] = as_successor(record) | {"created_by": "agent" if is_agents else None}
    elif write.action != "delete":
        usage[name] = as_patched(record)
    elif is_archived(write, origin):
        usage[name] = as_archived(record, place, is_deleted=True)
    elif earlier := predecessor(record):
        usage[name] = earlier
    elif usage.pop(name, None) is None:
        return
    write_usage(draft, usage)


def follow_rename(draft: Draft, old: list[str], new: list[str]) -> None:
    """Carry a skill's pin, author and counters over to a new name in its front matter."""
    if old[0] not in new and old[0] in (usage := read_usage(draft)):
        usage[new[0]] = usage.get(new[0], {}) | usage.pop(old[0])
        write_usage(draft, usage)


def _checked(text: str | None, is_main: bool) -> str:
    if text is None:
        raise invalid("it has no content", "Give the file's text.")
    if len(text) > limits.SKILL_CHARS:
        raise invalid(f"the file would be over {limits.SKILL_CHARS:,} characters", "Split it.")
    if is_main and (problem := skill_problem(text)):
        raise invalid(f"the result is no valid {SKILL_FILE}: {problem}", "Correct it.")
    return text


def _delete(
    draft: Draft, skills: SkillFolders, folder: Path, write: SkillWrite, origin: str
) -> tuple[Piece, ...]:
    usage = read_usage(draft)
    if any(usage.get(name, {}).get("pinned") for name in names_of(draft, folder)):
        raise invalid(
            f"the skill {write.name} is pinned", f"First run: memtend skills unpin {write.name}"
        )
    heir = (write.absorbed_into or "").strip()
    if heir and (heir == write.name or skills.all_meant(draft, heir) in ([], [folder])):
        raise invalid(
            "the skill that is said to absorb it is itself or does not exist", "Reject it."
        )
    drafted = {path: draft.written[path] for path in skills.drafted_in(draft, folder)}
    real = draft.on_disk(folder) or folder
    if is_archived(write, origin):
        move = move_skill(draft, skills, folder, archive_slot(draft, skills, folder))
        keys = {name: key for name, (key, _) in move.files.items()}
    else:
        keys = delete_skill(draft, skills, folder)
    return tuple(_leaving(draft, folder, real, keys, drafted))


def _leaving(
    draft: Draft,
    folder: Path,
    real: Path,
    keys: Mapping[str, str],
    drafted: Mapping[Path, bytes | None],
) -> Iterator[Piece]:
    """Give a piece for each file of a deleted skill, read one by one from the `real` folder."""
    host, room = draft.host, _SHOWN_CHARS
    for name in sorted(keys, key=Path):
        data = drafted.get(folder / name)
        if data is None and (room > 0 or name == SKILL_FILE):
            data = content(host, host.name_of(real / name), keys[name])
        if (text := as_text(data)) is None:
            status = file_status(real / name)
            text = f"(not shown: {status.st_size if status else 0:,} bytes, {keys[name]})"
        room -= len(text)
        yield Piece(host.name_of(folder / name), text, None)


def is_archived(write: SkillWrite, origin: str) -> bool:
    """Tell whether a delete archives the skill, as one by the agent's background review does."""
    return not write.in_archive and (write.archive or origin == BACKGROUND)


def patched(
    text: str, write: SkillWrite, match: Matcher, secrets: Callable[[], Collection[str]]
) -> tuple[str, str | None]:
    """Give the patched text, and how it matched if not exactly."""
    if not write.old_string or write.new_string is None or write.old_string == write.new_string:
        raise invalid("a patch needs text to find, and other text to put there", "Give both.")
    old, new = unix_lines(write.old_string), unix_lines(write.new_string)
    spans, texts, how, is_guess = match(text, old, new)
    if not spans:
        raise MemtendError(
            "ERR_NOT_FOUND",
            f"The text to replace is not in {write.name}.",
            *(_nearest_lines(text, old, secrets()) if match is match_exactly else ()),
            "Copy it from the file as it is now.",
        )
    if len(spans) > 1 and (is_guess or not write.replace_all):
        lines = ", ".join(str(text.count("\n", 0, start) + 1) for start, _ in spans[:8])
        raise invalid(
            f"the text to replace occurs {len(spans)} times (lines {lines})", "Give more of it."
        )
    if any(end > start for (_, end), (start, _) in pairwise(spans)):
        raise invalid("its loose matches overlap", "Reject it.")
    pieces, position = [], 0
    for (start, end), replacement in zip(spans, texts, strict=True):
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]]), how


def _nearest_lines(text: str, wanted: str, secrets: Collection[str]) -> list[str]:
    """Quote the lines most like the first line of `wanted` that the text lacks."""
    lines = [line.strip() for line in wanted.split("\n") if line.strip()] or [wanted]
    missing = next((line for line in lines if line not in text), lines[0])[:_LINE_CHARS]
    grams = _trigrams(missing)
    shared = (
        (len(grams & _trigrams(line)), -len(line), -number, line)
        for number, line in enumerate(redact(text, secrets).split("\n"), 1)
    )
    return [
        f"Nearest, line {-number}: {_whole(line)}"
        for count, _, number, line in nlargest(_NEAREST, shared)
        if count
    ]


def _whole(line: str) -> str:
    """Quote a line whole or not at all, as a piece of one could end inside a secret."""
    return line if len(line) <= _LONGEST_QUOTED else f"({len(line):,} characters)"


def _trigrams(text: str) -> set[str]:
    folded = f" {text.casefold()} "
    return {folded[at : at + 3] for at in range(len(folded) - 2)}
