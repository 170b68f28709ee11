"""Ask a chat model to sort the waiting memory writes, and to find rewordings and rivals.

Its answer is only saved. The listing holds it to the rules each time that it is used.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

import msgspec

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import digest, printable
from memtend.gate.last_listing import forget_listing
from memtend.gate.opinions import Opinion, Sort, save_opinions, saved_opinions
from memtend.gate.repeats import RepeatFinder
from memtend.gate.replay import Preview, Replayer
from memtend.hosts.host import Host
from memtend.models.chat import BadAnswerError, Model, decode_answer
from memtend.store import pending
from memtend.store.draft import Draft
from memtend.text.secrets.find import redact
from memtend.text.threats import injection, invisible_positions, show_invisible

_WRITES_A_CALL = 150
_CHARS_A_CALL = 40_000
_WHY_CHARS = 160
_SORTS: dict[str, Sort] = {sort: sort for sort in get_args(Sort)}


class Consulted(Record, frozen=True):
    model: str | None = None
    asked: int = 0
    """How many writes it was shown. None are if it has seen them all."""
    answered: int = 0
    warnings: tuple[str, ...] = ()


class _Said(msgspec.Struct):
    id: str
    sort: str = ""
    repeats: str | None = None
    outdated_by: str | None = None
    contradicts: str | None = None
    why: str | None = None


class _Answer(msgspec.Struct):
    writes: list[_Said]


def unseen_calls(host: Host) -> list[list[Preview]]:
    """Share the writes out among calls, and give the calls that hold one without an opinion."""
    replayer, known = Replayer(Draft(host)), saved_opinions(host)
    previews = map(replayer.preview, pending.read_queue(host, "memory")[0])
    distinct = {preview.digest: preview for preview in previews if _may_be_shown(preview)}
    if gone := known.keys() - distinct.keys():
        save_opinions(host, {key: one for key, one in known.items() if key not in gone})
    calls = _in_calls(list(distinct.values()))
    return [call for call in calls if any(preview.digest not in known for preview in call)]


def consult(host: Host, model: Model, name: str, calls: Sequence[Sequence[Preview]]) -> Consulted:
    """Make the calls. Each answer is saved at once, so that a failure costs only the rest."""
    replayer = Replayer(Draft(host))
    stored = dict(RepeatFinder(replayer.draft).by_digest.values())
    asked = answered = 0
    for call in calls:
        try:
            opinions = _ask(model, call, stored, replayer.secrets)
        except (BadAnswerError, MemtendError) as error:
            cause = (
                [error.message, *error.suggestions]
                if isinstance(error, MemtendError)
                else [f"{error}."]
            )
            warning = redact(f"The model gave no advice: {' '.join(cause)}", replayer.secrets)
            return Consulted(name, asked + len(call), answered, (warning,))
        save_opinions(host, saved_opinions(host) | opinions)
        forget_listing(host)
        asked, answered = asked + len(call), answered + len(opinions)
    missed = (f"The model passed over {asked - answered} writes.",) if answered < asked else ()
    return Consulted(name, asked, answered, missed)


def _may_be_shown(preview: Preview) -> bool:
    """Leave out what cannot apply, and what is written to sway a model."""
    if not (preview.effect and preview.effect.pieces):
        return False
    return not (injection(_text(preview)) or invisible_positions(_text(preview)))


def _text(preview: Preview) -> str:
    return "\n".join(piece.after for piece in preview.required().pieces if piece.after)


def _in_calls(previews: Sequence[Preview]) -> Iterator[list[Preview]]:
    call, chars = list[Preview](), 0
    for preview in previews:
        chars += len(_text(preview))
        if call and (len(call) == _WRITES_A_CALL or chars > _CHARS_A_CALL):
            yield call
            call, chars = [], len(_text(preview))
        call.append(preview)
    if call:
        yield call


def _ask(
    model: Model, call: Sequence[Preview], stored: Mapping[str, str], secrets: Collection[str]
) -> dict[str, Opinion]:
    # Named by their content, so that a model that miscounts cannot pass one for another.
    names = {f"w{preview.digest[:7]}": preview for preview in call}
    question = {
        "stored": {name: redact(text, secrets) for name, text in stored.items()},
        "writes": [_as_asked(name, preview, secrets) for name, preview in names.items()],
    }
    encoded = msgspec.json.format(msgspec.json.encode(question), indent=1).decode()
    instructions = Path(__file__).with_suffix(".md").read_text("utf-8")
    answer = decode_answer(model(instructions, [encoded], []), _Answer)
    writes: dict[str | None, str] = {name: preview.digest for name, preview in names.items()}
    entries: dict[str | None, str] = {name: digest(text) for name, text in stored.items()}
    asked = digest(encoded)[:12]
    return {
        writes[said.id]: Opinion(
            sort=_SORTS.get(said.sort.strip().lower(), "unsure"),
            why=_one_line(said.why or "", secrets),
            asked=asked,
            repeats=writes.get(said.repeats) if said.repeats != said.id else None,
            outdated_by=writes.get(said.outdated_by) if said.outdated_by != said.id else None,
            known_from=entries.get(said.repeats),
            contradicts=entries.get(said.contradicts),
        )
        for said in answer.writes
        if said.id in writes
    }


def _as_asked(name: str, preview: Preview, secrets: Collection[str]) -> dict[str, object]:
    effect = preview.required()
    fields = {
        "id": name,
        "file": effect.target,
        "text": redact(_text(preview), secrets),
        "replaces": [piece.name for piece in effect.pieces if piece.before],
    }
    return {key: value for key, value in fields.items() if value}


def _one_line(why: str, secrets: Collection[str]) -> str:
    line = show_invisible(" ".join(redact(printable(why), secrets).split())) or "No reason."
    return line if len(line) <= _WHY_CHARS else f"{line[: _WHY_CHARS - 1]}…"
