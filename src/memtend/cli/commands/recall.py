from memtend.cli.call import Argument, Call, Result, command
from memtend.cli.page import Page
from memtend.review import recall as workflow


@command(
    Argument("query", "words to look for", nargs="+"),
    Argument("--limit", "the most hits to show (default: 10)", type=int, default=10, metavar="N"),
)
def recall(call: Call, query: list[str], limit: int) -> Result:
    host, corpus = call.stores()
    found = workflow.recall(host, " ".join(query), limit, corpus)
    return Result("recall.hits", found, lambda: _page(found))


def _page(found: workflow.Recall) -> Page:
    page = Page()
    for hit in found.hits:
        left = f"  left {hit.removed_at:%Y-%m-%d}" if hit.removed_at else ""
        if hit.event:
            left += f", event {hit.event}"
        page.line((hit.source, "bold"), (left, "dim"))
        page.line(hit.text, label="  ")
    return page if found.hits else page.line("Nothing that left memory matches.")
