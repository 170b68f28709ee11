"""Name where dropped text survives, and later check that it still does."""

import os
import re
from collections.abc import Iterable

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.text import decode
from memtend.hosts.contents import Contents
from memtend.hosts.host import Host
from memtend.hosts.notes import Reference
from memtend.judge.finding import Finding
from memtend.judge.passage import Passage, Statement, split_clauses
from memtend.judge.rot.debris import cut_debris, imported_titles
from memtend.judge.rot.history import git_url
from memtend.store.draft import Draft
from memtend.text.secrets.find import PLACEHOLDER, cut_secrets
from memtend.text.threats import strip_invisible
from memtend.trim.diagnosis import Source
from memtend.trim.entry import Entry
from memtend.trim.proposal import Item, Survivor
from memtend.trim.reliance import LiveSkills
from memtend.trim.snapshot import Snapshot

ARCHIVE = Survivor("archive", "memtend's archive")
_AMOUNT = re.compile(r"\W*\d+(?:[.,:]\d+)?\D{0,10}")


def find_survivor(
    snapshot: Snapshot, entry: Entry, finding: Finding, source: Source | None
) -> Survivor:
    evidence = snapshot.redact(finding.evidence)
    if isinstance(source, Entry):
        return Survivor("entry", source.name, evidence=evidence)
    if isinstance(source, Reference):
        return Survivor("file", str(source), snapshot.host.name_of(source.path), evidence)
    if finding.category != "dated":
        return ARCHIVE
    text = entry.body.quote(finding.dead)
    if url := git_url(Passage(text)):
        return Survivor("git", f"the git repository {url} (contacted on apply)", url)
    if sessions := snapshot.host.sessions_with(text):
        return Survivor("conversation", f"conversation {sessions[0]}", sessions[0], text)
    return ARCHIVE


def remote_problem(host: Host, survivor: Survivor) -> str | None:
    """Check a repository or a conversation. That is slow, so it comes before the locks."""
    if survivor.kind == "git":
        return _git_problem(survivor.reference)
    if survivor.kind == "conversation":
        sessions = host.sessions_with(survivor.evidence)
        return None if survivor.reference in sessions else f"{survivor.name} no longer holds it"
    return None


def local_problem(
    draft: Draft, skills: LiveSkills, survivor: Survivor, remaining: Iterable[str], original: str
) -> str | None:
    """Check an entry or a file. `remaining` are the entries that the edit of `original` leaves."""
    if survivor.kind == "entry":
        is_hidden = False
        for text in remaining:
            if _says(text, survivor.evidence):
                if text == original or not draft.host.why_hidden(text):
                    return None
                is_hidden = True
        if is_hidden:
            agent = draft.host.agent.title()
            return f"it relies on {survivor.name}, which {agent} would hide from the agent"
        return f"it relies on {survivor.name}, which has changed, is gone or goes in this batch"
    if survivor.kind == "file":
        path = draft.host.home / survivor.reference
        try:
            data = draft.read(path, limits.DOCUMENT_BYTES)
            if data is None:
                return f"{survivor.name} no longer exists"
            if not _holds(f"{path.parent.name}\n{decode(data, path)}", survivor.evidence):
                return f"{survivor.name} no longer holds it"
        except MemtendError as error:
            return f"{survivor.name} cannot be checked: {error.message.rstrip('.')}"
        if path.name == "SKILL.md" and (why := skills.why_unreliable(path.parent)):
            return f"{survivor.name} {why}"
    return None


def stand_ins(proposed: Iterable[Item], texts: Iterable[str]) -> list[str]:
    """Give the old entries that live on among these texts, in a wording that passed every check."""
    present = set(texts)
    return [i.current for i in proposed if i.check and not i.is_doubtful and i.new_text in present]


def facts_that_left(item: Item, files: Iterable[Contents]) -> tuple[str, ...]:
    """Give the facts that an item dropped and that the files no longer hold.

    A plain number or a "never" says something else in another entry, unless that is its twin.
    """
    memory = Passage("\n".join(file.text for file in files))
    twins = Passage("\n".join(s.evidence for s in item.survivors if s.kind == "entry"))

    def is_held(fact: Passage) -> bool:
        is_vague = fact.polarity or _AMOUNT.fullmatch(fact.text)
        return (twins if is_vague else memory).has_whole(fact.folded)

    return tuple(fact for fact in item.dropped if not is_held(Passage(fact)))


def _says(entry: str, evidence: str) -> bool:
    """Whether it has the same label and whole clauses. One added word can reverse a clause."""
    text = strip_invisible(cut_secrets(entry, ())).strip()
    # The evidence was taken from the entry without its debris, which may not have been cut yet.
    forms = {text, cut_debris(text).text, cut_debris(text, imported_titles([text, text])).text}
    return any(_has_clauses(Statement(form), evidence) for form in forms)


def _has_clauses(source: Statement, evidence: str) -> bool:
    label = source.label.text
    if not evidence.startswith(label):
        return False
    wanted = {clause.folded for clause in split_clauses(evidence.removeprefix(label))}
    return wanted <= {clause.folded for clause in source.clauses}


def _holds(text: str, evidence: str) -> bool:
    """Whether it has each clause word for word. A reworded source needs a new proposal."""
    source = Passage(strip_invisible(text))
    wanted = Statement(evidence.replace(PLACEHOLDER, "\n"))
    parts = [part.folded for part in (wanted.label, *wanted.clauses) if part.words]
    return all(map(source.has_whole, parts))


def _git_problem(url: str) -> str | None:
    import subprocess

    # The address comes from memory text: no helper programs, no prompts, no options.
    quiet = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_TERMINAL_PROMPT": "0"}
    try:
        answer = subprocess.run(
            ["git", "-c", "http.followRedirects=false", "ls-remote", "--", url, "HEAD"],
            env={**os.environ, **quiet},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            start_new_session=True,
            timeout=limits.GIT_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{url} could not be checked ({type(error).__name__})"
    return None if b"\tHEAD" in answer.stdout else f"{url} does not answer with its HEAD"
