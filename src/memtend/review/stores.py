"""The two things that a person reviews. Either may be missing, but not both."""

from pathlib import Path
from typing import NamedTuple

from memtend.core.errors import MemtendError
from memtend.corpus.locate import corpus_if_any
from memtend.corpus.store import Corpus
from memtend.gate.catch_up import catch_up
from memtend.hosts.host import Host
from memtend.store.writer import open_host


class Stores(NamedTuple):
    host: Host | None
    corpus: Corpus | None = None


def open_stores(home: Path | None, repo: Path | None, *, may_be_empty: bool = False) -> Stores:
    corpus = corpus_if_any(repo)
    try:
        host = open_host(home, may_be_empty=may_be_empty)
    except MemtendError as error:
        if error.code != "ERR_NOT_FOUND" or home or not corpus:
            raise
        return Stores(None, corpus)
    catch_up(host)
    return Stores(host, corpus)
