"""Erase a removed secret from every file of ours."""

import json
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from memtend.core.files import TEMPORARY_SUFFIX, write_atomically
from memtend.core.text import encoding_of
from memtend.judge.secrets import PLACEHOLDER
from memtend.profile.home import Profile
from memtend.profile.ledger import head_path, ledger_path


def purge(profile: Profile, needles: Collection[str], spare: Path) -> None:
    """A purged copy no longer matches its hash, so it can be read but never written back."""
    if not needles:
        return
    shutil.rmtree(profile.cache, ignore_errors=True)  # an index holds words in its own encoding
    spellings = sorted(set(_spellings(needles)), key=len, reverse=True)
    spared = {spare, ledger_path(profile), head_path(profile)}
    for path in sorted(profile.state.rglob("*")):
        if path in spared or not path.is_file():
            continue
        if path.name.endswith(TEMPORARY_SUFFIX):
            path.unlink()  # left by a crash
            continue
        data = path.read_bytes()
        encoding = encoding_of(data)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
        text = purged = data.decode(encoding, errors)
        for spelling in spellings:
            purged = purged.replace(spelling, PLACEHOLDER)
        if purged != text:
            write_atomically(path, purged.encode(encoding, errors))


def _spellings(needles: Collection[str]) -> Iterator[str]:
    for needle in needles:
        yield needle
        yield json.dumps(needle)[1:-1]
        yield json.dumps(needle, ensure_ascii=False)[1:-1]
