"""The places that a model's files can be copied from."""

import os
import re
import shutil
from pathlib import Path
from typing import Protocol

from memtend.core.errors import MemtendError
from memtend.core.records import load_record
from memtend.models.local.installed import MANIFEST, ROLES, Manifest

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w./-]+))?")


class Source(Protocol):
    name: str
    address: str

    def has(self, file: str) -> bool: ...

    def copy(self, file: str, target: Path) -> None: ...


def open_source(address: str) -> Source:
    """A folder, or a hub's `owner/name` with an optional `@revision`."""
    folder = Path(os.path.expanduser(address))
    if address and folder.is_dir():
        return _Folder(folder.resolve())
    if match := _HUB_NAME.fullmatch(address):
        return _Hub(address, match[1], match[2])
    raise MemtendError(
        "ERR_NOT_FOUND",
        f"{address!r} is neither a folder nor a model's name.",
        "Check the path, or name a model on the hub as owner/name.",
        "--from takes a folder that holds embedder/ and entailment/. For the folder of one model, "
        "use --embedder or --entailment.",
    )


class _Folder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # A model that was fetched on another machine is named for its role, and knows better.
        manifest = load_record(folder / MANIFEST, Manifest) if folder.name in ROLES else None
        self.name, self.address = manifest.name if manifest else folder.name, str(folder)

    def has(self, file: str) -> bool:
        return (self._folder / file).is_file()

    def copy(self, file: str, target: Path) -> None:
        shutil.copyfile(self._folder / file, target)


class _Hub:
    def __init__(self, address: str, repository: str, revision: str | None) -> None:
        self._repository, self._revision = repository, revision
        self._files: set[str] | None = None
        self.name, self.address = repository.partition("/")[2], address

    def has(self, file: str) -> bool:
        from huggingface_hub import model_info

        if self._files is None:
            try:
                info = model_info(self._repository, revision=self._revision)
            except Exception as error:
                raise self._unavailable(error) from error
            self._files = {sibling.rfilename for sibling in info.siblings or ()}
        return file in self._files

    def copy(self, file: str, target: Path) -> None:
        from huggingface_hub import hf_hub_download

        # Beside the target and not in the hub's own cache, which would keep a second copy.
        scratch = target.with_name("download")
        try:
            path = hf_hub_download(
                self._repository, file, revision=self._revision, local_dir=scratch
            )
        except Exception as error:
            raise self._unavailable(error) from error
        Path(path).replace(target)
        shutil.rmtree(scratch)

    def _unavailable(self, error: Exception) -> MemtendError:
        return MemtendError(
            "ERR_MODEL_UNAVAILABLE",
            f"The hub did not give {self.address}: {first_line(error)}.",
            "Check the name, the network and the free disk space. HF_ENDPOINT names a mirror.",
            "Or copy the models from a folder: memtend models fetch --from DIR",
        )


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")[:200] or type(error).__name__
