"""Choose the text of a runnable skill that may run: the one that its owner last accepted."""

from functools import cached_property
from typing import TYPE_CHECKING

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.core.text import decode, digest, readable
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.skills.skill_file import credential_route, is_runnable
from memtend.store.copies import exact_copy
from memtend.store.skill_folders import place_of
from memtend.store.watched import root_holding

if TYPE_CHECKING:
    from memtend.store.baseline_record import Baseline


class Approvals:
    """The accepted texts, from drift watch's baseline. Before there is one, all is accepted."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.warnings: list[str] = []

    def accepted(self, entry: Entry) -> str | None:
        """Give the accepted SKILL.md's hash. None if there is none, or that cannot be told."""
        try:
            return self._accepted(entry, entry.digest)
        except MemtendError:
            return None

    def text(self, entry: Entry) -> str:
        data = read_bytes(entry.path, limits.DOCUMENT_BYTES) or b""
        live, name = decode(data, entry.path), self._host.name_of(entry.path)
        accepted = self._accepted(entry, digest(data))
        if (doubt := self._why_untrusted(entry, name)) and credential_route(live):
            raise MemtendError(
                "ERR_NOT_APPROVED",
                f"{entry.name} sends a credential, and {doubt}.",
                f"Copy it into {self._host.skills}.",
            )
        if accepted == digest(data):
            return live
        earlier = readable(exact_copy(self._host, accepted)) if accepted else None
        way_out = "The owner sees it with `memtend drift`, and decides with `memtend drift accept`."
        if earlier and is_runnable(earlier):
            self.warnings.append(
                f"{entry.name} was changed outside memtend, so its approved text ran. {way_out}"
            )
            return earlier
        if is_runnable(live):
            restore = f"It is archived. First run: memtend skills restore {entry.name}"
            raise MemtendError(
                "ERR_NOT_APPROVED",
                f"{entry.name} was written outside memtend, and cannot run until it is accepted.",
                *([restore, way_out] if entry.is_archived else [way_out]),
            )
        return live

    def former_place(self, entry: Entry) -> str | None:
        """Find where a skill that the host archived was, if drift watch saw it there."""
        paths = self._baseline.skills if self._baseline else ()
        ours = (path for path in paths if path.endswith(f"/{entry.folder_name}/SKILL.md"))
        return next((place_of(path.removesuffix("/SKILL.md")) for path in ours), None)

    def _is_watched(self, name: str) -> bool:
        roots = self._baseline.skill_roots if self._baseline else ["skills"]
        return root_holding(name, roots) is not None

    def _why_untrusted(self, entry: Entry, name: str) -> str | None:
        """Say why it may send no credential. The first look at a clone accepts all it holds."""
        if not self._is_watched(name):
            return f"changes to {entry.folder} are not watched"
        if self._baseline and root_holding(name, self._baseline.other_roots):
            return "may have come with a project"
        return None

    def _accepted(self, entry: Entry, key: str) -> str | None:
        name = self._host.name_of(entry.path)
        if self._baseline is None or not self._is_watched(name):
            return key
        # A skill that was archived or restored is in a new place, with its old text.
        return self._baseline.skills.get(name) or (key if key in self._anywhere else None)

    @cached_property
    def _anywhere(self) -> set[str]:
        baseline = self._baseline
        assert baseline is not None
        live = (key for path, key in baseline.skills.items() if path.endswith("/SKILL.md"))
        return {*live, *baseline.archived}

    @cached_property
    def _baseline(self) -> "Baseline | None":
        from memtend.store.baseline import has_baseline, read_baseline

        return read_baseline(self._host) if has_baseline(self._host) else None
