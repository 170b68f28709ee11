"""The lock that a newer Hermes holds on a skill while it writes to it."""

from pathlib import Path

from memtend.core.text import digest, readable
from memtend.hosts.hermes.documents import skill_name
from memtend.hosts.host import Host
from memtend.store.draft import Draft

# Each lock is an open file. A larger change, a sweep, relies on the check before each rename.
_MOST_LOCKS = 128


def has_skill_locks(host: Host) -> bool:
    """True once a Hermes that takes them has written a skill here."""
    return _folder(host).is_dir()


def locks_for(draft: Draft) -> set[Path]:
    """Of each skill that the draft changes. Hermes locks by whichever name it was given."""
    host, names = draft.host, set[str]()
    if not has_skill_locks(host):
        return set()
    moved = (f"{folder}/SKILL.md" for r in draft.renames for folder in (r.source, r.target))
    for name in (*moved, *(change.path for change in draft.net_changes())):
        path = host.home / name
        mains = (folder / "SKILL.md" for folder in path.parents)
        main = next((file for file in mains if file.is_file() or draft.exists(file)), None)
        if main and not path.is_relative_to(host.archive):
            text = readable(Draft(host).read(main)) or ""
            names |= {main.parent.name, skill_name(main, text).rpartition("/")[2]}
        if len(names) > _MOST_LOCKS:
            return set()
    keys = (digest(name.encode(errors="surrogatepass")) for name in names)
    return {_folder(host) / f"{key}.lock" for key in keys}


def _folder(host: Host) -> Path:
    return host.skills / ".locks"
