"""A small corpus about a community garden, with the faults that a curator looks for."""

from pathlib import Path

from memtend.corpus import writing
from memtend.corpus.compose import NewMemory, article_of
from memtend.corpus.memory import Edge
from memtend.corpus.paths import slug

_PUMP, _SHED, _BEES = "system:pump", "place:shed", "topic:bees"
_GONE = (Edge("caused_by", "/resources/pump/old-timer-manual.html"),)
# Folder, title, claim, detail, entity and links.
_RECORDS = (
    ("resources/pump", "Pump controller address", "The address of the pump controller is 10.4.0.17.",
     "It answers on port 8080, and only from the shed's network.", _PUMP, ()),
    ("areas/inbox", "Where the pump controller is", "The address of the pump controller is 10.4.0.17.",
     "Someone asked again.", _PUMP, ()),
    ("resources/pump", "Watering time", "The start of morning watering is 05:30.", "", _PUMP, _GONE),
    ("resources/pump", "Watering time, from the logbook", "The start of morning watering is 06:15.",
     "", _PUMP, ()),
    ("areas/inbox", "Pump stalls in frost", "Never run the pump below 2 °C.",
     "The intake ices over.", _PUMP, ()),
    ("resources/shed", "Shed key", "The spare shed key hangs in the compost office.", "", _SHED, ()),
    ("resources/shed", "Spare key for the shed", "In the compost office hangs the spare shed key.",
     "Sign for it on the clipboard.", _SHED, ()),
    ("resources/bees", "Hive checks", "Hives are opened every 9 days in May.", "", _BEES, ()),
    ("resources/bees", "巣箱の数", "巣箱の数は4です。", "", _BEES, ()),
    ("areas/inbox", "Seed swap", "The seed swap needs more tables than last time.", "", None, ()),
)  # fmt: skip


def plant(root: Path) -> None:
    writing.init(root)
    records = [
        (
            NewMemory(
                title, article_of(claim, [detail]), entities=[entity] if entity else [], links=links
            ),
            f"{folder}/{slug(title)}.html",
        )
        for folder, title, claim, detail, entity, links in _RECORDS
    ]
    writing.write(root, records)
