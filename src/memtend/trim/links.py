"""Keep each note and import within the agent's reach: no edit may drop the only way to one."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from memtend.hosts.contents import Contents
from memtend.hosts.host import Host
from memtend.hosts.notes import is_note
from memtend.trim.entry import Entry
from memtend.trim.proposal import Item, holders
from memtend.trim.snapshot import Snapshot


def links_lost_by(snapshot: Snapshot, old: Sequence[Entry], item: Item) -> list[str]:
    """Name the files that the `old` entries lead to, but neither their new text nor a twin does."""
    if (placing := snapshot.host.placing) is None:
        return []
    lost = {path for entry in old for path in placing.targets(entry.store, [entry.text])}
    lost -= placing.targets(old[0].store, [item.new_text or ""])
    for store, _, number in (name.rpartition(" §") for name in holders(item)):
        if store == item.store:
            lost -= placing.targets(store, [snapshot.files[store].entries[int(number) - 1]])
    return _known(snapshot.host, lost)


def has_new_link(host: Host, old: Sequence[Entry], text: str) -> bool:
    """Tell whether a text in the first entry's place leads somewhere that none of them did."""
    if (placing := host.placing) is None:
        return False
    before = {path for entry in old for path in placing.targets(entry.store, [entry.text])}
    return not placing.targets(old[0].store, [text]) <= before


def orphan_warnings(
    host: Host, before: Mapping[str, Contents], after: Mapping[str, Contents]
) -> Iterator[str]:
    """Warn of each file that the owner's own wording or removal has left out of reach."""
    if (placing := host.placing) is None:
        return
    for store, file in before.items():
        if file.entries != after[store].entries:
            old, new = (placing.targets(store, f.entries) for f in (file, after[store]))
            for name in _known(host, old - new):
                yield f"{store} no longer leads to {name}. Link that file again, or delete it."


def _known(host: Host, paths: set[Path]) -> list[str]:
    """Pick the notes and documents that exist. A broken link leads nowhere, and may go."""
    names = ((host.name_of(path), path) for path in sorted(paths))
    return [
        host.short_name(name)
        for name, path in names
        if (is_note(host, name) or host.is_document(name)) and os.path.isfile(path)
    ]
