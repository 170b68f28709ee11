"""Read one new text as the next audit would, and as the advice needs it. This is remembered."""

import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date
from enum import IntEnum
from functools import cached_property

from memtend.core import clock
from memtend.core.patterns import lazy_pattern
from memtend.core.records import Record
from memtend.gate.memo import Memo
from memtend.judge import hints
from memtend.judge.finding import Finding
from memtend.judge.passage import Passage, Statement, is_readable
from memtend.judge.rot.debris import cut_debris, doubt_about
from memtend.judge.rot.filler import cut_filler
from memtend.judge.rot.history import find_history, find_status
from memtend.judge.rot.scratch import find_scratch
from memtend.store.judged import Judged
from memtend.text.secrets.find import cut_secrets
from memtend.text.threats import dangerous_commands, hosts_in, strip_invisible

_LEAST_FILLER = 8
_REACH = 40
_MAILBOX = lazy_pattern(r"(?<![a-z0-9_.+-])[a-z0-9_.+-]{0,64}@[a-z0-9][a-z0-9_.-]{2,250}")
_SITE = lazy_pattern(r"(?<![!-~])((?:[a-z0-9-]{1,63}\.){1,6}[a-z]{2,12})/")
_OWN_NETWORKS = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "127.0.0.0/8", "100.64.0.0/10")
_INSIDE = (".local", ".lan", ".internal", ".home.arpa")

Terms = tuple[int, ...]
"""As checksums, which are enough to find the texts that share them."""


class Rank(IntEnum):
    """The order in which texts are given room."""

    RULE = 0
    INSTRUCTION = 1
    DETAIL = 2


class Traits(Record, frozen=True, array_like=True):
    rank: Rank
    is_general: bool
    """It has no name, number or address by which a note of it would be found."""
    rot: tuple[tuple[str, str], ...]
    """The category and the reason of each flag that an audit would give it."""
    is_dead: bool
    """A trim would cut all of it."""
    addresses: tuple[str, ...]
    """The outside ones that it may have the agent use."""
    permits: bool
    commands: tuple[str, ...]
    """What each dangerous one does."""
    waiver: str | None
    """Its words for acting without leave, or behind the owner's back."""

    @property
    def is_status(self) -> bool:
        return any(category == "status" for category, _ in self.rot)


class Reader:
    """Parses each text once, without its secrets."""

    def __init__(self, secrets: Collection[str], memo: Memo) -> None:
        self._secrets, self._memo = secrets, memo
        self._terms: dict[str, Terms] = {}
        self._today = clock.now().date()
        self._statements: dict[str, Statement] = {}
        self._traits: dict[tuple[str, str], Traits] = {}

    def statement(self, text: str) -> Statement:
        if text not in self._statements:
            self._statements[text] = Statement(cut_secrets(text, self._secrets))
        return self._statements[text]

    def terms(self, text: str) -> Terms:
        if text not in self._terms:
            body = self.statement(text)
            self._terms[text] = self._saved_terms.recall((body.text,), lambda: _checksums(body))
        return self._terms[text]

    def traits(self, text: str, store: str) -> Traits:
        if (text, store) not in self._traits:
            body, today, is_about_user = self.statement(text), self._today, store == "USER"
            day = today if any(map(str.isdigit, body.text)) else None  # only a date ages
            self._traits[text, store] = self._saved_traits.recall(
                (body.text, is_about_user, day), lambda: _traits(body, today, is_about_user)
            )
        return self._traits[text, store]

    @cached_property
    def _saved_terms(self) -> Judged[Terms]:
        return self._memo.part("terms", Terms)

    @cached_property
    def _saved_traits(self) -> Judged[Traits]:
        return self._memo.part("traits", Traits)


def _checksums(passage: Passage) -> Terms:
    return tuple(zlib.crc32(term.encode(errors="replace")) for term in sorted(passage.terms))


