"""Read an answer such as `apply NOTES §2, keep §1`, and check that it fits what was shown."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.gate.sightings import last_seen, remember
from memtend.hosts.host import Host
from memtend.trim.entry import entry_name, spellings
from memtend.trim.items import doubt_words
from memtend.trim.proposal import Item, Proposal, load_proposal, open_items, units

Action = Literal["apply", "keep", "rewrite", "remove"]
ChooseStore = Callable[[int], str]

_VERBS: dict[str, Action] = {
    "apply": "apply",
    "approve": "apply",
    "keep": "keep",
    "reject": "keep",
    "rewrite": "rewrite",
    "remove": "remove",
}
_FILLERS = {"and", "also", "then", "please", "entry", "entries", "the"}
_TOKEN = r"\d+ ?[-–.]+ ?§?\d+|[^\W\d_]+(?:\.md)?|\d+|[^\s§#,;:.&，、\"'`]"
_PLACE_WORDS = ("in", "of", "from")
_WHOLE_WORDS = {"all", "everything", "rest"}
_EXAMPLES = "Say: apply {0} §2 and §3 | keep {1} §1 | rewrite {0} §4 as <text> | reject all"
_GROUP = "trim"
_KEY = "proposal"


class Decision(NamedTuple):
    action: Action
    name: str
    text: str = ""


class Answer(NamedTuple):
    decisions: tuple[Decision, ...] = ()
    rejects_the_rest: bool = False


def parse_answer(
    words: str,
    names: Collection[str],
    choose: ChooseStore | None = None,
    documents: Iterable[str] = (),
) -> Answer:
    """Read an answer. `names` are the entries that exist, and `documents` may add empty files.

    `choose` settles a number that several files have.
    """
    return _Menu(names, choose, documents).answer(words)


def parse_names(
    words: str,
    names: Collection[str],
    choose: ChooseStore | None = None,
    documents: Iterable[str] = (),
) -> list[str]:
    """Read entries that are named without a verb, such as `NOTES §2 and §3`."""
    menu = _Menu(names, choose, documents)
    try:
        return menu.named(menu.tokens(words))
    except MemtendError as error:
        way_out = "For the numbers, run: memtend memory list"
        raise MemtendError(error.code, error.message, way_out) from None


class _Menu:
    def __init__(
        self, names: Collection[str], choose: ChooseStore | None, documents: Iterable[str]
    ) -> None:
        self._names, self._choose = names, choose
        self._stores = list(
            dict.fromkeys([*documents, *sorted({n.rpartition(" §")[0] for n in names})])
        )
        self._examples = self._stores or ["FILE"]
        # A file such as keep.md or 2024.md is only known by its whole name.
        reserved = {*_VERBS, *_FILLERS, *_PLACE_WORDS, *_WHOLE_WORDS, "as"}
        self._spellings = {
            word: store
            for word, store in spellings(self._stores).items()
            if word not in reserved and not word.isdecimal()
        }
        longest_first = sorted({*self._spellings, *self._stores}, key=len, reverse=True)
        self._store = rf"(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})(?![^\W\d_])"

    def answer(self, words: str) -> Answer:
        head, text = self._split_off_text(words)
        decisions: dict[str, Decision] = {}
        rejects_the_rest = False
        for verb, tokens in _sentences(self.tokens(head)):
            if _WHOLE_WORDS & set(tokens):
                if verb != "reject" or len(tokens) > 1:
                    raise self._wrong(f"There is no “{verb} all”: name each entry that you mean.")
                rejects_the_rest = True
                continue
            action, chosen = _VERBS[verb], self.named(tokens)
            if action == "rewrite" and (len(chosen) > 1 or not text):
                raise self._wrong("A rewrite takes one entry and its new text, and comes last.")
            for name in chosen:
                decision = Decision(action, name, text if action == "rewrite" else "")
                if decisions.setdefault(name, decision) != decision:
                    raise self._wrong(f"{name} has two different answers.")
        rewrites = sum(decision.action == "rewrite" for decision in decisions.values())
        if rewrites != bool(text) or not (decisions or rejects_the_rest):
            raise self._wrong("That is not an answer to the proposal.")
        return Answer(tuple(decisions.values()), rejects_the_rest)

    def tokens(self, words: str) -> list[str]:
        typed = re.findall(f"{self._store}|{_TOKEN}", words, re.IGNORECASE)
        found = map(self._understood, typed)
        return [token for token in found if token not in _FILLERS]

    def _understood(self, word: str) -> str:
        """Give the exact name of the document that a word means, or else the word in lower case."""
        if word in self._stores:
            return word
        lower = word.lower()
        return self._spellings.get(lower, word if lower in self._stores else lower)

    def named(self, tokens: list[str]) -> list[str]:
        return [self._resolve(store, index) for store, index in self._references(tokens)]

    def _split_off_text(self, words: str) -> tuple[str, str]:
        """Split at the first "as" that is no part of a file's name."""
        marks = re.finditer(rf"{self._store}|(?<=[\d\s])(as(?::\s*|\s+|$))", words, re.IGNORECASE)
        if (mark := next((found for found in marks if found[1]), None)) is None:
            return words, ""
        text = unix_lines(words[mark.end() :]).strip()
        inner = text[1:-1]
        trailing_answer = rf"\b(?:apply|keep|remove) (?:{self._store} ?§?|§)\d+\.?$"
        if text[:1] + text[-1:] in ('""', "''", "“”") and text[0] not in inner:
            text = inner.strip()
        elif re.search(trailing_answer, text, re.IGNORECASE):
            raise self._wrong(
                "A rewrite comes last. If its text really ends like that, put it in quotes."
            )
        if text == "<text>":
            raise self._wrong("Put the new wording in place of <text>.")
        return words[: mark.start()], text

    def _references(self, tokens: list[str]) -> list[tuple[str | None, int]]:
        references: list[tuple[str | None, int]] = []
        store: str | None = None
        for at, token in enumerate(tokens):
            if token in self._stores:
                store = token
                if at and tokens[at - 1] in _PLACE_WORDS:
                    if any(named not in (None, store) for named, _ in references):
                        raise self._wrong("Put each file's name before its numbers.")
                    references = [(named or store, index) for named, index in references]
                    store = None
                elif not tokens[at + 1 : at + 2] or tokens[at + 1] in self._stores:
                    raise self._wrong(f"Which entries of {store}? Give their numbers after it.")
            elif token.isdecimal() and len(token) < 9:
                references.append((store, int(token)))
            elif token[0].isdecimal():
                problem = f"“{token}” is not one entry's number: name each entry that you mean."
                raise self._wrong(problem)
            elif token not in _PLACE_WORDS:
                raise self._wrong(f"“{token[:20]}” is not a word of the menu.")
        if not references:
            raise self._wrong(f"Name an entry, such as {self._examples[0]} §2.")
        return references

    def _resolve(self, store: str | None, index: int) -> str:
        stores = [store] if store else self._stores
        options = [s for s in stores if entry_name(s, index) in self._names]
        if not options:
            name = entry_name(store, index) if store else f"§{index}"
            raise self._wrong(f"There is no entry {name}.")
        if len(options) == 1:
            return entry_name(options[0], index)
        if self._choose:
            return self._resolve(self._choose(index), index)
        names = " or ".join(entry_name(option, index) for option in options[:3])
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"§{index} could mean either file. Which one, {names}?",
            f"Put {' or '.join(options[:3])} before the number.",
        )

    def _wrong(self, message: str) -> MemtendError:
        examples = _EXAMPLES.format(self._examples[0], self._examples[-1])
        return MemtendError("ERR_INVALID_FLAG", message, examples)


