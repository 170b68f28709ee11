from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from memtend.cli.call import Argument, Call, Result, command
from memtend.cli.inputs import pairs_given
from memtend.cli.page import Page
from memtend.judge.choice import open_judge
from memtend.judge.comparison import Comparison
from memtend.judge.finding import excerpt
from memtend.judge.relation import RULES

_COLOURS = {"same": "green", "conflict": "red", "distinct": "cyan"}


@command(
    Argument("a", "one statement", nargs="?", metavar="A"),
    Argument("b", "another", nargs="?", metavar="B"),
    Argument("--pairs", "a file of JSON lines, each with a and b", metavar="FILE", type=Path),
)
def compare(call: Call, a: str | None, b: str | None, pairs: Path | None) -> Result:
    texts = pairs_given("compare", a, b, pairs)
    judge, redactor = open_judge(), call.redactor()
    results = [
        _without_secrets(result, first, redactor.text(first))
        for result, (first, _) in zip(judge.compare_all(texts), texts, strict=True)
    ]
    warnings = [judge.warning] if judge.warning else []
    data = {"judge": judge.name, "results": results, "warnings": warnings}
    shown = [(redactor.text(a), redactor.text(b)) for a, b in texts] if pairs else None
    return Result("compare.results", data, lambda: _page(results, shown, judge.name), warnings)


def _without_secrets(result: Comparison, text: str, safe: str) -> Comparison:
    """A credential is a hard fact too, but not one to print."""
    if not result.lost or safe == text:
        return result
    lost = (fact if fact.lower() in safe.lower() else "[redacted]" for fact in result.lost)
    return replace(result, lost=tuple(dict.fromkeys(lost)))


def _page(results: list[Comparison], pairs: Sequence[tuple[str, str]] | None, judge: str) -> Page:
    page = Page()
    for number, result in enumerate(results):
        quoted = "  ".join(excerpt(text, 40) for text in pairs[number]) if pairs else ""
        label = (f"{result.relation:<9}", f"bold {_COLOURS[result.relation]}")
        page.line(f"{result.confidence:.2f}  {quoted}".rstrip(), label=label)
        if result.lost:
            page.line(f"B lacks: {', '.join(result.lost)}", label=" " * 9)
    hint = " To judge by meaning too, run: memtend models fetch" if judge == RULES else ""
    return page.line((f"Judged by {judge}.{hint}", "dim"))
