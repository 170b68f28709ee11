"""Questions to a person at a terminal."""

import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text

Chooser = Callable[..., str]


def by_line(*options: str, default: str = "") -> str:
    """The option, or its first letters, and Enter."""
    while True:
        typed = read_line(_prompt(options)).lower() or default
        if typed and (matches := [option for option in options if option.startswith(typed)]):
            return matches[0]


def by_key(*options: str, default: str = "") -> str:
    """One key. Enter does nothing, so the habit of pressing it answers no next question."""
    by_letter = {option[0]: option for option in options}
    print(_prompt(options), end="", flush=True)
    while (key := _read_key().lower()) not in by_letter:
        if key in ("", "\x03", "\x04"):
            raise KeyboardInterrupt
    print(by_letter[key])
    return by_letter[key]


def read_line(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        raise KeyboardInterrupt from None


def in_editor(text: str) -> str:
    import subprocess
    import tempfile

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="memtend-") as folder:
        path = Path(folder, "write.md")
        path.write_text(text, encoding="utf-8")
        try:
            subprocess.run([*shlex.split(editor), str(path)], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise MemtendError(
                "ERR_REJECTED",
                f"The editor ({editor}) failed, so nothing was approved.",
                "Set EDITOR.",
            ) from error
        return read_text(path, limits.DOCUMENT_BYTES) or ""


def _prompt(options: tuple[str, ...]) -> str:
    return "  ".join(f"[{option[0]}]{option[1:]}" for option in options) + " > "


if sys.platform == "win32":

    def _read_key() -> str:
        import msvcrt

        return msvcrt.getwch()

else:

    def _read_key() -> str:
        import termios
        import tty

        descriptor = sys.stdin.fileno()
        settings = termios.tcgetattr(descriptor)
        try:
            tty.setcbreak(descriptor, termios.TCSANOW)
            key = os.read(descriptor, 1)
            # An arrow key is ESC [ A, and that A must not approve.
            if key == b"\x1b":
                termios.tcflush(descriptor, termios.TCIFLUSH)
            return key.decode(errors="replace")
        finally:
            termios.tcsetattr(descriptor, termios.TCSANOW, settings)
