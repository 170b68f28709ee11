"""Find the entries that drift watch saw, and that have gone with no record."""

from collections.abc import Iterator
from contextlib import suppress

from memtend.core import clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.core.text import digest
from memtend.gate.drift_losses import text_of, words_of
from memtend.gate.drift_pages import Gains, Page, is_diary, parse_page
from memtend.hosts.host import Host
from memtend.store.baseline import FileDrift, has_baseline, live_parts, read_baseline
from memtend.store.baseline_record import Baseline, Sighting
from memtend.store.copies import stored_copy
from memtend.store.watched import file_status, identify


def vanished_entries(host: Host) -> Iterator[tuple[str, str, Sighting]]:
    """Give each one's hash, its text, and where and when it was missed."""
    if not has_baseline(host):
        return
    baseline = read_baseline(host, only_memory=True)
    parts = live_parts(host)
    live = [text for texts in parts.values() for text in texts]
    in_its_diary = set[str]()
    for path in {seen.path for seen in baseline.sighted.values() if seen.path}:
        texts = _texts_in(host, path)
        if is_diary(host, path):  # a promoted entry is a copy of its line, and can be dropped
            seen_here = (key for key in map(digest, texts) if key in baseline.sighted)
            in_its_diary.update(key for key in seen_here if baseline.sighted[key].path == path)
        else:
            live += texts
    keys, unreadable = {*map(digest, live), *in_its_diary}, host.documents.keys() - parts.keys()
    gone = {
        k: s for k, s in baseline.sighted.items() if k not in keys and s.store not in unreadable
    }
    reformatted = set(map(words_of, live)) if gone and host.keeps_layout else set()
    for key, seen in gone.items():
        text = (stored_copy(host, key) or b"").decode(errors="replace")
        if text and not (reformatted and words_of(text) in reformatted):
            missed = baseline.since.get(seen.store) or clock.now()
            yield key, text, Sighting(seen.store, seen.index, missed)
    yield from _lost_since_the_last_look(host, baseline)


def _lost_since_the_last_look(
    host: Host, baseline: Baseline
) -> Iterator[tuple[str, str, Sighting]]:
    """Give what a note has lost. Its entries are sighted only once a look finds it changed."""
    for name, accepted in (baseline.notes or {}).items():
        status = file_status(host.home / name)
        live = identify(host, host.home / name, status) if status else None
        if live != accepted and not host.is_document(name):
            page = Page(FileDrift(name, accepted, live, host), {}, Gains())
            for loss in page.losses.values():
                if (key := digest(loss.text)) not in baseline.sighted:
                    yield key, loss.text, Sighting(page.name, page.number_of(loss), clock.now())


def _texts_in(host: Host, path: str) -> list[str]:
    with suppress(MemtendError):
        if page := parse_page(host, path, read_bytes(host.home / path, limits.MEMORY_FILE_BYTES)):
            return list(filter(None, map(text_of, page.blocks)))
    return []
