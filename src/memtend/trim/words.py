"""Read an answer in the menu's own words, such as `apply MEMORY §2 and §3, keep USER §1`."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.hosts.hermes.memory_file import STORES
from memtend.trim.snapshot import entry_name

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
_STORE_WORDS: dict[str, str] = {f"{s.lower()}{end}": s for s in STORES for end in ("", ".md")}
_FILLERS = {"and", "also", "then", "please", "entry", "entries", "the"}
_TOKEN = re.compile(
    r"\d+ ?[-–.]+ ?§?\d+|[^\W\d_]+(?:\.md)?|\d+|[^\s§#,;:.&，、\"'`]", re.IGNORECASE
)
_TRAILING_ANSWER = re.compile(r"\b(?:apply|keep|remove) (?:(?:memory|user) ?§?|§)\d+\.?$", re.I)
_EXAMPLES = "Say: apply MEMORY §2 and §3 | keep USER §1 | rewrite MEMORY §4 as <text> | reject all"


@dataclass(frozen=True)
class Decision:
    action: Action
    name: str
    text: str = ""


@dataclass(frozen=True)
class Answer:
    decisions: tuple[Decision, ...] = ()
    rejects_the_rest: bool = False


def parse_answer(words: str, names: Collection[str], choose: ChooseStore | None = None) -> Answer:
    """`names` are the entries that exist. `choose` settles a number that both files have."""
    head, text = _split_off_text(words)
    decisions: dict[str, Decision] = {}
    rejects_the_rest = False
    for verb, tokens in _sentences(head):
        if {"all", "everything", "rest"} & set(tokens):
            if verb != "reject" or len(tokens) > 1:
                raise _wrong(f"There is no “{verb} all”: name each entry that you mean.")
            rejects_the_rest = True
            continue
        action = _VERBS[verb]
        chosen = [_resolve(store, index, names, choose) for store, index in _references(tokens)]
        if action == "rewrite" and (len(chosen) > 1 or not text):
            raise _wrong("A rewrite takes one entry and its new text, and comes last.")
        for name in chosen:
            decision = Decision(action, name, text if action == "rewrite" else "")
            if decisions.setdefault(name, decision) != decision:
                raise _wrong(f"{name} has two different answers.")
    rewrites = sum(decision.action == "rewrite" for decision in decisions.values())
    if rewrites != bool(text) or not (decisions or rejects_the_rest):
        raise _wrong("That is not an answer to the proposal.")
    return Answer(tuple(decisions.values()), rejects_the_rest)


def parse_names(words: str, names: Collection[str], choose: ChooseStore | None = None) -> list[str]:
    """Entries named without a verb, such as `MEMORY §2 and §3`."""
    try:
        return [_resolve(store, n, names, choose) for store, n in _references(_tokens(words))]
    except MemtendError as error:
        raise MemtendError(
            error.code, error.message, "For the numbers, run: memtend memory list"
        ) from None


def _tokens(words: str) -> list[str]:
    return [token for token in _TOKEN.findall(words.lower()) if token not in _FILLERS]


def _split_off_text(words: str) -> tuple[str, str]:
    head, *rest = re.split(r"(?<=[\d\s])as(?::\s*|\s+|$)", words, maxsplit=1, flags=re.IGNORECASE)
    text = unix_lines("".join(rest)).strip()
    inner = text[1:-1]
    if text[:1] + text[-1:] in ('""', "''", "“”") and text[0] not in inner:
        text = inner.strip()
    elif _TRAILING_ANSWER.search(text):
        raise _wrong("A rewrite comes last. If its text really ends like that, put it in quotes.")
    if text == "<text>":
        raise _wrong("Put the new wording in place of <text>.")
    return head, text


def _sentences(head: str) -> Iterator[tuple[str, list[str]]]:
    """Each verb with what follows it. Words before any verb belong to the command's own, apply."""
    verb, tokens, is_explicit = "apply", list[str](), False
    for token in _tokens(head):
        if token in _VERBS:
            if tokens or (is_explicit and verb != "apply"):
                yield verb, tokens
            verb, tokens, is_explicit = token, [], True
        else:
            tokens.append(token)
    yield verb, tokens


def _references(tokens: list[str]) -> list[tuple[str | None, int]]:
    references: list[tuple[str | None, int]] = []
    store: str | None = None
    for at, token in enumerate(tokens):
        if token in _STORE_WORDS:
            store = _STORE_WORDS[token]
            if at and tokens[at - 1] in ("in", "of", "from"):
                if any(named not in (None, store) for named, _ in references):
                    raise _wrong("Put each file's name before its numbers.")
                references = [(named or store, index) for named, index in references]
                store = None
            elif not tokens[at + 1 : at + 2] or tokens[at + 1] in _STORE_WORDS:
                raise _wrong(f"Which entries of {store}? Give their numbers after it.")
        elif token.isdecimal() and len(token) < 9:
            references.append((store, int(token)))
        elif token[0].isdecimal():
            raise _wrong(f"“{token}” is not one entry's number: name each entry that you mean.")
        elif token not in ("in", "of", "from"):
            raise _wrong(f"“{token[:20]}” is not a word of the menu.")
    if not references:
        raise _wrong("Name an entry, such as MEMORY §2.")
    return references


def _resolve(
    store: str | None, index: int, names: Collection[str], choose: ChooseStore | None
) -> str:
    options = [
        name for s in ([store] if store else STORES) if (name := entry_name(s, index)) in names
    ]
    if not options:
        raise _wrong(f"There is no entry {entry_name(store, index) if store else f'§{index}'}.")
    if len(options) == 1:
        return options[0]
    if choose:
        return entry_name(choose(index), index)
    raise MemtendError(
        "ERR_INVALID_FLAG",
        f"§{index} could mean either file. Which one, {' or '.join(options)}?",
        "Put MEMORY or USER before the number.",
    )


def _wrong(message: str) -> MemtendError:
    return MemtendError("ERR_INVALID_FLAG", message, _EXAMPLES)
