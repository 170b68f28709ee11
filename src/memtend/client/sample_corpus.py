"""A small corpus about a community garden, with the faults that a curator looks for."""

from pathlib import Path

from memtend.core import clock
from memtend.corpus import writing
from memtend.corpus.batch import Batch
from memtend.corpus.compose import NewMemory, article_of
from memtend.corpus.landing import swap
from memtend.corpus.loading import load
from memtend.corpus.locate import open_corpus
from memtend.corpus.memory import Edge
from memtend.corpus.messages import curate_message
from memtend.corpus.operations import Archive, Put
from memtend.corpus.paths import slug
from memtend.corpus.settings import read_settings
from memtend.curate.branches import session_of

REF = "curate/shed-key"
_MEMBERS = ("resources/shed/shed-key.html", "resources/shed/spare-key-for-the-shed.html")


def plant(root: Path) -> None:
    address = "The address of the pump controller is 10.4.0.17."
    network = "It answers on port 8080, and only from the shed's network."
    start, manual = "The start of morning watering is", "/resources/pump/old-timer-manual.html"
    key, sign = "the spare shed key", "Sign for it on the clipboard."
    records = [
        _record("pump", "Pump controller address", address, network),
        _record("pump", "Where the pump controller is", address, "Asked again.", is_filed=False),
        _record("pump", "Watering time", f"{start} 05:30.", cause=manual),
        _record("pump", "Watering time, from the logbook", f"{start} 06:15."),
        _record("pump", "Pump stalls in frost", "Never run the pump below 2 °C.", is_filed=False),
        _record("shed", "Shed key", f"The compost office keeps {key}."),
        _record("shed", "Spare key for the shed", f"The compost office still keeps {key}.", sign),
        _record("bees", "Hive checks", "Hives are opened every 9 days in May."),
        _record("bees", "巣箱の数", "巣箱の数は4です。"),
        _record("", "Seed swap", "The seed swap needs more tables than before.", is_filed=False),
    ]
    writing.init(root)
    writing.write(root, records)


def _record(
    topic: str, title: str, claim: str, *detail: str, cause: str = "", is_filed: bool = True
) -> tuple[NewMemory, str]:
    entities = [f"topic:{topic}"] if topic else []
    links = [Edge("caused_by", cause)] if cause else []
    folder = f"resources/{topic}" if is_filed else "areas/inbox"
    new = NewMemory(title, article_of(claim, detail), entities=entities, links=links)
    return new, f"{folder}/{slug(title)}.html"


def fold(root: Path) -> None:
    """Leave a branch that folds two of its records into one, as a real model would."""
    corpus, now = open_corpus(root), clock.now()
    version = load(corpus, corpus.head()).version
    batch = Batch(version, read_settings(corpus), now)
    canonical = NewMemory(
        "Spare shed key",
        article_of(
            "The compost office keeps the spare shed key.", ["Sign for it on the clipboard."]
        ),
        entities=["topic:shed"],
        links=[Edge("supersedes", f"/{batch.archive_slot(path)}") for path in _MEMBERS],
    )
    batch.add([*map(Archive, _MEMBERS), Put("resources/shed/spare-key.html", canonical.html(now))])
    message = curate_message("Folded two records about the shed key", session_of(REF))
    [tip] = corpus.git.write_commits(version.sha, [batch.commit(message)])
    swap(corpus, {REF: (None, tip)})
