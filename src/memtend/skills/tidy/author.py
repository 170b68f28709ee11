"""Have a model write a merged skill, and let it mend once what the check finds missing."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.judge.skills.accounting import Claims
from memtend.judge.skills.disagreements import Disagreement
from memtend.judge.skills.passages import wording_of
from memtend.models.chat import BadAnswerError, Model, Reply, Turn, decode_answer
from memtend.skills.tidy.answer import Answer
from memtend.skills.tidy.members import Members
from memtend.skills.tidy.merge import Merge, Written, checked_merge

_MEND = (
    "The check found the following. Mend each: copy the old words back in, or account for them in "
    "`reworded` or `dropped`. Then give the whole answer again, in the same form.\n\n"
)
_MOST_FAULTS = 60
_REASON_CHARS = 300


def merge_with_model(members: Members, model: Model, name: str, origin: str) -> Merge | None:
    """Give the better of its two tries, or None if it finds that the skills do different jobs.

    Raises BadAnswerError if neither can be used.
    """
    instructions = Path(__file__).with_suffix(".md").read_text("utf-8")
    turns: list[Turn] = [_question(members)]
    tries: list[Merge] = []
    reply = model(instructions, turns, [])
    try:
        if (first := _checked(members, reply, model, name, origin)) is None:
            return None
        tries.append(first)
        faults = list(_faults(first))
    except BadAnswerError as error:
        faults = [f"The answer cannot be used: {error}."]
    if faults:
        turns += [reply, _MEND + "\n".join(f"- {fault}" for fault in faults[:_MOST_FAULTS])]
        with suppress(*((BadAnswerError, MemtendError) if tries else ())):
            second = _checked(members, model(instructions, turns, []), model, name, origin)
            if second is None:
                return None
            tries.insert(0, second)
    return min(tries, key=lambda merge: len(list(_faults(merge))))


def as_written(members: Members, answer: Answer, by: str) -> Written:
    """Take over a writer's answer. A disagreement counts only if it quotes two of the members."""
    texts = {name: wording_of(members.masked(t.head + t.body)) for name, t in members.texts.items()}
    found = []
    for dispute in answer.disagreements:
        quotes = (dispute.one, dispute.other)
        one, other = ([n for n, text in texts.items() if wording_of(q) in text] for q in quotes)
        pairs = [(a, b) for a in one for b in other if a != b]
        if pairs and all(map(wording_of, quotes)):
            found.append(Disagreement(pairs[0], quotes, _short(members, dispute.question)))
    claims = Claims(
        [(claim.old, claim.new) for claim in answer.reworded],
        [(claim.old, _short(members, claim.why) or "no reason given") for claim in answer.dropped],
    )
    return Written(answer.body, answer.description, claims, found, by)


def _short(members: Members, text: str) -> str:
    return " ".join(members.masked(text).split())[:_REASON_CHARS]


def _question(members: Members) -> str:
    skills = [
        {"name": name, "description": members.masked(t.description), "body": members.masked(t.body)}
        for name, t in members.texts.items()
    ]
    if sum(len(skill["body"]) for skill in skills) > limits.MERGED_BY_MODEL_CHARS:
        raise BadAnswerError(
            f"together they have over {limits.MERGED_BY_MODEL_CHARS:,} characters, "
            "which is too much to write in one answer"
        )
    chars = members.library.host_library.description_chars or 200
    question = {"into": members.heir, "description_chars": chars, "skills": skills}
    return msgspec.json.format(msgspec.json.encode(question), indent=1).decode()


def _checked(members: Members, reply: Reply, model: Model, name: str, origin: str) -> Merge | None:
    if reply.is_cut:
        raise BadAnswerError("it was cut off before its end")
    answer = decode_answer(reply, Answer)
    if not answer.same_job:
        return None
    try:
        return checked_merge(members, as_written(members, answer, name), origin, model)
    except MemtendError as error:
        if error.code not in ("ERR_INVALID_WRITE", "ERR_LIMIT"):
            raise
        raise BadAnswerError(error.message.rstrip(".")) from error


def _faults(merge: Merge) -> Iterator[str]:
    """List what the writer can mend. A sentence may be dropped on purpose, but code may not."""
    account = merge.account
    for lost in account.lost:
        if not lost.is_declared or lost.kind in ("code", "literal"):
            why = "Copy it letter for letter." if lost.is_declared else lost.why
            yield f"Missing from {lost.skill}: {lost.text}\n  {why}".rstrip()
    yield from (f"No skill has this, letter for letter: {text}" for text in account.new_code)
    yield from (f"This step is out of its order: {text}" for text in account.reordered)
    yield from (f"This cites a step by its old number: {text}" for text in account.miscited)
