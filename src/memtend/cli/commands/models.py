import os

from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.models.local import fetch as workflow
from memtend.models.local.installed import ROLES, Role

_SOURCE = "a folder, or owner/name[@revision] on the model hub"


@command(
    Argument("--from", "a folder that holds embedder/ and entailment/", metavar="DIR"),
    Argument("--embedder", f"the sentence embedding model: {_SOURCE}", metavar="SOURCE"),
    Argument("--entailment", f"the entailment (NLI) model: {_SOURCE}", metavar="SOURCE"),
    switch("--force", "fetch even a model that is already there"),
)
def fetch(call: Call, force: bool, **sources: str | None) -> Result:
    chosen: dict[Role, str] = {}
    for role in ROLES:
        if (source := sources[role]) is not None:
            chosen[role] = source
        elif (folder := sources["from"]) is not None:
            # Absolute, so that a mistyped folder is never taken for a name on the hub.
            chosen[role] = os.path.abspath(os.path.expanduser(os.path.join(folder, role)))
    done = workflow.fetch(chosen, force=force, progress=lambda step: call.tell(Page().line(step)))
    return Result("models.fetched", done, lambda: _page(done))


def _page(done: workflow.Fetch) -> Page:
    page = Page()
    for model in done.models:
        state = "fetched" if model.fetched else "already there"
        page.line(
            model.name,
            (f"  {model.bytes / 1e6:,.0f} MB, {state}", "dim"),
            label=(f"{model.role:<12}", "bold"),
        )
    return page.line(f"They are in {done.folder}. compare, audit, trim and the gate now use them.")
