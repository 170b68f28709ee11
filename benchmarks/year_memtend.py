"""The year with memtend, and a reviewer who only follows the advice."""

import io
import json
import os
from collections import Counter
from contextlib import redirect_stdout
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from year_stream import FIRST_DAY, WORDINGS, Answer, Fact, Stream, Write

from memtend.cli.app import run

DECISIONS = ("bulk actions", "asks", "trim lines")


class Outcome(NamedTuple):
    hot: list[str]
    answers: dict[str, list[dict[str, Answer]]]
    """For each wording and each fact, what every way of looking gave."""


class Profile:
    """Runs the commands in this process, as of `today`."""

    def __init__(self, home: Path) -> None:
        self.home, self.today = home, FIRST_DAY

    def memtend(self, *words: str) -> Any:
        # So that this machine's Hermes, corpus and local models are not found.
        bare = {"PATH": os.defpath, "HOME": str(self.home.parent), "MEMTEND_HERMES_PYTHON": "none"}
        with patch.dict(os.environ, bare, clear=True), redirect_stdout(io.StringIO()) as out:
            status = run(
                ["--home", str(self.home), "--now", f"{self.today}T09:00", "--json", *words]
            )
        envelope = json.loads(out.getvalue())
        # A verdict that the checks hold back leaves its entry as it is, and the reviewer goes on.
        assert status == 0 or envelope.get("data", {}).get("held"), envelope
        return envelope["data"]

    def hot(self) -> list[str]:
        return [entry["text"] for entry in self.memtend("memory", "list")["entries"]]


def stage(profile: Profile, write: Write) -> None:
    """Write as an agent that sees hot memory, but neither the queue nor the notes."""
    hot = profile.hot()
    if write.is_known(hot):
        return
    outdated = write.replaces(hot)
    action = ("replace", outdated) if outdated else ("add",)
    assert profile.memtend("memory", *action, write.text, "--origin", "assistant_tool")["staged"]


def review(profile: Profile, asks: str) -> Counter[str]:
    """Take the trim's menu, follow the plan, and give every `ask` the same answer, unread."""
    decided = Counter[str]()
    if any(item["kind"] == "trim" for item in profile.memtend("review")["items"]):
        menu = profile.memtend("trim", "show")["menu"]
        # Its other lines are examples of what else one may answer.
        lines = [line for line in menu if line.startswith(("apply", "keep"))]
        if lines:
            profile.memtend("trim", "apply", *lines)
        decided["trim lines"] = len(lines)
    plan = profile.memtend("review", "--plan")
    if plan["steps"]:
        profile.memtend("approve", "--advised", "--expect", plan["digest"])
    decided["bulk actions"] = len({step["advice"] for step in plan["steps"]})
    for item in profile.memtend("review")["items"]:
        if item["group"] in (None, item["id"]):
            profile.memtend(asks, item["id"])
            decided["asks"] += 1
    return decided


def ask(profile: Profile, hot: list[str], fact: Fact, wording: str) -> dict[str, Answer]:
    question = fact.question(wording)
    notes = [note["text"] for note in profile.memtend("context", question)["notes"]]
    hits = [hit["text"] for hit in profile.memtend("recall", question)["hits"]]
    return {
        "unasked": fact.answer_in([*hot, *notes]),
        "one search, 3 hits": fact.answer_in([*hot, *hits[:3]]),
        "one search, 10 hits": fact.answer_in([*hot, *hits[:10]]),
    }


def with_memtend(
    home: Path, stream: Stream, asks: str = "reject"
) -> tuple[Outcome, list[Counter[str]]]:
    """Give how the year ended, and each review's decisions by kind."""
    profile, weeks = Profile(home), []
    profile.memtend("init")
    profile.memtend("install", "hermes", "--yes", "--no-model", "--no-mcp")
    for day, write in enumerate(stream.writes, start=1):
        stage(profile, write)
        if day % 7 == 0 or day == len(stream.writes):
            profile.memtend("tick")
            weeks.append(review(profile, asks))
        profile.today += timedelta(days=1)
    assert profile.memtend("log", "--verify")["verified"]
    hot = profile.hot()
    answers = {
        wording: [ask(profile, hot, fact, wording) for fact in stream.facts] for wording in WORDINGS
    }
    return Outcome(hot, answers), weeks
