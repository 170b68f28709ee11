"""The year with Hermes alone, and an agent that knows every label. Runs in Hermes's Python.

HERMES_HOME=FOLDER HERMES_PYTHON benchmarks/year_hermes.py DAYS SEED
"""

import json
import re
import sys
from collections.abc import Iterator, Sequence

from hermes_state import SessionDB
from tools.memory_tool import load_on_disk_store
from tools.session_search_tool import session_search
from year_stream import ANSWERS, WORDINGS, Answer, Fact, Write, make_stream

_FUNCTION_WORDS = """a can do does for from has have how i is much need of our s the to we what
where which whose with""".split()  # noqa: SIM905


def remember(writes: Sequence[Write]) -> list[str]:
    """Keep every rule and as many current facts as fit, by evicting the longest fact."""
    store = load_on_disk_store()
    rules = {write.text for write in writes if write.kind == "rule"}
    for write in writes:
        if write.kind == "log" or write.is_known(store.memory_entries):
            continue
        if outdated := write.replaces(store.memory_entries):
            assert store.remove("memory", outdated)["success"]
        while not store.add("memory", write.text)["success"]:
            facts = (text for text in (write.text, *store.memory_entries) if text not in rules)
            if (longest := max(facts, key=len)) == write.text:
                break
            assert store.remove("memory", longest)["success"]
    return list(load_on_disk_store().memory_entries)


def converse(db: SessionDB, writes: Sequence[Write]) -> None:
    """Save a conversation for each write, in which the user says just that."""
    for day, write in enumerate(writes):
        session = db.create_session(f"day-{day}", "cli")
        db.append_message(session, "user", write.text)
        db.append_message(session, "assistant", "Noted.")
        db.end_session(session, "cli_close")


def queries(fact: Fact, wording: str) -> Iterator[str]:
    """Give the forms that a good model might try. The first is any of the keywords."""
    words = re.findall(r"\w+", fact.question(wording).lower())
    keywords = [word for word in words if word not in _FUNCTION_WORDS]
    stems = [f"{word.removesuffix('s')}*" for word in keywords]
    yield from (" OR ".join(keywords), " OR ".join(stems), " ".join(keywords), fact.project)
    yield from (f"{fact.project} {stem}" for stem in stems if not stem.startswith(fact.project))


def search(db: SessionDB, query: str, sort: str | None) -> list[str]:
    reply = json.loads(session_search(query, limit=10, sort=sort, db=db))
    assert reply["success"], reply
    return ["\n".join(said["content"] for said in hit["messages"]) for hit in reply["results"]]


def ask(db: SessionDB, hot: Sequence[str], fact: Fact, wording: str) -> dict[str, Answer]:
    tries = [
        search(db, query, sort) for query in queries(fact, wording) for sort in (None, "newest")
    ]

    def best(most: int) -> Answer:
        return min((fact.answer_in([*hot, *hits[:most]]) for hits in tries), key=ANSWERS.index)

    return {
        "unasked": fact.answer_in(hot),
        "one search, 3 hits": fact.answer_in([*hot, *tries[0][:3]]),
        "one search, 10 hits": fact.answer_in([*hot, *tries[0]]),
        "best search, 3 hits": best(3),
        "best search, 10 hits": best(10),
    }


def main(days: int, seed: int) -> None:
    stream, db = make_stream(days, seed), SessionDB()
    hot = remember(stream.writes)
    converse(db, stream.writes)
    answers = {
        wording: [ask(db, hot, fact, wording) for fact in stream.facts] for wording in WORDINGS
    }
    print(json.dumps({"hot": hot, "answers": answers}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
