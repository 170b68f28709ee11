"""Find the Python that Hermes runs in."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.hosts.host import Host

PYTHON_VARIABLE = "MEMTEND_HERMES_PYTHON"
"""Set by the owner, or else by our plugin and our job. `none` stops the search."""
SOURCE_VARIABLE = "MEMTEND_HERMES_SOURCE"
SYSTEM_CHECKOUTS = (Path("/usr/local/lib/hermes-agent"), Path("/opt/hermes"))

_LAUNCHER_BYTES = 65536
_WRAPPERS = 3
_PYTHON = re.compile(r"python[\d.]*")
_SOURCE_IN_CODE = re.compile(r"""sys\.path\.insert\(0, ['"](/[^'"]+)['"]\)""")
_PRINT_SOURCE = """
import importlib.util, os, sys
sys.path += sys.argv[1:]
print(os.path.dirname(importlib.util.find_spec("hermes_constants").origin))
"""


class HermesPython(Record, frozen=True):
    python: str
    source: str = ""
    """The folder of Hermes's modules, which some launchers add to the path themselves."""


def find_hermes(host: Host) -> HermesPython | None:
    """Find the first Python that has a Hermes with model access for plugins."""
    if os.name != "posix" or os.environ.get(PYTHON_VARIABLE) == "none":
        return None
    return next(filter(None, map(_confirmed, _candidates(host))), None)


def remember_hermes(host: Host) -> None:
    """Note where it is, for later runs that have another PATH or that Hermes did not start."""
    found = find_hermes(host)
    if found and found != _remembered(host):
        save_record(_record_path(host), found)


def known_source(host: Host) -> Path | None:
    """Give the folder of Hermes's modules, if that is known without a search."""
    if os.environ.get(PYTHON_VARIABLE) == "none":
        return None
    remembered = _remembered(host)
    named = (os.environ.get(SOURCE_VARIABLE), remembered and remembered.source)
    sources = (*(Path(name) for name in named if name), _checkout(host))
    return next((path for path in sources if os.path.isfile(path / "hermes_constants.py")), None)


def _candidates(host: Host) -> Iterator[HermesPython]:
    if named := os.environ.get(PYTHON_VARIABLE):
        yield HermesPython(named, os.environ.get(SOURCE_VARIABLE, ""))
    if remembered := _remembered(host):
        yield remembered
    for launcher in filter(None, [shutil.which("hermes"), Path.home() / ".local/bin/hermes"]):
        yield from _started_by(Path(launcher), _WRAPPERS)
    for checkout in (_checkout(host), Path.home() / ".hermes/hermes-agent", *SYSTEM_CHECKOUTS):
        for venv in ("venv", ".venv"):
            yield HermesPython(str(checkout / venv / "bin/python"), str(checkout))
    yield HermesPython(sys.executable)


def _started_by(launcher: Path, depth: int) -> Iterator[HermesPython]:
    """List the Pythons that a script names, itself or through another `hermes`. It is not run."""
    try:
        with launcher.open("rb") as file:
            text = os.fsdecode(file.read(_LAUNCHER_BYTES))
    except OSError:
        return
    if not text.startswith("#!") or "\0" in text:
        return
    words = list(_shell_words(text.removeprefix("#!")))
    in_code = _SOURCE_IN_CODE.search(" ".join(words))
    source = in_code[1] if in_code else str(launcher.resolve().parent)
    for word in words:
        path = os.path.expanduser(os.path.expandvars(word))
        name = os.path.basename(path)
        if _PYTHON.fullmatch(name):
            yield HermesPython(path, source)
        elif depth and name == "hermes" and os.path.isabs(path):
            yield from _started_by(Path(path), depth - 1)
    yield HermesPython(str(launcher.resolve().with_name("python")), source)


def _shell_words(text: str) -> Iterator[str]:
    """Split a script as far as it reads as shell, which a Python script does only at its top."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split = True
    with suppress(ValueError):
        yield from lexer


def _confirmed(candidate: HermesPython) -> HermesPython | None:
    if not (found := shutil.which(candidate.python)):
        return None
    python = os.path.abspath(found)  # not resolved: a venv's Python is a link
    try:
        printed = subprocess.run(
            [python, "-P", "-c", _PRINT_SOURCE, *filter(None, [candidate.source])],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=limits.HOOK_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    source = Path(os.fsdecode(printed).strip())
    return HermesPython(python, str(source)) if (source / "agent/plugin_llm.py").is_file() else None


def _remembered(host: Host) -> HermesPython | None:
    try:
        return load_record(_record_path(host), HermesPython)
    except MemtendError:
        return None


def _checkout(host: Host) -> Path:
    root = host.home.parent.parent if host.home.parent.name == "profiles" else host.home
    return root / "hermes-agent"


def _record_path(host: Host) -> Path:
    return host.cache / "hermes.json"
