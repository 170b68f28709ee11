"""Download and install models. One lands only after it has run, so a failure leaves the old one."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.files import make_folder
from memtend.core.locks import locked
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
from memtend.models.local.sources import Source, first_line, open_source

DEFAULTS: Mapping[Role, str] = {
    "embedder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "entailment": "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
}
_TRIAL = "The backup runs every night."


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
    """A role that is not `chosen` keeps or repairs its model. With none, it gets the default."""
    require_extra("huggingface_hub", "onnx")
    root, models = models_folder(), []
    fingerprints = set()
    sources = {role: open_source(address) for role, address in chosen.items()}
    with locked(root / "fetch.lock"):
        for role in ROLES:
            folder = root / role
            manifest = _intact(folder)
            source = sources.get(role) or open_source(_last_source(folder) or DEFAULTS[role])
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
        return open_source(manifest.source).address if manifest else None
    except MemtendError:
        return None


def _intact(folder: Path) -> Manifest | None:
    try:
        manifest = read_manifest(folder)
    except MemtendError:
        return None
    return manifest if manifest.fingerprint == _fingerprint(folder, manifest.sizes) else None


def _install(source: Source, role: Role, folder: Path) -> Manifest:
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
            f"{source.address} cannot serve as the {role} model: {first_line(error)}.",
            f"Choose one like {DEFAULTS[role]}, with {CONFIG}, {TOKENIZER}, and {GRAPH} or "
            f"the {WEIGHTS} of a BERT or DeBERTa-v3.",
        ) from error
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return manifest


def _copy_files(source: Source, role: Role, staged: Path) -> None:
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
