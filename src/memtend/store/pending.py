"""List, read and save the files of staged writes."""

import os
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError, storage_error
from memtend.core.files import read_text, write_atomically
from memtend.core.records import new_id
from memtend.core.text import printable
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.staged import (
    AGENT,
    BACKGROUND,
    FOREGROUND,
    Holding,
    Staged,
    Staging,
    Subsystem,
    Unreadable,
    unreadable_record,
)
from memtend.text.secrets.find import redact


def staging_of(host: Host) -> Staging:
    """Give the host's way of staging its tools' calls, or refuse the write that needs one."""
    if host.staging is None:
        raise _no_gate(host)
    return host.staging


def holding_of(host: Host) -> Holding:
    if host.holding is None:
        raise _no_gate(host)
    return host.holding


def _no_gate(host: Host) -> MemtendError:
    lacks = "has no tool for such a write" if host.holding else "has no write gate"
    return MemtendError(
        "ERR_INVALID_WRITE",
        f"The agent {host.agent} {lacks}.",
        "Edit its files yourself. memtend drift then shows the change.",
    )


def record_path(host: Host, subsystem: Subsystem, record_id: str) -> Path:
    return holding_of(host).folder(subsystem) / f"{record_id}.json"


def record_ids(host: Host, subsystem: Subsystem) -> list[str]:
    """List the waiting ids. Ids come only from here, so a typed one cannot name another folder."""
    try:
        names = os.listdir(host.holding.folder(subsystem)) if host.holding else []
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))


def read_queue(host: Host, subsystem: Subsystem) -> tuple[list[Staged], list[Unreadable]]:
    """Read the waiting records, oldest first. One broken record hides no other."""
    records, unreadable = [], []
    for record_id in record_ids(host, subsystem):
        try:
            records.append(read_record(host, subsystem, record_id))
        except MemtendError as error:
            if error.code != "ERR_NOT_FOUND":
                path = str(record_path(host, subsystem, record_id))
                reason = error.message.removeprefix(path).strip(" :")
                unreadable.append(
                    Unreadable(printable(record_id), printable(path), printable(reason))
                )
    return sorted(records, key=lambda record: record.created_at), unreadable


def read_record(host: Host, subsystem: Subsystem, record_id: str) -> Staged:
    path = record_path(host, subsystem, record_id)
    if path.is_symlink() or not record_id or printable(record_id) != record_id:
        raise unreadable_record(path, "is a symbolic link or has no usable name")
    text = read_text(path, limits.PENDING_BYTES)
    if text is None:
        raise MemtendError("ERR_NOT_FOUND", f"{record_id} no longer waits.", "See: memtend review")
    record = holding_of(host).parse(text, subsystem, path)
    if record.origin in (AGENT, BACKGROUND, FOREGROUND):
        return record
    return record._replace(origin=redact(record.origin, secrets_of(host)))  # events keep it


def stage(host: Host, record: Staged) -> str:
    """Save it under a new id. The caller holds our lock."""
    record_id = new_id()
    while (path := record_path(host, record.subsystem, record_id)).exists():
        record_id = new_id()
    try:
        write_atomically(path, holding_of(host).encode(record._replace(id=record_id)))
    except OSError as error:
        cause = storage_error(error)
        raise MemtendError(
            "ERR_STORAGE", f"The write was not staged. {cause.message}", *cause.suggestions
        ) from error
    return record_id