def _sentences(tokens: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Give each verb with what follows it. Words before any verb belong to "apply"."""
    verb, following, is_explicit = "apply", list[str](), False
    for token in tokens:
        if token in _VERBS:
            if following or (is_explicit and verb != "apply"):
                yield verb, following
            verb, following, is_explicit = token, [], True
        else:
            following.append(token)
    yield verb, following


def note_shown(host: Host, proposal: Proposal) -> None:
    if proposal.id:
        remember(host, _GROUP, shown={_KEY: proposal.id})


def check_meant(host: Host, latest: Proposal, answer: Answer) -> None:
    """Refuse an answer that would mean something else in the proposal that the owner read.

    A tick or the agent can make a newer one meanwhile.
    """
    seen_id = last_seen(host, _GROUP).get(_KEY, latest.id)
    if seen_id == latest.id:
        return
    try:
        seen = load_proposal(host, seen_id)
    except MemtendError:
        return
    then, now = ({item.name: _effect(item) for item in p.entries} for p in (seen, latest))
    changed = [d.name for d in answer.decisions if then.get(d.name) != now[d.name]]
    if changed and open_items(host, seen):
        raise MemtendError(
            "ERR_STALE",
            f"You last read proposal {seen.id}, and {changed[0]} differs in the newer {latest.id}.",
            "Read the newer one: memtend trim show",
            "Or say which you mean with --proposal ID.",
        )


def _effect(item: Item) -> tuple[str | None, ...]:
    return item.digest, item.verdict, item.new_text, item.destination, item.group


def check_read(host: Host, proposal: Proposal, answer: Answer) -> None:
    """Refuse once to apply the agent's verdicts unseen, and show them. It may have retold them."""
    applied = {decision.name for decision in answer.decisions if decision.action == "apply"}
    own = [i for i in proposal.entries if i.decided_by == "agent" and i.verdict != "KEEP"]
    if applied.isdisjoint(i.name for i in own) or last_seen(host, _GROUP).get(_KEY) == proposal.id:
        return
    note_shown(host, proposal)
    lines = ["The agent chose these, and memtend has not shown them to you yet."]
    for unit in units(own):
        first = unit[0]
        lines += [f"{item.name}: {item.current}" for item in unit]
        lines.append(f"  becomes: {first.replacement or '(nothing)'}")
        doubts = map(doubt_words, first.check.doubts if first.check else ())
        lines += [f"  doubt: {doubt}" for doubt in (*doubts, *first.cautions)]
    way_out = "If that is what you mean, give the same answer again."
    raise MemtendError("ERR_STALE", "\n".join(lines), way_out)
