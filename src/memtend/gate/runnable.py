"""Tell the gate whether memtend can run a skill, and where the skill sends credentials."""

from memtend.core.text import digest, readable, unix_lines
from memtend.gate.writes import Piece
from memtend.hosts.host import Host
from memtend.hosts.skills.recipe import (
    PLAIN,
    kind_of,
    origin_of,
    request_in,
)
from memtend.hosts.skills.skill_file import may_be_runnable
from memtend.hosts.skills.skill_text import split_skill
from memtend.store.copies import exact_copy


def is_runnable(text: str | None) -> bool:
    return bool(text and may_be_runnable(text) and kind_of(split_skill(_clean(text))) != PLAIN)


def is_or_was_runnable(host: Host, file: Piece) -> bool:
    """Tell whether its text or its accepted text runs. An outside edit can make it look plain."""
    from memtend.store.baseline import has_baseline, read_baseline
    from memtend.text.three_way_merge import merge

    if is_runnable(file.before) or is_runnable(file.after):
        return True
    key = read_baseline(host).skills.get(file.name) if has_baseline(host) else None
    if key is None or key == digest(file.before or "") or not (data := exact_copy(host, key)):
        return False
    # Drift watch carries a write of ours over into the accepted text.
    merged = merge((file.before or "").encode(), (file.after or "").encode(), data)
    return is_runnable(readable(data)) or is_runnable(readable(merged))


def credential_route(text: str | None) -> str | None:
    """Say in a sentence which credentials the skill sends to which host."""
    request = request_in(_clean(text)) if text and is_runnable(text) else None
    if not (request and request.credentials and (origin := origin_of(request.url))):
        return None
    exposed = ", unencrypted" if origin.scheme == "http" else ""
    return f"It sends {', '.join(request.credentials)} to {origin}{exposed}."


def _clean(text: str) -> str:
    return unix_lines(text).lstrip("\ufeff")
