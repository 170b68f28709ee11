"""Put whole files back as they were accepted."""

from collections.abc import Sequence
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.files import PRIVATE_FILE
from memtend.hosts.host import Host
from memtend.store.baseline import FileDrift
from memtend.store.baseline_record import Baseline
from memtend.store.copies import exact_copy
from memtend.store.draft import Draft
from memtend.store.watched import is_credential_file, root_holding

BY_HAND = "Mend it by hand, then accept that."


def revert_files(
    draft: Draft, name: str, files: Sequence[FileDrift], baseline: Baseline
) -> list[str]:
    """Put the accepted files back. Give a warning for each file of credentials that stays."""
    home = draft.host.home
    private = (file for file in files if is_credential_file(file.path))
    uncopied = [f for f in private if f.accepted and exact_copy(draft.host, f.accepted) is None]
    problems = [f"{home / file.path} is for credentials, so it has no copy." for file in uncopied]
    if not (files := [file for file in files if file not in uncopied]):
        raise MemtendError("ERR_STORAGE", problems[0], BY_HAND)
    for file in files:
        if file.accepted is None and file.path in baseline.inherited:
            raise MemtendError(
                "ERR_STORAGE",
                f"{name} was there before its folder was watched, so it has no earlier text.",
                "Accept it, or remove it with: memtend skills delete",
            )
        path = home / file.path
        root = _root_of(draft.host, file.path, baseline.skill_roots)
        data = exact_copy(draft.host, file.accepted) if file.accepted else None
        refuse_links(draft.host, file.path, baseline)
        if file.accepted and data is None:
            problem = f"{path} has no exact copy, so it cannot be reverted."
            raise MemtendError("ERR_STORAGE", problem, BY_HAND)
        if mode := baseline.modes.get(file.path):
            draft.write(path, data, mode, sets_mode=data is not None)
        else:  # an earlier release kept no modes
            draft.write(path, data, 0o700 if (data or b"").startswith(b"#!") else PRIVATE_FILE)
        draft.remove_if_empty(path.parent, root)
    kept = (home / file.path for file in files if file.accepted)
    for folder in sorted({folder for path in kept for folder in path.parents}):
        if not folder.exists() and (mode := baseline.modes.get(draft.host.name_of(folder))):
            draft.change_folder(folder, mode, is_made=True)
    return [f"{problem} {BY_HAND}" for problem in problems]


def refuse_links(host: Host, name: str, baseline: Baseline) -> None:
    """Raise if a write would land elsewhere. A project's document may be another's alias."""
    path, root = host.home / name, _root_of(host, name, baseline.skill_roots)
    real = path.resolve()
    is_alias = host.project and host.is_document(name) and real.suffix.lower() == ".md"
    if not is_alias and real != root.resolve() / path.relative_to(root):
        problem = f"{path} is reached through a symbolic link, so it cannot be reverted."
        raise MemtendError("ERR_STORAGE", problem, BY_HAND)


def _root_of(host: Host, name: str, skill_roots: Sequence[str]) -> Path:
    """Give the watched folder that holds the file."""
    home = host.home
    if host.project and host.is_document(name):
        return (home / name).parent
    if root := root_holding(name, skill_roots):
        return home / root
    if folder := next((f for f in host.note_folders if name.startswith(f"{f}/")), None):
        return home / folder
    if Path(name).is_absolute():
        return Path(name).parent
    return home / name.partition("/")[0] if "/" in name else home
