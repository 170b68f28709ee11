"""Watch each *page*: a note, or a document whose layout counts. Say what a changed one lost."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.patterns import lazy_pattern
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.hosts.notes import is_note
from memtend.store.baseline import (
    FileDrift,
    LiveFile,
    differences,
    last_saved_ns,
    live_notes,
    sight,
    take_file,
)
from memtend.store.baseline_record import Baseline
from memtend.store.copies import stored_copy
from memtend.store.watched import content, file_status

if TYPE_CHECKING:
    from memtend.gate.drift_losses import Loss, Words
    from memtend.hosts.markdown_file import MarkdownFile

_DIARY = lazy_pattern(r".*/\d{4}-\d\d-\d\d[^/]*")


def changed_pages(host: Host, baseline: Baseline) -> list[Page]:
    """List the pages that differ, and accept what the owner has nothing to decide about."""
    accepted = baseline.notes
    assert accepted is not None
    live = {file.name: file for file in live_notes(host, baseline)}
    for name in accepted.keys() - live.keys():
        has_stopped_loading = file_status(host.home / name) and not is_note(host, name)
        if has_stopped_loading or host.is_generated(name):  # a write of ours may have entered it
            del accepted[name]
    for file in live.values():
        if (was := accepted.get(file.name)) != file.key:
            baseline.touched.setdefault(file.name, was)
            if _is_routine(host, baseline, file, was):
                take_file(host, baseline, accepted, file)
    pages: dict[str, Page] = {}
    touched = ((name, was) for name, was in baseline.touched.items() if name in live)
    gains = Gains([FileDrift(name, was, live[name].key, host) for name, was in touched])
    for changed in differences(host, baseline, accepted, live):
        page = pages[changed.path] = Page(changed, pages, gains)
        sight(host, baseline, page.passing_entries())
    if not pages:
        baseline.touched.clear()
    return list(pages.values())


def _is_routine(host: Host, baseline: Baseline, file: LiveFile, accepted: str | None) -> bool:
    """Tell whether it is a new note, a day's note that only grew, or the agent's bookkeeping."""
    is_document = host.is_document(file.name)
    if accepted is None:
        return not is_document or _only_began_to_load(host, baseline, file)
    old, new = stored_copy(host, accepted), content(host, file.name, file.key)
    if old is None or new is None:
        return False
    is_continued = is_diary(host, file.name) and new.startswith(old)
    return is_continued or host.is_own_rewrite(file.name, old, new)


def _only_began_to_load(host: Host, baseline: Baseline, file: LiveFile) -> bool:
    """Tell whether a project's file was there at the last look, so that no revert may delete it."""
    status = file_status(host.home / file.name)
    if not (status and host.project) or host.short_name(file.name) in baseline.since:
        return False
    return status.st_ctime_ns < last_saved_ns(host)


def is_diary(host: Host, name: str) -> bool:
    """Tell whether a page is a note named for a day. Other notes may cite its line numbers."""
    return bool(_DIARY.fullmatch(name)) and not host.is_document(name)


def parse_page(host: Host, name: str, data: bytes | None) -> MarkdownFile | None:
    """Parse a version of the page at a stored path. None if it is no Markdown that we can read."""
    from memtend.hosts.markdown_file import MarkdownFile, parse_markdown

    if len(data or b"") <= limits.MEMORY_FILE_BYTES:
        with suppress(MemtendError):
            if not host.keeps_layout:
                return parse_markdown(data, host.home / name)
            file = host.parse(host.short_name(name), data)
            return file if isinstance(file, MarkdownFile) and not file.misreadings else None
    return None


class Gains:
    """What pages have come to say while a change waited, so that a move is not taken for a loss."""

    def __init__(self, touched: Sequence[FileDrift] = ()) -> None:
        self._touched = touched

    def home_of(self, text: str) -> str | None:
        from memtend.gate.drift_losses import sentences_of, words_of

        homes = [self._homes.get(sentence) for sentence in sorted(sentences_of(text))]
        return homes[0] if homes and all(homes) else self._homes.get(words_of(text))

    @cached_property
    def _homes(self) -> dict[Words, str]:
        from memtend.gate.drift_losses import Said

        homes: dict[Words, str] = {}
        for file in self._touched:
            # A day's note is no home: what was promoted from one has been there all along.
            if not is_diary(file.host, file.path) and (versions := _versions(file)):
                before, after = (Said(version.blocks).known for version in versions)
                homes |= dict.fromkeys(after - before, file.host.short_name(file.path))
        return homes


