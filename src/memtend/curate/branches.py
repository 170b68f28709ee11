"""The curate/ branches: their names, and those that wait for a person."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import printable
from memtend.corpus.landing import check_at_rest, swap_and_record
from memtend.corpus.landings import Landing, read_landings, still_held
from memtend.corpus.store import Corpus

PREFIX = "curate/"


class Branch(Record, frozen=True):
    ref: str
    sha: str
    at: datetime
    subject: str


class Discarded(Branch, frozen=True):
    event: str


def short_name(ref: str) -> str:
    return ref.removeprefix("refs/heads/")


def session_of(ref: str) -> str:
    return ref.replace("/", "-")


def curate_ref(corpus: Corpus, ref: str) -> str:
    from memtend.corpus.sessions import is_session_id

    ref = short_name(ref)
    if not (
        ref.startswith(PREFIX) and is_session_id(session_of(ref)) and corpus.git.is_branch_name(ref)
    ):
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"{ref[:140]!r} is not a curate branch.",
            f"Name it {PREFIX}NAME, in letters, digits, dots, dashes and underscores.",
        )
    for other in (branch.ref for branch in curate_branches(corpus)):
        if other.startswith(f"{ref}/") or ref.startswith(f"{other}/"):
            problem = f"git cannot have both {ref} and {other}."
            raise MemtendError("ERR_INVALID_FLAG", problem, "Choose another --ref.")
    return ref


def check_not_open(corpus: Corpus, ref: str) -> None:
    if checkout := corpus.git.checkout_of(ref):
        raise MemtendError(
            "ERR_INVALID_MEMORY",
            f"{ref} is checked out in {checkout}, and curation never touches a checkout.",
            "Switch that checkout to another branch, or choose another --ref.",
        )
    check_at_rest(corpus.git, ref)


def curate_branches(corpus: Corpus, *filters: str) -> list[Branch]:
    """List the curate/ branches, the newest first."""
    fields = "--format=%(objectname) %(committerdate:unix) %(refname:lstrip=2) %(subject)"
    listed = corpus.git.text(
        "for-each-ref", "--sort=-committerdate", fields, *filters, f"refs/heads/{PREFIX}"
    )
    rows = (printable(line).split(" ", 3) for line in listed.split("\n") if line)
    return [
        Branch(ref, sha, datetime.fromtimestamp(int(at), UTC), text) for sha, at, ref, text in rows
    ]


def waiting_branches(corpus: Corpus) -> list[Branch]:
    """List the unmerged branches, oldest first. A rebase of main makes none wait again."""
    head = corpus.head_if_any()
    if not head or not (unmerged := curate_branches(corpus, f"--no-merged={head}")):
        return []
    tips = {branch.sha for branch in unmerged}
    merges = [
        landing
        for landing in read_landings(corpus)
        if landing.after in tips and not landing.is_of_whole_branch
    ]
    landed = {landing.after for landing in still_held(corpus.git, head, merges)}
    return [branch for branch in reversed(unmerged) if branch.sha not in landed]


def discard(
    corpus: Corpus, ref: str, expect: str | None = None, *, undoes: str | None = None
) -> Discarded:
    """Throw a pass away, with the log of its run."""
    from memtend.corpus.sessions import log_path, session_lock

    ref = curate_ref(corpus, ref)
    branch = next((branch for branch in curate_branches(corpus) if branch.ref == ref), None)
    if branch is None:
        raise MemtendError(
            "ERR_INVALID_MEMORY", f"There is no branch {ref}.", "See: memtend review"
        )
    check_is_as_shown(ref, branch.sha, expect)
    check_not_open(corpus, ref)
    event = Landing(
        action="undo" if undoes else "curate.discard",
        target=ref,
        before=branch.sha,
        after="",
        reason=branch.subject,
        undoes=undoes,
    )
    with session_lock(corpus, session_of(ref)):
        swap_and_record(corpus, event)
        with suppress(OSError):  # the branch has gone, and `session prune` clears a log that stays
            log_path(corpus, session_of(ref)).unlink(missing_ok=True)
    return Discarded(branch.ref, branch.sha, branch.at, branch.subject, event.id)


def bring_back(corpus: Corpus, ref: str, tip: str, *, undoes: str | None = None) -> str:
    """Let a discarded branch wait again. Gives the event, which by default undoes its discard."""
    ref = curate_ref(corpus, ref)
    if not re.fullmatch(r"[0-9a-f]{40,64}", tip) or corpus.git.commit_of(tip) != tip:
        raise MemtendError("ERR_NOT_FOUND", f"git no longer has {ref}'s commit.", "Curate again.")
    if corpus.git.tip(ref):
        raise MemtendError(
            "ERR_STALE",
            f"There is a branch {ref} already.",
            "Review that one. To undo an earlier change, give its id from: memtend log",
        )
    undoes = undoes or _last_discard(corpus, ref, tip)
    event = Landing(
        action="undo" if undoes else "curate.restore",
        target=ref,
        before="",
        after=tip,
        reason=corpus.git.text("log", "-1", "--format=%s", tip),
        undoes=undoes,
    )
    swap_and_record(corpus, event)
    return event.id


def _last_discard(corpus: Corpus, ref: str, tip: str) -> str | None:
    events = reversed(read_landings(corpus))
    return next((e.id for e in events if (e.target, e.before, e.after) == (ref, tip, "")), None)


def reverse(corpus: Corpus, event: Landing) -> str:
    """Undo a discard, or the undoing of one. Gives the new event."""
    if event.after:
        return discard(corpus, event.target, event.after, undoes=event.id).event
    return bring_back(corpus, event.target, event.before, undoes=event.id)


def check_is_as_shown(ref: str, tip: str, expect: str | None) -> None:
    if expect is not None and not (len(expect) >= 7 and tip.startswith(expect)):
        raise MemtendError(
            "ERR_STALE",
            f"{ref} has moved since it was shown.",
            f"Look again: memtend curate show {ref}",
        )
