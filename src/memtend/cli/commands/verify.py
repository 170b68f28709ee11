from collections.abc import Sequence
from pathlib import Path

from memtend.cli.call import Argument, Call, Result, command
from memtend.cli.inputs import pairs_given
from memtend.cli.page import Page
from memtend.hosts.find import locate_if_any
from memtend.hosts.hermes.agent_model import open_text_model
from memtend.hosts.secrets import secrets_of
from memtend.judge.choice import open_judge
from memtend.judge.finding import excerpt
from memtend.judge.verify.check import Check, Rewrite
from memtend.judge.verify.verifier import Verifier
from memtend.models.chat import Model, Reply
from memtend.text.secrets.find import redact

_COLOURS = {"faithful": "green", "doubtful": "yellow", "refused": "red"}
_CHECKERS = {"rules": "the rules", "local": "the local models", "model": "the chat model"}


@command(
    Argument("old", "the text as it was", nargs="?", metavar="OLD"),
    Argument("new", "its rewrite", nargs="?", metavar="NEW"),
    Argument("--pairs", "a file of JSON lines, each with a and b", metavar="FILE", type=Path),
    Argument("--model", "ask for a second opinion: hermes, command:CMD, openai:NAME and others"),
)
def verify(
    call: Call, old: str | None, new: str | None, pairs: Path | None, model: str | None
) -> Result:
    texts = pairs_given("verify", old, new, pairs)
    judge, secrets = open_judge(), _secrets(call)
    verifier = Verifier(judge, secrets, _open(model, call) if model is not None else None)
    checks = verifier.check_all([Rewrite(*pair) for pair in texts])
    warnings = [*verifier.warnings, *filter(None, [judge.warning])]
    titles = [excerpt(redact(text, secrets)) for _, text in texts] if pairs else None
    data = {"results": checks, "warnings": warnings}
    return Result("verify.results", data, lambda: _page(checks, titles), warnings)


def _secrets(call: Call) -> frozenset[str]:
    """A mistyped --home must not send a text to a model with its secrets in it."""
    return secrets_of(call.host() if call.home else locate_if_any(None))


def _open(spec: str, call: Call) -> Model:
    # The fake model has no opinion, which shows how a failing one is handled.
    return open_text_model(spec, lambda *_: Reply('{"pairs": []}'), call.host)


def _page(checks: Sequence[Check], titles: Sequence[str] | None) -> Page:
    page = Page()
    for number, check in enumerate(checks):
        checkers = " and ".join(_CHECKERS[checker] for checker in check.checked_by)
        label = (f"{check.outcome:<9}", f"bold {_COLOURS[check.outcome]}")
        title = f"{titles[number]} " if titles else ""
        page.line(title, (f"checked by {checkers}", "dim"), label=label)
        for doubt in check.doubts:
            is_quoted = excerpt(doubt.text, 120) in doubt.why or doubt.kind == "length"
            quote = "" if is_quoted or not doubt.text else f"“{doubt.text}”: "
            page.line(quote + doubt.why, label=(f"  {doubt.kind:<12}", "dim"))
    if any(doubt.kind == "unchecked" for check in checks for doubt in check.doubts):
        page.line(("To check meaning, pass --model hermes, or run: memtend models fetch", "dim"))
    return page
