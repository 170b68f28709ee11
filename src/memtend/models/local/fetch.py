"""Download and install models. One lands only after it has run, so a failure leaves the old one."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.files import locked, make_folder
from memtend.core.records import Record, load_record, save_record
from memtend.models.local.installed import (
    CACHE,
    CONFIG,
    GRAPH,
    MANIFEST,
    ROLES,
    TOKENIZER,
    WEIGHTS,
    Manifest,
    Role,
    models_folder,
    read_manifest,
    require_extra,
)

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w./-]+))?")

DEFAULTS: Mapping[Role, str] = {
    "embedder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "entailment": "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
}
_TRIAL = "The backup runs every night."


def _open_source(address: str) -> "_Folder | _Hub":
    """Open a folder, or a hub's `owner/name` with an optional `@revision`."""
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
            f"The hub did not give {self.address}: {_first_line(error)}.",
            "Check the name, the network and the free disk space. HF_ENDPOINT names a mirror.",
            "Or copy the models from a folder: memtend models fetch --from DIR",
        )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")[:200] or type(error).__name__


class Shelved(Record, frozen=True):
    role: Role
    name: str
    source: str
    bytes: int
    fetched: bool
    """False if it was already there."""


class Fetch(Record, frozen=True):
    folder: str
    models: tuple[Shelved, ...]


def fetch(chosen: Mapping[Role, str], *, force: bool, progress: Callable[[str], None]) -> Fetch:
    """Fetch the `chosen` models. Any other role keeps or repairs its own, or gets the default."""
    require_extra("huggingface_hub", "onnx")
    root, models = models_folder(), []
    fingerprints = set()
    sources = {role: _open_source(address) for role, address in chosen.items()}
    with locked(root / "fetch.lock"):
        for role in ROLES:
            folder = root / role
            manifest = _intact(folder)
            source = sources.get(role) or _open_source(_last_source(folder) or DEFAULTS[role])
            if force or (manifest and role in chosen and manifest.source != source.address):
                manifest = None
            is_new = manifest is None
            if manifest is None:
                progress(f"Fetching the {role} model from {source.address}")
                manifest = _install(source, role, folder)
            fingerprints.add(manifest.fingerprint)
            size = sum(manifest.sizes.values())
            models.append(Shelved(role, manifest.name, manifest.source, size, is_new))
        for file in (root / CACHE).glob("*.rows"):
            if file.name.partition(".")[0] not in fingerprints:
                file.unlink()
    return Fetch(str(root), tuple(models))


def _last_source(folder: Path) -> str | None:
    try:
        manifest = load_record(folder / MANIFEST, Manifest)
        return _open_source(manifest.source).address if manifest else None
    except MemtendError:
        return None


def _intact(folder: Path) -> Manifest | None:
    try:
        manifest = read_manifest(folder)
    except MemtendError:
        return None
    return manifest if manifest.fingerprint == _fingerprint(folder, manifest.sizes) else None


def _install(source: _Folder | _Hub, role: Role, folder: Path) -> Manifest:
    staged = folder.with_name(f".{role}.partial")
    shutil.rmtree(staged, ignore_errors=True)
    make_folder(staged)
    try:
        _copy_files(source, role, staged)
        width = _trial_run(role, staged)
        sizes = {file.name: file.stat().st_size for file in sorted(staged.iterdir())}
        manifest = Manifest(source.name, source.address, _fingerprint(staged, sizes), width, sizes)
        save_record(staged / MANIFEST, manifest)
        shutil.rmtree(folder, ignore_errors=True)
        staged.replace(folder)
    except (MemtendError, OSError):
        raise
    except Exception as error:
        raise MemtendError(
            "ERR_MODEL_UNAVAILABLE",
            f"{source.address} cannot serve as the {role} model: {_first_line(error)}.",
            f"Choose one like {DEFAULTS[role]}, with {CONFIG}, {TOKENIZER}, and {GRAPH} or "
            f"the {WEIGHTS} of a BERT or DeBERTa-v3.",
        ) from error
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return manifest


def _copy_files(source: _Folder | _Hub, role: Role, staged: Path) -> None:
    from memtend.models.local.export import can_export, export

    for file in (CONFIG, TOKENIZER):
        if not source.has(file):
            raise ValueError(f"it has no {file}")
        source.copy(file, staged / file)
    config = json.loads((staged / CONFIG).read_bytes())
    # Weights before a ready-made graph: every mirror has them, and all users then run the same.
    if source.has(WEIGHTS) and can_export(config):
        source.copy(WEIGHTS, staged / WEIGHTS)
        export(staged, config, classifies=role == "entailment")
    elif graph := next(filter(source.has, (GRAPH, f"onnx/{GRAPH}")), None):
        source.copy(graph, staged / GRAPH)
    else:
        raise ValueError(f"it has no {GRAPH}, and no weights of a known architecture")


def _trial_run(role: Role, staged: Path) -> int:
    from memtend.models.local.network import Network

    network = Network(staged)
    rows = network.embed([_TRIAL]) if role == "embedder" else network.infer([(_TRIAL, _TRIAL)])
    return len(rows[0])


def _fingerprint(folder: Path, files: Mapping[str, int]) -> str:
    whole = hashlib.sha256()
    for name in files:
        with (folder / name).open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:16]
