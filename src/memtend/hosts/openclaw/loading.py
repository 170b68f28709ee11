"""Work out what OpenClaw sends of each workspace file, within its cap and the total for all."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memtend.core.text import utf16_length
from memtend.hosts.contents import Hidden
from memtend.hosts.loading import Gauge, Loading
from memtend.hosts.openclaw.config import Agent
from memtend.hosts.openclaw.cutting import Cut, cut_to, size_of
from memtend.hosts.openclaw.markers import WorkspaceFile

LOAD_ORDER = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md")
_USER_CAP = 4_000
_LEAST_ROOM = 64
"""With less of the total left, OpenClaw stops."""
_OPTIONAL = ("USER.md", "MEMORY.md")
_SYMLINK = "symlink path component not allowed"
_HARD_LINK = "path must not be hardlinked"


class Share(NamedTuple):
    """One file's part of the total."""

    room: int
    """What the files before it leave."""
    total: Gauge


def cap_of(name: str, agent: Agent) -> int:
    return min(agent.file_cap, _USER_CAP) if name.endswith("USER.md") else agent.file_cap


def why_unread(path: Path, file: WorkspaceFile) -> Hidden | None:
    """Say why OpenClaw cannot read a file that is there, if it cannot."""
    if refusal := _refusal(path):
        kind = "a symbolic link" if refusal == _SYMLINK else "a file with several hard links"
        return Hidden(f"It is {kind}, which OpenClaw refuses to read.", "Put a copy in its place.")
    if file.codec != "utf-8":
        return Hidden("It is not saved as UTF-8, so OpenClaw garbles it.", "Save it as UTF-8.")
    return None


def share_of(name: str, texts: Mapping[str, str | None], agent: Agent) -> Share:
    """Spend the total on the files in their order. None stands for a file that is not there."""
    left, wanted, needed, room, loaded = agent.total_cap, 0, 0, 0, []
    for other, text in texts.items():
        cap, path = cap_of(other, agent), agent.workspace / other
        if other == name:
            room = left
        # In place of a file that it cannot read, OpenClaw sends a remark, which counts too.
        if refusal := _refusal(path):
            text = f"[UNREADABLE: {refusal}]"
        elif text is None:
            text = "" if other in _OPTIONAL else f"[MISSING] Expected at: {path}"
        else:
            loaded.append(other)
        size = utf16_length(cut_to(cap, other, text).text)
        if size and other in loaded:
            needed = wanted + max(size, _LEAST_ROOM)
        wanted += size
        if left >= _LEAST_ROOM:
            left -= utf16_length(cut_to(min(cap, left), other, text).text)
    used = needed if needed > agent.total_cap else min(wanted, agent.total_cap)
    return Share(room, Gauge(used, agent.total_cap, "characters", tuple(loaded)))


def load(name: str, file: WorkspaceFile, share: Share, agent: Agent) -> Loading:
    """Give what is sent of a file, and the entries that are cut from it."""
    cap, size = cap_of(name, agent), size_of(file.stored)
    gauges = (Gauge(size, cap, "characters"), share.total)
    if not size:
        return Loading(gauges)
    together = f"the {agent.total_cap:,} characters that OpenClaw loads in all"
    if share.room < cap:
        cause = f"the files before it leave only {share.room:,} of {together}"
        mend = "Trim it or those files, or raise bootstrapTotalMaxChars in openclaw.json."
    else:
        cause = f"it has {size:,} characters and {cap:,} fit"
        mend = "Trim the file, or raise bootstrapMaxChars in openclaw.json."
        if name == "USER.md" and cap == _USER_CAP:
            mend = "Trim the file, or move facts to MEMORY.md. This cap cannot be raised."
    if share.room < _LEAST_ROOM:
        why = Hidden(f"The files before it use up {together}.", mend)
        return Loading(gauges, hidden=dict.fromkeys(range(len(file.entries)), why), why_not=why)
    cut = cut_to(min(cap, share.room), name, file.stored)
    how = f"OpenClaw cuts the middle of {name}, as {cause}."
    hidden = {
        position: Hidden(f"The agent {verb}. {how}", mend) for position, verb in _losses(file, cut)
    }
    return Loading(gauges, (cut.text,), hidden)


def load_personal(file: WorkspaceFile, room: int, agent: Agent) -> Loading:
    """Give what is sent of one person's USER.md, which loads whole or not at all."""
    cap, size = min(cap_of("USER.md", agent), room), size_of(file.stored)
    gauges = (Gauge(size, cap, "characters"),)
    if size <= cap:
        return Loading(gauges, (cut_to(cap, "USER.md", file.stored).text,))
    reason = f"It has {size:,} characters, and OpenClaw leaves out a personal file over {cap:,}."
    return Loading(gauges, why_not=Hidden(reason, "Trim it."))


def _losses(file: WorkspaceFile, cut: Cut) -> Iterator[tuple[int, str]]:
    """Find the entries of which something is missing, and say how much."""
    text = file.stored
    is_shown = bytearray(len(text))
    for start, end in cut.spans:
        is_shown[start:end] = b"\1" * (end - start)
    for position, (start, end) in enumerate(file.spans()):
        if 0 in is_shown[start:end]:
            seen = {is_shown[at] for at in range(start, end) if not text[at].isspace()}
            if 0 in seen:
                yield position, "sees only a part of it" if 1 in seen else "never sees it"


def _refusal(path: Path) -> str | None:
    """Give OpenClaw's own words for a link that it will not follow."""
    with suppress(OSError):
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return _SYMLINK
        if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
            return _HARD_LINK
    return None
