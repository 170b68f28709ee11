"""A branch that folds two records of the sample corpus into one, as a real model would."""

from pathlib import Path

from memtend.core import clock
from memtend.corpus.batch import Batch
from memtend.corpus.compose import NewMemory, article_of
from memtend.corpus.landing import swap
from memtend.corpus.loading import load
from memtend.corpus.locate import open_corpus
from memtend.corpus.memory import Edge
from memtend.corpus.messages import curate_message
from memtend.corpus.operations import Archive, Put
from memtend.corpus.settings import read_settings
from memtend.curate.branches import session_of

REF = "curate/shed-key"
_MEMBERS = ("resources/shed/shed-key.html", "resources/shed/spare-key-for-the-shed.html")


def fold(root: Path) -> None:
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
