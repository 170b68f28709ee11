"""The two things that a person reviews. Either may be missing, but not both."""

from pathlib import Path
from typing import NamedTuple

from memtend.core.errors import MemtendError
from memtend.corpus.locate import corpus_if_any
from memtend.corpus.store import Corpus
from memtend.gate.catch_up import catch_up
from memtend.profile.home import Profile
from memtend.profile.writer import open_profile


class Stores(NamedTuple):
    profile: Profile | None
    corpus: Corpus | None = None


def open_stores(home: Path | None, repo: Path | None, *, may_be_empty: bool = False) -> Stores:
    corpus = corpus_if_any(repo)
    try:
        profile = open_profile(home, may_be_empty=may_be_empty)
    except MemtendError as error:
        if error.code != "ERR_NOT_FOUND" or home or not corpus:
            raise
        return Stores(None, corpus)
    catch_up(profile)
    return Stores(profile, corpus)
