"""Find where fetched models live, and whether they are there."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from memtend.core.errors import MemtendError, needs_extra
from memtend.core.records import Record, load_record

Role = Literal["embedder", "entailment"]
ROLES: tuple[Role, ...] = ("embedder", "entailment")

CACHE = "cache"
MANIFEST = "manifest.json"
GRAPH = "model.onnx"
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
LONGEST_INPUT = 256
"""In tokens."""

REPAIR = "To repair it, run: memtend models fetch"


class Manifest(Record, frozen=True):
    name: str
    source: str
    fingerprint: str
    """Of the files' content, so that no model reads the cached answers of another."""
    width: int
    """How many numbers it answers with."""
    sizes: dict[str, int]


def models_folder() -> Path:
    if chosen := os.environ.get("MEMTEND_MODELS"):
        return Path(os.path.expanduser(chosen))
    # platformdirs honours these only in some releases and spellings, and models may be there.
    if base := os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_DATA_HOME"):
        return Path(base, "memtend", "models")
    from platformdirs import user_data_path

    try:
        return user_data_path("memtend", appauthor=False) / "models"
    except RuntimeError:  # a container's user may have no home
        return Path("~/.local/share/memtend/models")


def has_models(models: Path) -> bool:
    """Whether a fetch has left anything there, intact or not."""
    return any(os.path.isdir(models / role) for role in ROLES)


def read_manifest(folder: Path) -> Manifest:
    """Read a model's manifest, and fail unless every file is there at its full size."""
    try:
        manifest = load_record(folder / MANIFEST, Manifest)
    except MemtendError as error:
        raise MemtendError("ERR_MODEL_UNAVAILABLE", error.message, REPAIR) from error
    if manifest is None:
        raise MemtendError("ERR_MODEL_UNAVAILABLE", f"{folder / MANIFEST} is missing.", REPAIR)
    for name, size in manifest.sizes.items():
        if not os.path.isfile(folder / name) or os.path.getsize(folder / name) != size:
            raise MemtendError(
                "ERR_MODEL_UNAVAILABLE", f"{folder / name} is missing or damaged.", REPAIR
            )
    return manifest


def require_extra(*modules: str) -> None:
    for module in ("numpy", "onnxruntime", "tokenizers", *modules):
        if find_spec(module) is None:
            raise needs_extra("meaning", module)
