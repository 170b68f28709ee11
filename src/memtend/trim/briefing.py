"""Word what the model is told: the files, budgets and passages, and later what to mend."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from memtend.core import limits
from memtend.hosts.notes import Reference
from memtend.text.search.terms import index_terms, telling_words
from memtend.text.secrets.find import PLACEHOLDER
from memtend.text.threats import injection
from memtend.trim.entry import Entry
from memtend.trim.proposal import Item
from memtend.trim.room import size_of, target_of
from memtend.trim.snapshot import Snapshot
from memtend.trim.verdicts import Worksheet

_USUAL_SHARE = 0.66
_LEAST_SHARE = 0.5
_BETWEEN = 3  # the characters that set an entry apart: a delimiter line, or a bullet
_MARGIN = 0.92  # models count characters badly, and some edits will be doubted
_NEAR_THE_AIM = 1.1
_MARKDOWN_FILES = """\
the Markdown files that the question names. An entry is a
bullet with its children, or a paragraph. `under` gives its headings, which bear on its meaning.
Keep nested bullets nested, and leave code blocks, tables and comments exactly as they are."""
# author.md is worded for two files with fixed names. These patterns reword it for any files.
_FOR_ANY_FILES = {
    r"two small files[^.]*\.[^.]*\.": _MARKDOWN_FILES,
    r" In USER,[^.]*\.": "",
    "(?:both|the two) files": "the files",
    "the other file": "another file",
    "MEMORY": "one.md",
    "USER": "other.md",
}
_MEND = """\
Code and a reviewer checked your answer. This is your one chance to mend it. Answer in the same
format, with verdicts only for what you change. Each replaces your earlier verdict on its entries,
and is compared with their original text, so declare its drops again. Mend a doubt by putting the
meaning back in a few words, and keep the rest of the saving. Split a merge if that is safer. KEEP
withdraws an edit. An edit that is still doubted saves nothing."""
_PASSAGE_CHARS = 600
_LEAST_SHARE = 0.25
_PER_ENTRY = 2


def parts(sheet: Worksheet) -> list[list[Entry]]:
    """Split the entries that a model may read into parts that it can answer in one reply."""
    found: list[list[Entry]] = [[]]
    size = 0
    # Only so many parts are sent, so the files that are cut go first, and the idle ones last.
    room = sheet.room
    needs = {store: (not room.is_cut(store), store in room.idle) for store in room.files}
    for entry in sorted(sheet.cases, key=lambda entry: needs[entry.store]):
        if sheet.is_withheld(entry) or len(entry.text) > limits.TRIM_PART_CHARS:
            continue
        size += len(entry.text)
        if size > limits.TRIM_PART_CHARS or len(found[-1]) == limits.TRIM_PART_ENTRIES:
            found.append([])
            size = len(entry.text)
        found[-1].append(entry)
    return [part for part in found if asked(sheet, part)]


def asked(sheet: Worksheet, entries: Sequence[Entry]) -> list[Entry]:
    """Give the entries that the model must answer for."""
    return [entry for entry in entries if not _lock(sheet, entry)]


def instructions(sheet: Worksheet) -> str:
    own = Path(__file__).with_name("author.md").read_text(encoding="utf-8")
    if sheet.snapshot.host.keeps_layout:
        for pattern, wording in _FOR_ANY_FILES.items():
            own = re.sub(pattern, wording, own)
    if sheet.snapshot.host.placing:
        own = re.sub(r"`tier` is `topic`[^.]*\.", "`tier` is `topic` or `todo`.", own)
    return own + sheet.snapshot.redact(sheet.guidance.text)[: limits.TRIM_GUIDANCE_CHARS]


def question(sheet: Worksheet, part: Sequence[Entry], passages: Mapping[Reference, str]) -> str:
    files = {}
    for store in _stores(sheet, part):
        aim, limit = budget(sheet, part, store)
        files[store] = {
            "chars": sheet.snapshot.files[store].chars,
            "target": _target_chars(sheet, store),
            "charsNotShown": sheet.snapshot.files[store].chars - _chars(_of(store, part)),
            "charsOpen": _chars(_of(store, asked(sheet, part))),
            "aim": aim,
            "limit": limit,
            **(_placed(sheet, part, store) if sheet.snapshot.host.placing else {}),
            "entries": [_entry(sheet, entry) for entry in _of(store, part)],
        }
    quoted = [{"name": str(d), "text": t} for d, t in passages.items()]
    fields = {"today": sheet.snapshot.now.date(), "files": files, "passages": quoted}
    return msgspec.json.format(msgspec.json.encode(fields), indent=1).decode()


def budget(sheet: Worksheet, part: Sequence[Entry], store: str) -> tuple[int, int]:
    """Give the size that the part's open entries should aim at, and the most that meets the target.

    Locked and withheld entries take their room first. Parts share the rest by their size.
    """
    entries = sheet.snapshot.entries_of[store]
    is_asked = set(asked(sheet, entries))
    fixed = [sheet.verdicts[entry] for entry in entries if entry not in is_asked]
    taken = sum(item.after + _BETWEEN for item in fixed if item.after)
    overhead = sheet.snapshot.files[store].chars - _chars(entries)
    room = max(0, _target_chars(sheet, store) - taken - overhead)
    own = _chars(_of(store, asked(sheet, part)))
    limit = room * own // max(1, _chars(list(is_asked)))
    aim = max(min(limit * _MARGIN, own * _USUAL_SHARE), own * _LEAST_SHARE)
    return int(aim), limit


def _target_chars(sheet: Worksheet, store: str) -> int:
    """Give a file's target in characters, which a model can count. It gives its share of a cap."""
    chars = sheet.snapshot.files[store].chars
    targets = []
    for gauge in sheet.room.gauges(store):
        target = target_of(gauge, sheet.percent)
        if gauge.shared_by or gauge.unit == "bytes":
            targets.append(chars * target // max(1, gauge.used))
        elif gauge.unit == "characters":
            targets.append(target + chars - gauge.used)
    if sheet.room.caps[store]:  # a cap that is far off is no figure to work towards
        targets.append(chars)
    return chars if store in sheet.room.idle else min(targets)


def _lines_limit(sheet: Worksheet, part: Sequence[Entry], store: str) -> int | None:
    """Give the lines that the part's open entries may take, if the file has too many."""
    for gauge in sheet.room.over_target(store, sheet.percent):
        if gauge.unit == "lines":
            excess = gauge.used - target_of(gauge, sheet.percent)
            own = _lines(_of(store, asked(sheet, part)))
            every = _lines(asked(sheet, sheet.snapshot.entries_of[store]))
            return max(0, own - math.ceil(excess * own / max(1, every)))
    return None


def _placed(sheet: Worksheet, part: Sequence[Entry], store: str) -> dict[str, object]:
    """Tell what kind of file it is, for whom it loads, and how full it is in the agent's units."""
    host, gauge = sheet.snapshot.host, sheet.room.tightest(store)
    document = host.documents[store]
    folder = document.reach.folder
    is_inside = folder and host.project and host.project in folder.parents
    where = "in this folder" if is_inside else "in this project" if folder else "everywhere"
    loads = ", ".join([where, *sorted(document.reach.conditions)])
    fields: dict[str, object] = {
        "role": document.role,
        "loads": "never" if store in sheet.room.idle else sheet.snapshot.redact(loads),
        "room": gauge,
    }
    if (most := _lines_limit(sheet, part, store)) is not None:
        fields |= {"linesOpen": _lines(_of(store, asked(sheet, part))), "linesLimit": most}
    return fields


def _lines(entries: Sequence[Entry]) -> int:
    return sum(size_of(entry.text, "lines") for entry in entries)


def _lines_after(item: Item) -> int:
    is_kept = item.verdict == "KEEP" or (item.verdict == "REMOVE" and item.cautions)
    return size_of(item.current if is_kept else item.replacement, "lines")


def size_complaints(
    sheet: Worksheet, part: Sequence[Entry], verdicts: Mapping[Entry, Item]
) -> Iterator[str]:
    """Name each full file that would stay far from its aim, even if every doubt were mended."""
    for store in _stores(sheet, part):
        aim, limit = budget(sheet, part, store)
        own = [verdicts[entry] for entry in _of(store, asked(sheet, part))]
        sizes = [i.before if i.verdict == "REMOVE" and i.cautions else i.after for i in own]
        size = _BETWEEN * max(0, sum(map(bool, sizes)) - 1) + sum(sizes)
        is_full = sheet.snapshot.files[store].chars > _target_chars(sheet, store)
        lines = sum(map(_lines_after, own)) + len({i.destination for i in own if i.moves_out})
        if (most := _lines_limit(sheet, part, store)) is not None and lines > most:
            yield (
                f"{store}: with your edits and their pointers, the open entries take {lines} "
                f"lines. The limit is {most}. Shorter lines do not help: move look-up detail to a "
                "few topics, and merge related lines."
            )
        if size > limit or (is_full and size > aim * _NEAR_THE_AIM):
            yield (
                f"{store}: with your edits, less the removals that code could not confirm, the "
                f"open entries come to {size} characters. The limit is {limit}, and the aim {aim}. "
                "Go through this file again, edits that passed too: drop what another entry says "
                "or what is only history, merge, and write long entries afresh."
            )


def mend_request(complaints: Sequence[str]) -> str:
    return "\n".join([_MEND, "", *(f"- {complaint}" for complaint in complaints)])


def _entry(sheet: Worksheet, entry: Entry) -> dict[str, object]:
    case = sheet.cases[entry]
    text = entry.body.text or entry.text  # without the debris that the rules cut in place
    fields: dict[str, object] = {"name": entry.name, "chars": len(text), "text": text}
    if entry.place[1:]:
        fields["under"] = [sheet.snapshot.redact(heading) for heading in entry.place[1:]]
    is_cut = sheet.snapshot.host.keeps_layout and entry in sheet.snapshot.blocked
    if is_cut:
        fields["cut"] = True
    if lock := _lock(sheet, entry):
        return fields | {"locked": lock}
    # A finding may quote the entry that it rests on.
    hints = [
        f"{finding.category}: {finding.reason}"
        for finding, source in case.findings
        if not (isinstance(source, Entry) and sheet.is_withheld(source))
        and not (is_cut and finding.category == "unloaded")
    ]
    dead = sorted(case.dead) if sheet.verdicts[entry].verdict == "TRIM" else []
    notes = {"hints": hints, "cutByRules": [entry.body.clauses[number].text for number in dead]}
    return fields | {name: value for name, value in notes.items() if value}


def _lock(sheet: Worksheet, entry: Entry) -> str | None:
    if not sheet.is_open(entry):
        return "the owner keeps it"
    return "the rules remove it" if sheet.verdicts[entry].verdict == "REMOVE" else None


def _stores(sheet: Worksheet, part: Sequence[Entry]) -> list[str]:
    """Name the documents to tell of. A folder may have hundreds that are not in this part."""
    shown, files = {entry.store for entry in part}, sheet.snapshot.files
    return [store for store in files if store in shown or len(files) <= 2]


def _of(store: str, entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.store == store]


def _chars(entries: Sequence[Entry]) -> int:
    return sum(len(entry.text) for entry in entries) + _BETWEEN * max(0, len(entries) - 1)


class Passages:
    """Picks the few passages of skills and notes that bear on some entries."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._passages = [(d, text) for d in snapshot.references for text in _split(d.text)]
        wanted = {term for entry in snapshot.entries for term in _terms(entry)}
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for place, (_, text) in enumerate(self._passages):
            for term in wanted.intersection(index_terms(text)):
                self._places[term].append(place)

    def bearing_on(self, entries: Sequence[Entry]) -> dict[Reference, str]:
        """Give the closest passages, within a fixed size however many skills there are."""
        matches = sorted((match for entry in entries for match in self._best(entry)), reverse=True)
        chosen, room = [], limits.TRIM_PASSAGE_CHARS
        redacted: dict[Reference, str] = {}
        for place in dict.fromkeys(place for _, place in matches):
            document, text = self._passages[place]
            if len(text) > room:
                continue
            # Redacted whole, as a credential may span passages, or be labelled in another.
            if document not in redacted:
                redacted[document] = self._snapshot.redact(document.text)
            if text in redacted[document] and PLACEHOLDER not in text and not injection(text):
                chosen.append(place)
                room -= len(text)
        texts: defaultdict[Reference, list[str]] = defaultdict(list)
        for place in sorted(chosen):
            document, text = self._passages[place]
            texts[document].append(text)
        return {document: "\n\n".join(own) for document, own in texts.items()}

    def _best(self, entry: Entry) -> list[tuple[float, int]]:
        """Score passages by the share of the entry's words that they have. Rare ones weigh more."""
        weights = {
            term: math.log(1 + len(self._passages) / max(1, len(self._places[term])))
            for term in sorted(_terms(entry))
        }
        scores: defaultdict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            for place in self._places[term]:
                scores[place] += weight
        whole = sum(weights.values())
        best = heapq.nlargest(_PER_ENTRY, ((score / whole, at) for at, score in scores.items()))
        return [(share, place) for share, place in best if share >= _LEAST_SHARE]


def _terms(entry: Entry) -> set[str]:
    return set(index_terms(telling_words(entry.body.text)))


def _split(text: str) -> Iterator[str]:
    """Give paragraphs, or the lines of a long one. A cut inside a line could change its sense."""
    for paragraph in text.split("\n\n"):
        pieces = [paragraph] if len(paragraph) <= _PASSAGE_CHARS else paragraph.split("\n")
        yield from (p.strip() for p in pieces if p.strip() and len(p) <= _PASSAGE_CHARS)