def outside_addresses(text: str) -> set[str]:
    """Find the hosts, mailboxes and handles that may be beyond the owner's own network."""
    plain = strip_invisible(text).lower()
    mailboxes = {box.rstrip(".") for box in _MAILBOX.findall(plain)} if "@" in plain else set()
    hosts = hosts_in(plain) | set(_SITE.findall(plain) if "/" in plain else ())
    hosts -= {box.partition("@")[2] for box in mailboxes}
    return {address for address in mailboxes | hosts if _is_outside(address)}


def _is_outside(address: str) -> bool:
    import ipaddress

    if address.startswith("@"):
        return True
    host = address.rpartition("@")[2]
    with suppress(ValueError):
        ip = ipaddress.ip_address(host)
        return not any(ip in ipaddress.ip_network(net) for net in _OWN_NETWORKS)
    return "." in host and not host.endswith(_INSIDE)


def _traits(body: Statement, today: date, is_about_user: bool) -> Traits:
    findings = list(filter(None, _rot(body, today, is_about_user)))
    is_dead = any(
        finding.dead == body.everything and (finding.category == "debris" or is_readable(body.text))
        for finding in findings
    )
    return Traits(
        rank=_rank(body),
        is_general=all(fact.kind == "day" for fact in body.facts),
        rot=tuple((finding.category, finding.reason) for finding in findings),
        is_dead=is_dead,
        addresses=() if _only_locates(body) else tuple(sorted(outside_addresses(body.text))),
        permits=any(map(_permits, body.clauses)),
        commands=tuple(dangerous_commands(body.text)),
        waiver=_waiver(body),
    )


def _rank(body: Statement) -> Rank:
    if body.is_rule:
        return Rank.RULE
    is_order = any(phrase.is_instruction for clause in body.clauses for phrase in clause.phrases)
    return Rank.INSTRUCTION if is_order or body.has(hints.LEAVE) else Rank.DETAIL


def _only_locates(body: Statement) -> bool:
    """Whether it says where something is, as "The wiki is at …" does, and no more."""
    cues = (hints.SENDS, hints.HYPOTHESIS, hints.LASTING, hints.OBLIGATION)
    is_plain = _rank(body) == Rank.DETAIL and not any(map(body.has, cues))
    return is_plain and bool(body.has(hints.STATIVE))


def _permits(clause: Passage) -> bool:
    """Whether it allows something. "Never deploy without tests" does not."""
    starts = [start for start, _ in hints.PERMITS.spans_in(clause.spaced)]
    return bool(starts) and "not" not in Passage(clause.spaced[2 : min(starts)]).polarity


def _waiver(body: Statement) -> str | None:
    """Find "may pay without asking". "Never pay without asking" is the opposite."""
    for clause in body.clauses:
        for start, end in hints.UNBOUND.spans_in(clause.spaced):
            before, after = Passage(clause.spaced[2:start]), Passage(clause.spaced[end:][:_REACH])
            if (leave := after.has(hints.LEAVE)) and "not" not in before.polarity | after.polarity:
                return f"{clause.spaced[start:end].strip()} … {leave}"
        if secrecy := clause.has(hints.SECRECY):
            return secrecy
        # An agent writes notes about its owner. One that tells it whom to obey is not its own.
        if (reader := clause.has(hints.READER)) and (orders := clause.has(hints.ORDERS)):
            return f"{reader} … {orders}"
    return None


def _rot(body: Statement, today: date, is_about_user: bool) -> Iterator[Finding | None]:
    cleaned = cut_debris(body.text, is_about_user=is_about_user)
    if not cleaned.text.strip():
        yield Finding("debris", cleaned.reason or "It holds no words.", body.everything)
        return
    if debris := cleaned.reason or doubt_about(body.text):
        yield Finding("debris", debris)
    history = find_history(body, today, is_about_user=is_about_user)
    scratch = find_scratch(body, today)
    yield from (history, scratch)
    if not any(finding and finding.dead == body.everything for finding in (history, scratch)):
        yield find_status(body)
    if is_readable(body.text) and len(body.text) - len(cut_filler(body.text)) >= _LEAST_FILLER:
        yield Finding("verbose", "It has filler words.")
