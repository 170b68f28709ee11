"""TRANSITION"""

from pathlib import Path

from memtend.hosts.hermes.library import UsageJson
from memtend.hosts.host import Host
from memtend.hosts.library import Usage
from memtend.hosts.skills.usage import as_patched as as_patched
from memtend.store.draft import Draft


def usage_path(host: Host) -> Path:
    return UsageJson(host.skills).path


def parse_usage(data: bytes | None, path: Path) -> Usage:
    return UsageJson(path.parent).parse(data)


def encode_usage(usage: Usage) -> bytes:
    return UsageJson(Path()).encode(usage)


def read_usage(draft: Draft) -> Usage:
    from memtend.store.counters import read_usage

    return read_usage(draft)
