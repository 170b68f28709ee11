"""Turn a change to a file that the agent regenerates into the entries to ask it for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from memtend.core.errors import MemtendError
from memtend.hosts.host import Host
from memtend.hosts.requests import Wish
from memtend.hosts.secrets import known_secrets, secrets_of
from memtend.text.secrets.find import PLACEHOLDER, redact


def wishes_for(host: Host, name: str, before: bytes | None, after: bytes | None) -> list[Wish]:
    """List how the entries differ between two versions of the file at a stored path."""
    short_name = host.short_name(name)
    old, new = host.parse(short_name, before), host.parse(short_name, after)
    secrets = secrets_of(host) | known_secrets(host, (*old.entries, *new.entries))

    def wish(was: int | None, now: int | None) -> Wish:
        headings = new.headings(now) if now is not None else old.headings(was or 0)
        return Wish(
            name,
            tuple(redact(heading, secrets) for heading in headings),
            old=None if was is None else redact(old.entries[was], secrets),
            new=None if now is None else redact(new.entries[now], secrets),
        )

    if not (wishes := [wish(*pair) for pair in _pairs(old.entries, new.entries)]):
        raise MemtendError(
            "ERR_INVALID_MEMORY",
            f"{host.title} regenerates {short_name}, and can only be asked to change its entries.",
            "Leave its layout to that. Nothing was changed.",
        )
    # Asked for, the placeholder would be stored as if it were the credential.
    if not (wishes := [w for w in wishes if w.new == w.old or PLACEHOLDER not in (w.new or "")]):
        raise MemtendError(
            "ERR_INVALID_MEMORY",
            f"The text holds a credential, so {host.title} is not asked to keep it.",
            "Nothing was changed.",
        )
    return wishes


def _pairs(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int | None, int | None]]:
    """Give the positions of each entry that changes, with None where it comes or goes.

    A repeat that goes is paired with the copy that stays. A mere move is no change.
    """
    before, after, places = Counter(old), Counter(new), {text: at for at, text in enumerate(new)}
    for tag, i1, i2, j1, j2 in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            continue
        left = [was for was in range(i1, i2) if after[old[was]] < before[old[was]]]
        yield from ((was, places[old[was]]) for was in left if old[was] in after)
        gone = [was for was in left if old[was] not in after]
        come = [now for now in range(j1, j2) if new[now] not in before]
        if len(gone) == len(come):
            yield from zip(gone, come, strict=True)
        else:
            yield from ((was, None) for was in gone)
            yield from ((None, now) for now in come)
