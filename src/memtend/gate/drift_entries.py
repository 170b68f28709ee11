"""Put back a page or one entry that it lost, or let one go while the rest of the change waits.

A deleted note and its line in an index come back together.
"""

from collections.abc import Iterable, Iterator

from memtend.core.errors import MemtendError
from memtend.core.files import PRIVATE_FILE, mode_of
from memtend.gate.drift_files import refuse_links, revert_files
from memtend.gate.drift_losses import Loss, Said, sentences_of, text_of
from memtend.gate.drift_pages import Page, is_diary, parse_page
from memtend.gate.drift_places import front_matter_of, with_entry, without_entry
from memtend.hosts.checkout import team_notice, tracked
from memtend.hosts.markdown_file import MarkdownFile
from memtend.store.baseline_record import Baseline
from memtend.store.copies import exact_copy
from memtend.store.draft import Draft, FileChange
from memtend.store.ledger import EntryChange

_BY_HAND = "Copy it from the diff by hand, then accept that."


def revert_page(draft: Draft, page: Page, baseline: Baseline) -> list[str]:
    """Put the accepted version back, and give the warnings."""
    topics = (topic for loss in page.losses.values() for topic in page.deleted_topics(loss))
    warnings = _restore_topics(draft, topics, baseline)
    warnings += revert_files(draft, page.name, [page.file], baseline)
    warnings += _restore_lines(draft, page, baseline)
    draft.record("drift.revert", page.name)
    return [*warnings, *_team_notice(page)]


def revert_loss(draft: Draft, page: Page, loss: Loss, baseline: Baseline) -> list[str]:
    """Put one entry back, and give the warnings."""
    warnings = _restore_topics(draft, page.deleted_topics(loss), baseline)
    entries = _put_back(draft, page, loss, baseline)
    warnings += (*_cut_off(draft, page, loss), *_restore_lines(draft, page, baseline))
    draft.record("drift.revert", page.name, entries=entries)
    return [*warnings, *_team_notice(page)]


def _restore_topics(draft: Draft, topics: Iterable[Page], baseline: Baseline) -> list[str]:
    warnings = []
    for topic in topics:
        if not draft.exists(draft.host.home / topic.file.path):
            revert_files(draft, topic.name, [topic.file], baseline)
            warnings.append(f"{topic.name}, which had been deleted, is back too.")
    return warnings


def _restore_lines(draft: Draft, topic: Page, baseline: Baseline) -> list[str]:
    warnings: list[str] = []
    for index, line in topic.index_lines():
        path = draft.host.home / index.file.path
        before = draft.read(path)
        _put_back(draft, index, line, baseline)
        if draft.read(path) != before:
            warnings += (f"Its line in {index.name} is back too.", *_cut_off(draft, index, line))
    return warnings


def _team_notice(page: Page) -> list[str]:
    path, project = page.host.home / page.file.path, page.host.project
    is_shared = project and path.is_relative_to(project) and tracked([path])
    return [team_notice([page.name])] if is_shared else []


def _put_back(draft: Draft, page: Page, loss: Loss, baseline: Baseline) -> list[EntryChange]:
    """Write the entry into the page as the draft has it. Give the change, if a document's entry."""
    host, name = draft.host, page.file.path
    refuse_links(host, name, baseline)
    old, current = _accepted(page), draft.read(host.home / name)
    mode = baseline.modes.get(name, PRIVATE_FILE)
    new = front_matter_of(old) if current is None else parse_page(host, name, current)
    if new is None:
        raise MemtendError("ERR_STORAGE", f"{page.name} cannot be read as Markdown.", _BY_HAND)
    if current is not None and Said(new.blocks).holds(loss.text):  # it came back with another
        draft.write(host.home / name, current, mode)
        return []
    is_appended = is_diary(host, name)
    data = with_entry(old, new, loss, at_end=is_appended)
    result = parse_page(host, name, data)
    replaced = text_of(loss.successor) if loss.successor and not is_appended else None
    staying = set(map(text_of, new.blocks)) - {replaced, ""}
    texts = list(filter(None, map(text_of, result.blocks))) if result else []
    # A rewording's place may hold the entry together with the lines that it has gained.
    arrived = (text for text in texts if text not in staying)
    back = next((text for text in arrived if sentences_of(loss.text) <= sentences_of(text)), None)
    if result is None or back is None or not staying <= set(texts):
        problem = f"The entry would change how the lines around it in {page.name} are read."
        raise MemtendError("ERR_INVALID_MEMORY", problem, _BY_HAND)
    draft.write(host.home / name, data, mode)
    if back not in result.entries or page.name not in host.documents:
        return []
    position = result.entries.index(back)
    return [EntryChange(draft.keep(replaced), draft.keep(back), position + 1, position)]


def let_go(draft: Draft, page: Page, loss: Loss) -> None:
    """Accept this loss alone, by taking the entry out of the accepted version."""
    assert page.versions
    name, old, was = page.file.path, _accepted(page), page.file.accepted
    for change in (c for manifest in draft.manifests for c in manifest.files if c.path == name):
        was = change.after  # another of its losses was accepted in this decision
        old = parse_page(draft.host, name, draft.copies[str(was)]) or old
    data = without_entry(old, page.versions[1], loss)
    mode = mode_of(draft.host.home / name) or PRIVATE_FILE
    draft.record("drift.accept", page.name, [FileChange(name, was, draft.keep(data), mode)])


def _cut_off(draft: Draft, page: Page, loss: Loss) -> Iterator[str]:
    """Warn if the agent will not be shown the entry that came back, or others because of it."""
    host, name = draft.host, page.name
    if name not in host.documents:
        return
    before, after = host.read(name), draft.read_memory(name)
    was_hidden = {before.entries[at] for at in host.loading(name, before).hidden}
    hidden = {after.entries[at]: why for at, why in host.loading(name, after).hidden.items()}
    if why := hidden.get(loss.text):
        yield f"The entry is back in {name}, but {host.title} will not load it. {why.mend}"
    elif pushed := [why for text, why in hidden.items() if text not in was_hidden]:
        others = "another entry" if len(pushed) == 1 else f"{len(pushed):,} other entries"
        yield f"{name} is past its cap, so {host.title} will not load {others}. {pushed[0].mend}"


def _accepted(page: Page) -> MarkdownFile:
    data = exact_copy(page.host, str(page.file.accepted))
    if data is None or page.versions is None:
        problem = f"{page.name} has no exact copy, as when it held a credential."
        raise MemtendError("ERR_STORAGE", problem, _BY_HAND)
    return page.versions[0]
