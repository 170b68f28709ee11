"""Let the reviewer reword a staged write in their editor."""

import os
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from memtend.cli import ask
from memtend.cli.call import Call
from memtend.cli.page import diff_page
from memtend.cli.views.queue import cautions_page
from memtend.core import limits
from memtend.core.command_line import split_command
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.gate.amend import preview_edit, text_to_edit
from memtend.hosts.hermes.pending import Subsystem
from memtend.hosts.secrets import secrets_of
from memtend.text.secrets.find import mask_secrets

_MARK = re.compile(r"\[REDACTED SECRET \d+\]")


def edit_write(call: Call, subsystem: Subsystem, ids: Sequence[str]) -> str:
    """Give the edited text. On a terminal, the reviewer then confirms its diff."""
    host = call.host()
    text = _edit_without_secrets(text_to_edit(host, subsystem, ids), secrets_of(host))
    if call.can_ask:
        diff, cautions = preview_edit(host, subsystem, ids, text)
        call.show(diff_page(diff).extend(cautions_page(cautions)).line("Approve this?"))
        if ask.by_key("yes", "no") == "no":
            raise MemtendError("ERR_REJECTED", "Your edit was dropped.", "The write still waits.")
    return text


def _edit_without_secrets(text: str, secrets: frozenset[str]) -> str:
    """Edit it with a numbered mark for each secret. A mark that stays becomes its secret again."""
    hidden: dict[str, str] = {}
    marks = (mark for n in count(1) if (mark := f"[REDACTED SECRET {n}]") not in text)

    def marked(secret: str) -> str:
        hidden[mark := next(marks)] = secret
        return mark

    def restored(found: re.Match[str]) -> str:
        if found[0] not in hidden and found[0] not in text:
            raise MemtendError(
                "ERR_INVALID_WRITE",
                f"Your text holds {found[0]}, which stands for nothing.",
                "Leave each mark as it is, or take it out.",
            )
        return hidden.get(found[0], found[0])

    return _MARK.sub(restored, _in_editor(mask_secrets(text, secrets, marked)))


def _in_editor(text: str) -> str:
    import subprocess
    import tempfile

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="memtend-") as folder:
        path = Path(folder, "write.md")
        path.write_text(text, encoding="utf-8")
        try:
            subprocess.run([*split_command(editor), str(path)], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise MemtendError(
                "ERR_REJECTED",
                f"The editor ({editor}) failed, so nothing was approved.",
                "Set EDITOR.",
            ) from error
        return read_text(path, limits.DOCUMENT_BYTES) or ""
