"""Tell the owner which of the files that an edit touches belong to a team."""

from collections.abc import Iterable, Iterator

from memtend.core.wording import listed
from memtend.hosts.checkout import team_notice, tracked
from memtend.hosts.host import Host

_NAMES_LISTED = 5


def team_warnings(
    host: Host, stores: Iterable[str], notes: Iterable[tuple[str, str]] = ()
) -> Iterator[str]:
    """Name the tracked ones of these documents, and the notes that a commit of them would need.

    Each of `notes` is a document, and the stored path of a note that its detail moves to.
    """
    if host.placing is None:
        return
    paths = {store: host.documents[store].path for store in stores}
    moves = dict.fromkeys(notes)
    known = tracked([*paths.values(), *(host.home / note for _, note in moves)])
    if shared := [store for store, path in paths.items() if path in known]:
        yield team_notice(shared)
    new = [note for store, note in moves if store in shared and host.home / note not in known]
    if new:
        names = listed([host.short_name(note) for note in new], _NAMES_LISTED)
        yield f"When you commit a move, add its note too, or the pointer leads nowhere: {names}."
