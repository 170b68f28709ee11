"""The entry point, and the one place where a failure becomes a message and an exit code."""

import gc
import io
import os
import sys
from collections.abc import Sequence

_INTERRUPTED = 130
_OBJECTS_PER_COLLECTION = 200_000


def run(arguments: Sequence[str]) -> int:
    # Imported here and not at the top, as a hook's call is answered without them.
    from dataclasses import replace

    from memtend.cli.guess import with_agent
    from memtend.cli.output import Output, client_in
    from memtend.cli.parser import dispatch, speaks_memhtml, split_options
    from memtend.core.errors import MemtendError, missing_extra, storage_error

    # Read here, so that even a call that does not parse is answered in JSON.
    flags = set(split_options(arguments)[0])
    is_json = bool({"--json", "--dense"} & flags) or speaks_memhtml(arguments, unless_terminal=True)
    output = Output(client_in(arguments), json=is_json, dense="--dense" in flags)
    try:
        arguments = with_agent(arguments)
        output = replace(output, client=client_in(arguments))
        result = dispatch(arguments)
        return output.result(result) if result else 0
    except SystemExit:  # after --help or --version
        return 0
    except MemtendError as error:
        return output.error(error)
    except BrokenPipeError:
        # The reader has left. Without this, Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return output.error(storage_error(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        if isinstance(error, ImportError) and (missing := missing_extra(error)):
            return output.error(missing)
        if os.environ.get("MEMTEND_DEBUG"):
            raise
        advice = "This is a bug in memtend. MEMTEND_DEBUG=1 shows a traceback to report."
        return output.error(
            MemtendError("ERR_UNKNOWN", f"Unexpected {type(error).__name__}.", advice)
        )


def _hook(agent: str, home: str | None) -> int:
    """Answer a hook without the parser, which would treble the time that each edit waits."""
    from memtend.agent.hooks import answer

    return answer.run(agent, home)


def main() -> int:
    if sys.getfilesystemencoding() == "ascii":
        # Such a Python can neither read § in an argument nor name a note in Chinese.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-m", "memtend", *sys.argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    # A command is short-lived: searching it for cycles would cost a tenth of its time.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    match sys.argv[1:]:
        case ["hook", "claude" | "codex" as agent]:
            status = _hook(agent, None)
        case ["hook", "claude" | "codex" as agent, "--home", home]:
            status = _hook(agent, home)
        case arguments:
            status = run(arguments)
    gc.freeze()
    return status
