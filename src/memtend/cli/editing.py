"""Let the reviewer reword a staged write in their editor."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from memtend.cli import ask
from memtend.cli.page import diff_page
from memtend.cli.views.queue import cautions_page
from memtend.core import limits
from memtend.core.command_line import split_command
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.gate.amend import preview_edit, text_to_edit
from memtend.profile.home import Profile
from memtend.profile.pending import Subsystem


def edit_write(profile: Profile, subsystem: Subsystem, ids: Sequence[str], *, confirm: bool) -> str:
    text = _in_editor(text_to_edit(profile, subsystem, ids))
    if confirm:
        diff, cautions = preview_edit(profile, subsystem, ids, text)
        diff_page(diff).extend(cautions_page(cautions)).line("Approve this?").print(sys.stdout)
        if ask.by_key("yes", "no") == "no":
            raise MemtendError("ERR_REJECTED", "Your edit was dropped.", "The write still waits.")
    return text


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
