"""memhtml.config.json: the write bar, and how the curator files."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.json_text import parse_json
from memtend.corpus import paths
from memtend.corpus.store import Corpus
from memtend.corpus.vocabulary import TYPES


class _Strict(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    pass


class _Refusal(_Strict, frozen=True):
    type: str
    reason: str = ""


class _WriteBar(_Strict, frozen=True):
    refused_types: tuple[str | _Refusal, ...] = ()
    require_anchor: bool = False


class _Curator(_Strict, frozen=True):
    writer_buckets: tuple[Annotated[str, msgspec.Meta(pattern="^[^/]+$")], ...] = ()
    placement_quota: Annotated[int, msgspec.Meta(ge=0, le=200)] = 60


class Settings(_Strict, frozen=True):
    write_bar: _WriteBar = _WriteBar()
    v1_doors: Literal["open", "closed-in-session", "closed"] = "closed-in-session"
    curator: _Curator = _Curator()

    @property
    def refused(self) -> dict[str, str]:
        """Each refused type, with its reason if one is given."""
        listed = self.write_bar.refused_types
        return dict((r, "") if isinstance(r, str) else (r.type, r.reason) for r in listed)

    def is_bucket(self, folder: str) -> bool:
        """Whether a writer fills this folder by itself, so that it is no home."""
        name = folder.rpartition("/")[2]
        return any(fnmatchcase(name, glob) for glob in self.curator.writer_buckets)


def read_settings(corpus: Corpus) -> Settings:
    path = corpus.root / paths.SETTINGS
    try:
        text = read_text(path, limits.CONFIG_BYTES)
        settings = msgspec.convert({} if text is None else _whole(parse_json(text)), Settings)
    except (MemtendError, ValueError, RecursionError) as error:
        problem = str(error).removeprefix(str(path)).strip(" :.")
    else:
        unknown = [kind for kind in settings.refused if kind not in TYPES]
        if not unknown and len(settings.refused) == len(settings.write_bar.refused_types):
            return settings
        problem = f"refusedTypes must name each type once, from: {', '.join(TYPES)}"
    raise MemtendError("ERR_STORE_CONFIG", f"{path}: {problem}.", "Correct it, or delete it.")


def _whole(value: object) -> object:
    """Turn whole floats into integers. To memhtml's JavaScript, 12.0 is 12."""
    if isinstance(value, dict):
        return {name: _whole(item) for name, item in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value
