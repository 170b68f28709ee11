"""Push a curate branch, so that it can be reviewed on another machine."""

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.landing import LostRaceError
from memtend.corpus.remote import Remote
from memtend.corpus.store import Corpus


class Pushed(Record, frozen=True):
    remote: str
    ref: str | None
    """Its name there. None if the push failed, and then `error` says why."""
    error: str | None = None


def publish(corpus: Corpus, remote: Remote, ref: str, tip: str) -> Pushed:
    """Another machine's pass of the same name is never overwritten: ours gets a longer name."""
    try:
        for name in (ref, f"{ref}-{tip[:7]}"):
            there = remote.tip(name)
            try:
                if there is None or corpus.git.reaches(tip, there):
                    remote.swap({name: (there, tip)})
                    return Pushed(remote.name, name)
            except LostRaceError:
                continue
        return Pushed(remote.name, None, f"{remote.name} has another branch named {ref}.")
    except MemtendError as error:
        return Pushed(remote.name, None, error.message)
