"""A corpus with one of each fault, and a way to play its curator."""

import json

from tests.corpus.repo import record

FULL, THIN = "resources/pump/address.html", "areas/inbox/address-again.html"
EARLY, LATE = "resources/pump/start.html", "resources/pump/start-logged.html"
FROST, KEY, PERSON = (
    "areas/inbox/frost.html",
    "resources/shed/key.html",
    "resources/people/ada.html",
)
OLD, NEWER = "resources/shed/hours.html", "resources/shed/hours-now.html"
TASK, QUESTION = "areas/inbox/tasks/oil.html", "areas/inbox/tasks/det-0123456789ab-pump.html"
PUMP = ["system:pump"]
FILES = {
    FULL: record("The address of the pump is 10.4.0.17.", "It uses port 8080.", entities=PUMP),
    THIN: record("The address of the Pump is 10.4.0.17.", "Asked again.", title="Pump address"),
    EARLY: record(
        "The start of watering is 05:30.", entities=PUMP, links=[("supports", "areas/no.html")]
    ),
    LATE: record("The start of watering is 06:15.", entities=PUMP, confidence="0.40"),
    FROST: record("Never run the pump below 2 °C.", entities=PUMP),
    KEY: record("The key hangs on hook 12.", links=[("caused_by", "resources/shed/lock.html")]),
    "archive/2025/resources/shed/lock.html": record("The shed had a padlock.", status="archived"),
    "resources/shed/latch.html": record(
        "The shed has a latch.", links=[("supersedes", "archive/2025/resources/shed/lock.html")]
    ),
    OLD: record("The shed opens at 8."),
    NEWER: record("Nowadays the shed opens at 9.", links=[("supersedes", OLD)]),
    PERSON: record(
        "Ada minds the bees.", links=[("relates_to", FROST), ("supports", "areas/no.html")]
    ),
    TASK: record("Oil the gate.", kind="task"),
    QUESTION: record(
        'confirm: are "pump" and "pumps" the same system?',
        kind="task",
        tags=["detected", "entity-resolution"],
    ),
    "areas/broken.html": "<p>No record",
}


def op(kind, path, **fields):
    return {"kind": kind, "path": path, **fields}


def propose(*operations):
    return "propose", {"ops": operations}


def finish(report="Done"):
    return "finish", {"report": report}


def results(request):
    """What the tools answered, as the model was told it."""
    messages = json.loads(request["body"])["messages"]
    texts = [m["content"] for m in messages if m["role"] == "tool"]
    blocks = (b for m in messages if isinstance(m.get("content"), list) for b in m["content"])
    texts += [b["toolResult"]["content"][0]["text"] for b in blocks if "toolResult" in b]
    return list(map(json.loads, texts))
