from memtend.cli.call import Argument, Call, Result, command, positive
from memtend.cli.page import Page
from memtend.core.errors import MemtendError
from memtend.core.text import is_storable
from memtend.corpus.search import Hit, search_commit


@command(
    Argument("query", "words to look for", nargs="+"),
    Argument(
        "--limit", "the most hits to show (default: 10)", type=positive, default=10, metavar="N"
    ),
    Argument("--ref", "search this branch or commit instead"),
)
def search(call: Call, query: list[str], limit: int, ref: str | None) -> Result:
    words = " ".join(query)
    if not words.strip() or not is_storable(words):
        raise MemtendError("ERR_INVALID_FLAG", "A search needs words.", "Give some.")
    corpus = call.corpus()
    hits = search_commit(
        corpus, corpus.head() if ref is None else corpus.resolve(ref), words, limit
    )
    return Result("corpus.hits", {"hits": hits}, lambda: _page(hits))


def _page(hits: list[Hit]) -> Page:
    page = Page()
    for hit in hits:
        page.line((hit.title, "bold"), (f"\n{hit.path}", "dim"), label=f"{hit.score:5.1f}  ")
    return page if hits else page.line("No active record matches.")
