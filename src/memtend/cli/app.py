"""The command table, and the one place where a failure becomes a message and an exit code."""

import io
import os
import sys
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from memtend import __version__
from memtend.cli.call import Options, Result
from memtend.cli.output import Output
from memtend.core import clock
from memtend.core.errors import MemtendError, storage_error
from memtend.judge.secrets import redact

_INTERRUPTED = 130
_COMMANDS = {
    "demo": ("demo:demo", "Run the whole job on a temporary sample profile."),
    "audit": ("audit:audit", "Flag rot in MEMORY.md and USER.md. Changes neither."),
    "trim": ("trim:app", "Propose a verdict for every entry, then apply those you approve."),
    "recall": ("recall:recall", "Find text that has left memory."),
    "log": ("log:log", "Show the history of changes."),
    "undo": ("undo:undo", "Reverse a change."),
    "pin": ("pin:pin", "Keep entries out of every trim, or list those that are."),
    "unpin": ("pin:unpin", "Lift a pin or a remembered keep."),
    "hold": ("hold:hold", "Pause trim proposals during a migration."),
}


def build_app() -> App:
    app = App(
        name="memtend",
        help="Keep an AI agent's memory healthy. It proposes; you decide; all can be undone.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        print_error=False,
        exit_on_error=False,
        suppress_keyboard_interrupt=False,
    )
    for place, (name, (target, summary)) in enumerate(_COMMANDS.items()):
        app.command(f"memtend.cli.commands.{target}", name=name, help=summary, sort_key=place)

    @app.meta.default
    def launch(
        *words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
        home: Path | None = None,
        repo: Annotated[Path | None, Parameter(alias="--root", show=False)] = None,
        now: str | None = None,
        json: Annotated[bool, Parameter(negative=())] = False,
        dense: Annotated[bool, Parameter(negative=())] = False,
    ) -> object:
        """
        Parameters
        ----------
        home
            The agent's profile. Default: HERMES_HOME, else the one that hermes uses.
        now
            Judge ages and dates as of this ISO date or time.
        json
            Print one JSON envelope and nothing else.
        dense
            As --json, on one line and without null fields.
        """
        options = Options(
            home, clock.now() if now is None else clock.parse_time(now), json or dense
        )
        command, bound, injected = app.parse_args(words, print_error=False, exit_on_error=False)
        return command(*bound.args, **bound.kwargs, **dict.fromkeys(injected, options))

    return app


def run(arguments: Sequence[str]) -> int:
    # Read here, so that even a call that does not parse is answered in JSON.
    flags = set(takewhile(lambda word: word != "--", arguments))
    output = Output(json=bool({"--json", "--dense"} & flags), dense="--dense" in flags)
    try:
        result = build_app().meta(arguments, print_error=False, exit_on_error=False)
        return output.result(result) if isinstance(result, Result) else 0
    except MemtendError as error:
        return output.error(error)
    except CycloptsError as error:
        error.verbose = False
        return output.error(
            MemtendError("ERR_INVALID_FLAG", redact(str(error)), "See: memtend --help")
        )
    except BrokenPipeError:
        # The reader has left. Without this, Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return output.error(storage_error(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        if os.environ.get("MEMTEND_DEBUG"):
            raise
        advice = "This is a bug in memtend. MEMTEND_DEBUG=1 shows a traceback to report."
        return output.error(
            MemtendError("ERR_UNKNOWN", f"Unexpected {type(error).__name__}.", advice)
        )


def main() -> int:
    if sys.getfilesystemencoding() == "ascii":
        # Such a Python can neither read § in an argument nor name a note in Chinese.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-m", "memtend", *sys.argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    return run(sys.argv[1:])
