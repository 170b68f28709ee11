"""Keep long-term records in git, and let a model curate them on a branch."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memtend.client import Area
from memtend.client import records as r
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import is_storable, unix_lines
from memtend.corpus.locate import checked_out_root, open_corpus, root_of
from memtend.corpus.store import Corpus
from memtend.corpus.vocabulary import TYPES

__all__ = ["TYPES"]

_TEXT_CHARS = 2000


class Found(Record, frozen=True):
    path: str
    title: str
    text: str
    """Its prose, without any markup."""
    memory_type: str
    updated_at: str
    content_hash: str
    is_cut: bool
    is_archived: bool


class FoundPage(Record, frozen=True):
    hits: list[Found]
    total: int


class CorpusArea(Area):
    """A `ref` is a branch or a commit. Where it is optional, it defaults to the corpus's head."""

    def open(self, *, is_read_only: bool = False) -> Corpus:
        is_read_only = is_read_only or self._client.is_read_only
        return open_corpus(self._client.repo, is_read_only=is_read_only)

    def checkout(self) -> Path | None:
        """Give the corpus that was asked for, if an agent could open its records as files."""
        return checked_out_root(self._client.repo)

    def init(self) -> r.Started:
        from memtend.corpus.writing import init

        return init(root_of(self._client.repo))

    def write(
        self, title: str, claim: str, body: Sequence[str] = (), path: str | None = None, **more: Any
    ) -> r.Stored:
        """Add a record, and commit it. `more` are fields of `corpus.compose.NewMemory`."""
        from memtend.corpus.compose import NewMemory, article_of
        from memtend.corpus.writing import write
        from memtend.text.secrets.find import find_certain, find_secrets

        secrets = self._client.redactor().secrets
        prose = "\n".join([title, claim, *body, *more.get("tags", ())])
        names = "\n".join([*more.get("entities", ()), more.get("workspace") or "", path or ""])
        if find_secrets(prose, secrets) or find_certain(names, secrets):
            raise MemtendError(
                "ERR_INVALID_MEMORY",
                "It holds a credential, and git never forgets.",
                "Say where the credential is kept instead.",
            )
        paragraphs = [part for text in body for part in re.split(r"\n\s*\n", unix_lines(text))]
        new = NewMemory(title, article_of(claim, paragraphs), **more)
        return write(root_of(self._client.repo), [(new, path)])[0]

    def read(self, path: str, ref: str | None = None) -> r.Memory:
        from memtend.corpus.inspection import read_memory

        memory = read_memory(*self._at(ref), path)
        if self._client.redactor().hides_any(memory.statement):
            return replace(memory, frame_key=None)  # in lower case, a secret is not recognised
        return memory

    def search(self, query: str, limit: int = 10, ref: str | None = None) -> list[r.Hit]:
        """Search the active records."""
        from memtend.corpus.search import search_commit

        if not query.strip() or not is_storable(query):
            raise MemtendError("ERR_INVALID_FLAG", "A search needs words.", "Give some.")
        return search_commit(*self._at(ref), query, limit)

    def find(self, query: str, limit: int = 10) -> list[Found]:
        """Search as `search` does, and give each hit with the start of its text."""
        return self.find_page(query, limit).hits

    def find_page(self, query: str, limit: int = 10, offset: int = 0) -> FoundPage:
        """Give some of a search's hits, and count them all."""
        from memtend.corpus.inspection import read_memories

        corpus, sha = self._at(None)
        # All are ranked, so that equal scores fall in the same order on every page.
        paths = [hit.path for hit in self.search(query, sys.maxsize, sha)]
        memories = read_memories(corpus, sha, paths[offset : offset + limit])
        return FoundPage([self._found(memory, _TEXT_CHARS) for memory in memories], len(paths))

    def whole(self, path: str, ref: str | None = None) -> Found:
        """Give a record as a hit is given, but with all its text."""
        return self._found(self.read(path, ref), sys.maxsize)

    def archive(
        self, path: str, reason: str | None = None, expect: str | None = None
    ) -> r.ArchivedRecord:
        """Archive an active record, unless its content hash is not the one to `expect`."""
        from memtend.corpus.retiring import archive

        return archive(self.open(), path, self._client.redactor(), reason, expect)

    def check(self) -> r.Checked:
        """List the records that are broken."""
        from memtend.corpus.inspection import check

        return check(*self._at(None))

    def prune_sessions(self, older_than: str, *, dry_run: bool = False) -> r.PrunedSessions:
        from memtend.corpus.prune import prune

        return prune(self.open(), older_than, self._client.now, dry_run=dry_run)

    def curate(self, **options: Any) -> r.Run:
        """Let a model clean up, on a branch. The options are those of `curate.run.Options`."""
        from memtend.curate.run import Options, run

        return run(self._client.repo, Options(**self._given(options)), self._client.now)

    def collapse(self, tell: Callable[[str], None] = lambda _: None, **options: Any) -> r.Collapsed:
        """Fold repeats, on a branch. The options are those of `curate.collapse.run.Options`."""
        from memtend.curate.collapse.run import Options, collapse

        return collapse(self._client.repo, Options(**self._given(options)), self._client.now, tell)

    def branches(self) -> list[r.Branch]:
        """List the curate branches that wait, each with the summary of its last commit."""
        from memtend.corpus.messages import summary_in
        from memtend.curate.branches import waiting_branches

        return [replace(b, subject=summary_in(b.subject)) for b in waiting_branches(self.open())]

    def curate_ref(self, ref: str) -> str:
        """Give a branch's short name, and refuse any but a curate branch."""
        from memtend.curate.branches import curate_ref

        return curate_ref(self.open(), ref)

    def show_branch(self, ref: str, into: str | None = None) -> r.ShownBranch:
        """Explain a branch, and preview its gate."""
        from memtend.curate.show import show

        return show(self.open(), ref, into, secrets=self._client.redactor().secrets)

    def merge(self, ref: str, **options: Any) -> r.Merged:
        """Land a branch through the gate. The options are those of `curate.merge.Options`."""
        from memtend.curate.merge import Options, merge

        return merge(self.open(), ref, Options(**options))

    def discard(self, ref: str, expect: str | None = None) -> r.Discarded:
        """Throw a branch away, unless its tip is not the one to `expect`."""
        from memtend.curate.branches import discard

        return discard(self.open(), ref, expect)

    def restore_branch(self, ref: str, tip: str) -> None:
        from memtend.curate.branches import bring_back

        bring_back(self.open(), ref, tip)

    def _found(self, memory: r.Memory, most: int) -> Found:
        from memtend.corpus.messages import cut

        text = self._client.redactor().text(memory.prose())
        return Found(
            path=memory.path,
            title=memory.title,
            text=cut(text, most),
            memory_type=memory.memory_type,
            updated_at=memory.updated_at,
            content_hash=memory.content_hash,
            is_cut=len(text) > most,
            is_archived=memory.archived,
        )

    def _at(self, ref: str | None) -> tuple[Corpus, str]:
        corpus = self.open()
        return corpus, corpus.head() if ref is None else corpus.resolve(ref)

    def _given(self, options: dict[str, Any]) -> dict[str, Any]:
        """Leave out each option that is None, so that it has its default."""
        given = {"home": self._client.home, "agent": self._client.agent, **options}
        return {name: value for name, value in given.items() if value is not None}


def gate_of(merged: r.Merged) -> r.Gate | None:
    """Give the gate's figures, unless it was skipped."""
    from memtend.curate.head_gate import Gate

    return merged.gate if isinstance(merged.gate, Gate) else None


def has_failed(outcome_of_fold: str) -> bool:
    from memtend.curate.collapse.driver import FAILED

    return outcome_of_fold in FAILED


def entity(text: str) -> str:
    """Spell an entity as type:name. Raises ValueError if it is none."""
    from memtend.corpus.memory import normal_entity

    if (normal := normal_entity(text)) is None:
        raise ValueError(text)
    return normal
