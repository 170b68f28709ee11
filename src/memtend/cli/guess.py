"""Fill in `--agent` for a command that was typed without it, where there is no Hermes profile."""

from collections.abc import Sequence

from memtend.cli.output import client_in
from memtend.cli.parser import bare_words, split_options

_NEED_AN_AGENT = {
    *("audit", "trim", "status", "drift", "memory", "skills", "context"),
    *("pin", "unpin", "hold", "purge", "config", "doctor", "init"),
}
_DO_WITH_A_CORPUS = {
    *("review", "diff", "approve", "reject", "recall", "log", "undo", "prune", "serve"),
}
"""`tick` and `mcp` are in neither set: what starts them chooses their working directory."""


def with_agent(arguments: Sequence[str]) -> list[str]:
    """Give the arguments, led by `--agent` if one agent is plainly meant."""
    options = split_options(arguments)[0]
    name = next(iter(bare_words(options)), None)
    if name not in _NEED_AN_AGENT | _DO_WITH_A_CORPUS or {"-h", "--help"} & set(options):
        return list(arguments)
    agent = client_in(arguments).guess_agent(can_do_with_corpus=name in _DO_WITH_A_CORPUS)
    return ["--agent", agent, *arguments] if agent else list(arguments)
