import re

from msgspec.structs import replace

from memtend.cli.call import Argument, Call, Result, command
from memtend.cli.page import Page
from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.core.wording import counted
from memtend.corpus import inspection, writing
from memtend.corpus.compose import NewMemory, article_of
from memtend.corpus.locate import root_of
from memtend.corpus.memory import Memory, normal_entity
from memtend.corpus.vocabulary import TYPES


def entity(text: str) -> str:
    if (normal := normal_entity(text)) is None:
        raise ValueError(text)
    return normal


def confidence(text: str) -> float:
    if not 0 <= (number := float(text)) <= 1:
        raise ValueError(text)
    return number


@command()
def init(call: Call) -> Result:
    started = writing.init(root_of(call.repo))
    text = (
        f"Started a corpus in {started.root}."
        if started.created
        else f"{started.root} is already a corpus."
    )
    return Result("corpus.init", started, lambda: Page().line(text))


@command(
    Argument("--title", "it also names the file", required=True),
    Argument("--claim", "the one sentence that matters", required=True),
    Argument("--body", "a paragraph of detail; may be repeated", action="append", default=[]),
    Argument("--type", "default: semantic", choices=TYPES, default="semantic", metavar="TYPE"),
    Argument("--entity", "type:name; may be repeated", type=entity, action="append", default=[]),
    Argument("--tag", "may be repeated; the first chooses the folder", action="append", default=[]),
    Argument("--workspace", "file it under projects/", metavar="NAME"),
    Argument("--confidence", "from 0 to 1", type=confidence, metavar="X"),
    Argument("--path", "where to put it, instead of by memhtml's rules"),
)
def write(
    call: Call,
    title: str,
    claim: str,
    body: list[str],
    type: str,
    entity: list[str],
    tag: list[str],
    workspace: str | None,
    confidence: float | None,
    path: str | None,
) -> Result:
    from memtend.text.secrets.find import find_certain, find_secrets

    secrets = call.redactor().secrets
    names = "\n".join([*entity, workspace or "", path or ""])
    if find_secrets("\n".join([title, claim, *body, *tag]), secrets) or find_certain(
        names, secrets
    ):
        raise MemtendError(
            "ERR_INVALID_MEMORY",
            "It holds a credential, and git never forgets.",
            "Say where the credential is kept instead.",
        )
    paragraphs = [part for text in body for part in re.split(r"\n\s*\n", unix_lines(text))]
    article = article_of(claim, paragraphs)
    new = NewMemory(title, article, type, entity, tag, confidence=confidence, workspace=workspace)
    [stored] = writing.write(root_of(call.repo), [(new, path)])
    text = f"Wrote {stored.path}." if stored.created else f"{stored.path} already says this."
    return Result("corpus.written", stored, lambda: Page().line(text))


@command(Argument("path", "from the top of the corpus"), Argument("--ref", "a branch or commit"))
def read(call: Call, path: str, ref: str | None) -> Result:
    corpus = call.corpus()
    memory = inspection.read_memory(
        corpus, corpus.head() if ref is None else corpus.resolve(ref), path
    )
    if call.redactor().hides_any(memory.statement):
        memory = replace(memory, frame_key=None)  # in lower case, a secret is not recognised
    return Result("corpus.record", memory, lambda: _memory_page(memory))


@command()
def check(call: Call) -> Result:
    corpus = call.corpus()
    checked = inspection.check(corpus, corpus.head())

    def page() -> Page:
        lines = Page()
        for problem in checked.problems:
            lines.line(
                f"{problem.path}: {problem.message}", label=(f"{problem.kind:<12}", "yellow")
            )
        problems = counted(len(checked.problems), "problem") if checked.problems else "no problems"
        return lines.line(f"{checked.records:,} records, {problems}.")

    return Result("corpus.check", checked, page)


def _memory_page(memory: Memory) -> Page:
    facts = [memory.memory_type, memory.status, memory.created_at, *memory.entities, *memory.tags]
    page = Page().line((memory.title, "bold")).line((" · ".join(facts), "dim"))
    for edge in memory.links:
        page.line((f"{edge.rel} {edge.href}", "dim"))
    return page.line().line(memory.prose())
