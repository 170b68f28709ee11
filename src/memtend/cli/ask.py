"""Questions to a person at a terminal."""

import os
import sys
from collections.abc import Callable, Sequence

Chooser = Callable[..., str]
_SAME_WORD_SECONDS = 0.3


def by_line(*options: str, default: str = "") -> str:
    """Ask for an option, or its first letters, and Enter."""
    while True:
        typed = read_line(_prompt(options)).lower() or default
        if typed and (matches := [option for option in options if option.startswith(typed)]):
            return typed if typed in matches else matches[0]


def by_key(*options: str, default: str = "") -> str:
    """Ask for one key. Enter does nothing, so pressing it by habit answers no next question."""
    by_letter = {option[0]: option for option in options}
    print(_prompt(options), end="", flush=True)
    while (key := _read_key().lower()) not in by_letter:
        if key in ("", "\x03", "\x04"):
            raise KeyboardInterrupt
    print(by_letter[key])
    return by_letter[key]


def which_document(index: int, names: Sequence[str]) -> str:
    print(f"Several files have a §{index}. Which do you mean?")
    by_option = {name.lower(): name for name in names}
    return by_option[by_line(*by_option)]


def read_line(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        raise KeyboardInterrupt from None


def _prompt(options: tuple[str, ...]) -> str:
    return "  ".join(f"[{option[0]}]{option[1:]}" for option in options) + " > "


if sys.platform == "win32":

    def _read_key() -> str:
        import msvcrt

        return msvcrt.getwch()

else:

    def _read_key() -> str:
        import select
        import termios
        import tty

        descriptor = sys.stdin.fileno()
        settings = termios.tcgetattr(descriptor)
        try:
            tty.setcbreak(descriptor, termios.TCSANOW)
            key = os.read(descriptor, 1)
            # The rest of a typed word, or the A of an arrow key, must not answer the next question.
            while key and select.select([descriptor], [], [], _SAME_WORD_SECONDS)[0]:
                if not os.read(descriptor, 1024):
                    break
            return key.decode(errors="replace")
        finally:
            termios.tcsetattr(descriptor, termios.TCSANOW, settings)
