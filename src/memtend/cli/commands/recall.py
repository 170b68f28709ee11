from memtend.cli.call import Call, Result
from memtend.cli.page import Page
from memtend.review import recall as workflow


def recall(*query: str, limit: int = 10, call: Call) -> Result:
    """Find text that has left memory, best match first.

    Parameters
    ----------
    query
        Words to look for.
    limit
        The most hits to show.
    """
    found = workflow.recall(call.profile(), " ".join(query), limit)
    return Result("recall.hits", found, lambda: _page(found))


def _page(found: workflow.Recall) -> Page:
    page = Page()
    for hit in found.hits:
        page.line(
            (hit.source, "bold"), (f"  left {hit.removed_at:%Y-%m-%d}, event {hit.event}", "dim")
        )
        page.line(hit.text, label="  ")
    return page if found.hits else page.line("Nothing that left memory matches.")
