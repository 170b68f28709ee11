"""Which skills were installed, by Hermes itself or from its hub, and so belong to an updater."""

import json
import os
from pathlib import Path
from typing import Literal

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.hosts.host import Host


class Provenance:
    def __init__(self, host: Host) -> None:
        self._root = host.skills
        self.errors: list[MemtendError] = []
        """While a list cannot be read, a skill that it names passes for the owner's."""
        lines = self._read(self._root / ".bundled_manifest").split("\n")
        self._bundled = {line.partition(":")[0].strip() for line in lines}
        self._hub = self._read_hub(self._root / ".hub" / "lock.json")

    def installer(self, name: str, folder: str) -> Literal["hub", "bundled"] | None:
        if name in self._hub or folder in self._hub:
            return "hub"
        return "bundled" if name in self._bundled else None

    def _read(self, path: Path) -> str:
        try:
            return read_text(path, limits.STATE_FILE_BYTES) or ""
        except MemtendError as error:
            self.errors.append(error)
            return ""

    def _read_hub(self, path: Path) -> set[str]:
        """Names, and the absolute folders that they were installed in."""
        try:
            installed = json.loads(self._read(path).strip() or "{}").get("installed") or {}
            folders = [entry.get("install_path") or "." for entry in installed.values()]
            return {*installed, *(os.path.normpath(self._root / folder) for folder in folders)}
        except (ValueError, RecursionError, AttributeError, TypeError):
            self.errors.append(MemtendError("ERR_STORAGE", f"{path} is damaged.", "Mend it."))
            return set()