class Page:
    """A page that is not as it was accepted."""

    def __init__(self, file: FileDrift, changed: Mapping[str, Page], gains: Gains):
        self.file, self.host = file, file.host
        self.name = file.host.short_name(file.path)
        self._changed, self._gains = changed, gains

    @property
    def is_note(self) -> bool:
        return is_note(self.host, self.file.path)

    @cached_property
    def versions(self) -> tuple[MarkdownFile, MarkdownFile] | None:
        """As it was accepted and as it is, if both can be read."""
        return _versions(self.file)

    @cached_property
    def losses(self) -> dict[str, Loss]:
        """What it lost, and no other page has gained, by an id such as CLAUDE.md@3fa91c07."""
        explained = {*self.moved, *self.removed_on_request}
        lost = (loss for loss in self._missing if loss.text not in explained)
        return {f"{self.name}@{digest(loss.text)[:8]}": loss for loss in lost}

    @cached_property
    def moved(self) -> dict[str, str]:
        """The name of the page that has gained an entry of this one, by the entry's text."""
        homes = {loss.text: self._gains.home_of(loss.text) for loss in self._missing}
        return {text: home for text, home in homes.items() if home}

    @cached_property
    def removed_on_request(self) -> set[str]:
        """The entries that the agent has removed because the owner asked it to."""
        requests = self.host.requests
        asked = requests.removals(self.file.path) if requests and self._missing else ()
        return {loss.text for loss in self._missing if digest(loss.text) in asked}

    @cached_property
    def _missing(self) -> list[Loss]:
        from memtend.gate.drift_losses import find_losses

        return find_losses(*self.versions) if self.versions else []

    def passing_entries(self) -> Iterator[tuple[str, int, str, str]]:
        """Give each entry that only one version has, as `sight` takes it."""
        from memtend.gate.drift_losses import text_of

        for version, other in permutations(self.versions or (), 2):
            number, shared = 1, {"", *map(text_of, other.blocks)}
            for block in version.blocks:
                if (text := text_of(block)) not in shared:
                    yield self.name, number, text, self.file.path
                number += bool(block.entry)

    def number_of(self, loss: Loss) -> int:
        """Give the number that a lost entry had."""
        assert self.versions
        return 1 + sum(bool(block.entry) for block in self.versions[0].blocks[: loss.place])

    def deleted_topics(self, loss: Loss) -> list[Page]:
        """Find the deleted notes that a lost line of an index links to."""
        from urllib.parse import unquote

        from memtend.gate.drift_losses import links_in

        folder = (self.host.home / self.file.path).parent
        targets = (folder / unquote(link.partition("#")[0]) for link in sorted(links_in(loss.text)))
        names = (self.host.name_of(Path(os.path.normpath(path))) for path in targets)
        pages = filter(None, map(self._changed.get, () if self.is_note else names))
        return [page for page in pages if page.is_note and page.file.live is None]

    def index_lines(self) -> list[LostEntry]:
        """Find the lines that linked to it and went with it, if it is a deleted note."""
        is_deleted_note = self.is_note and self.file.live is None
        indexes = self._changed.values() if is_deleted_note else ()
        return [LostEntry(i, loss) for i in indexes for loss in i._lines_by_topic.get(self, ())]

    @cached_property
    def _lines_by_topic(self) -> dict[Page, list[Loss]]:
        lines: dict[Page, list[Loss]] = {}
        for loss in () if self.is_note else self.losses.values():
            for topic in self.deleted_topics(loss):
                lines.setdefault(topic, []).append(loss)
        return lines


class LostEntry(NamedTuple):
    page: Page
    loss: Loss


def _versions(file: FileDrift) -> tuple[MarkdownFile, MarkdownFile] | None:
    was, now = stored_copy(file.host, file.accepted) if file.accepted else None, file.data
    if (file.accepted and was is None) or (file.live and now is None):
        return None
    old, new = (parse_page(file.host, file.path, data) for data in (was, now))
    return None if old is None or new is None else (old, new)
