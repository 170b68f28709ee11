"""Compare two statements, verify a rewrite, and fetch the local models that help."""

from pathlib import Path

from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.client.texts import RULES, excerpt, read_pairs
from memtend.core.errors import MemtendError
from memtend.core.text import printable

_PAIRS = Argument("--pairs", "a file of JSON lines, each with a and b", metavar="FILE", type=Path)
_RELATIONS = {"same": "green", "conflict": "red", "distinct": "cyan"}
_OUTCOMES = {"faithful": "green", "doubtful": "yellow", "refused": "red"}
_CHECKERS = {"rules": "the rules", "local": "the local models", "model": "the chat model"}
_SOURCE = "a folder, or owner/name[@revision] on the model hub"


@command(
    Argument("a", "one statement", nargs="?", metavar="A"),
    Argument("b", "another", nargs="?", metavar="B"),
    _PAIRS,
)
def compare(call: Call, a: str | None, b: str | None, pairs: Path | None) -> Result:
    texts = _pairs_given("compare", a, b, pairs)
    done, redactor = call.client.texts.compare(texts), call.client.redactor()
    page = Page()
    for result, pair in zip(done.results, texts, strict=True):
        quoted = "  ".join(excerpt(redactor.text(text), 40) for text in pair) if pairs else ""
        label = (f"{result.relation:<9}", f"bold {_RELATIONS[result.relation]}")
        page.line(f"{result.confidence:.2f}  {quoted}".rstrip(), label=label)
        if result.lost:
            page.line(f"B lacks: {', '.join(result.lost)}", label=" " * 9)
    hint = " To judge by meaning too, run: memtend models fetch" if done.judge == RULES else ""
    page.line((f"Judged by {done.judge}.{hint}", "dim"))
    return Result("compare.results", done, page, done.warnings)


@command(
    Argument("old", "the text as it was", nargs="?", metavar="OLD"),
    Argument("new", "its rewrite", nargs="?", metavar="NEW"),
    _PAIRS,
    Argument("--model", "ask for a second opinion: hermes, command:CMD, openai:NAME and others"),
)
def verify(
    call: Call, old: str | None, new: str | None, pairs: Path | None, model: str | None
) -> Result:
    texts = _pairs_given("verify", old, new, pairs)
    done, redactor = call.client.texts.verify(texts, model), call.client.redactor()
    page = Page()
    for check, (_, text) in zip(done.results, texts, strict=True):
        checkers = " and ".join(_CHECKERS[checker] for checker in check.checked_by)
        label = (f"{check.outcome:<9}", f"bold {_OUTCOMES[check.outcome]}")
        title = f"{excerpt(redactor.text(text))} " if pairs else ""
        page.line(title, (f"checked by {checkers}", "dim"), label=label)
        for doubt in check.doubts:
            is_quoted = excerpt(doubt.text, 120) in doubt.why or doubt.kind == "length"
            quote = "" if is_quoted or not doubt.text else f"“{doubt.text}”: "
            page.line(quote + doubt.why, label=(f"  {doubt.kind:<12}", "dim"))
    if any(doubt.kind == "unchecked" for check in done.results for doubt in check.doubts):
        hint = "To check meaning, pass --model hermes, or run: memtend models fetch"
        page.line((hint, "dim"))
    return Result("verify.results", done, page, done.warnings)


@command(
    Argument("--from", "a folder that holds embedder/ and entailment/", metavar="DIR"),
    Argument("--embedder", f"the sentence embedding model: {_SOURCE}", metavar="SOURCE"),
    Argument("--entailment", f"the entailment (NLI) model: {_SOURCE}", metavar="SOURCE"),
    switch("--force", "fetch even a model that is already there"),
)
def fetch(call: Call, force: bool, **sources: str | None) -> Result:
    done = call.client.texts.fetch_models(
        sources, sources["from"], force=force, progress=lambda step: call.tell(Page().line(step))
    )
    page = Page()
    for model in done.models:
        state = "fetched" if model.fetched else "already there"
        size = f"  {model.bytes / 1e6:,.0f} MB, {state}"
        page.line(model.name, (size, "dim"), label=(f"{model.role:<12}", "bold"))
    page.line(f"They are in {done.folder}. compare, audit, trim and the gate now use them.")
    return Result("models.fetched", done, page)


def _pairs_given(
    name: str, a: str | None, b: str | None, file: Path | None
) -> list[tuple[str, str]]:
    """Give the two texts that the command `name` was given, or else the pairs in its file."""
    if file is not None and a is None:
        pairs = read_pairs(file)
    elif file is None and a is not None and b is not None:
        pairs = [(a, b)]
    else:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"{name} takes either two texts or a file of pairs.",
            f'Try: memtend {name} "The port is 5432." "The port is 6432."',
            f"Or: memtend {name} --pairs FILE",
        )
    return [(printable(first), printable(second)) for first, second in pairs]
