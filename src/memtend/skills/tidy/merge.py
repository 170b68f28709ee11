"""Check the text of a merged skill against its members, and make the change that proposes it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memtend.core import clock, limits
from memtend.core.records import new_id
from memtend.core.text import is_storable, unix_lines
from memtend.core.wording import first_few, listed
from memtend.gate.cautions import Caution
from memtend.hosts.library import DESCRIPTION_CHARS
from memtend.hosts.skills.recipe import SkillText, split_skill
from memtend.hosts.skills.skill_file import is_runnable, skill_problem
from memtend.hosts.staged import invalid
from memtend.judge.choice import open_judge
from memtend.judge.finding import excerpt
from memtend.judge.skills.accounting import Account, Claims, Lost, account_for
from memtend.judge.skills.contents import Contents
from memtend.judge.skills.disagreements import Disagreement, disagreements
from memtend.judge.skills.fields import joined_head, lost_fields
from memtend.judge.skills.passages import Passage, inline_commands, passages_in, wording_of
from memtend.judge.skills.union import Part, union
from memtend.judge.verify.verifier import Verifier
from memtend.models.chat import Model
from memtend.skills.tidy.members import Members
from memtend.skills.tidy.tidying import Tidying, seal_of
from memtend.store.skill_folders import SKILL_FILE
from memtend.text.diff import changed_lines
from memtend.text.secrets.find import find_secrets
from memtend.text.threats import dangerous_commands, hosts_in, injection, invisible_positions

OWNER = "the owner"
_QUOTED_CHARS = 300
_MOST_OF_A_KIND = 20
_NAMED = 8
_STOPS = tuple(".!?。！？")


class Written(NamedTuple):
    """A merged skill as its writer gives it."""

    text: str
    """A whole SKILL.md, or only its body. It may have placeholders where the members have."""
    description: str = ""
    claims: Claims = Claims()
    disagreements: Sequence[Disagreement] = ()
    by: str = ""
    """Who wrote it. Empty if the rules did."""


class Merge(NamedTuple):
    tidying: Tidying
    lost: list[Lost]
    account: Account


def joined_by_rules(members: Members) -> Written:
    first, *others = (Part(name, t.description, t.body) for name, t in members.texts.items())
    if description := _joined_description(members, [first, *others]):
        others = [other._replace(description="") for other in others]
    return Written(union(first, others), description)


def _joined_description(members: Members, parts: Sequence[Part]) -> str:
    """Join the descriptions if the agent would see them all, as it chooses a skill by that."""
    if (members.library.host_library.description_chars or DESCRIPTION_CHARS) < DESCRIPTION_CHARS:
        return ""
    distinct: dict[str, str] = {}
    for text in filter(None, (part.description for part in parts)):
        distinct.setdefault(wording_of(text), text if text.endswith(_STOPS) else f"{text}.")
    joined = " ".join(distinct.values())
    return joined if len(distinct) > 1 and len(joined) <= DESCRIPTION_CHARS else ""


def checked_merge(
    members: Members, written: Written, origin: str, reader: Model | None = None
) -> Merge:
    """Account for the members in the text, or refuse it. A `reader` judges what was reworded."""
    text = _whole_file(members, written)
    originals = "\n".join(skill.head + skill.body for skill in members.texts.values())
    added = "\n".join(changed_lines(originals, text)[1])
    _check_is_safe(members, text, originals, "" if written.by in ("", OWNER) else added)
    judge = open_judge()
    verifier = Verifier(judge, members.library.secrets, reader)
    shown = {name: _masked(members, skill) for name, skill in members.texts.items()}
    merged = _masked(members, split_skill(text))
    passages = {name: _passages(skill) for name, skill in shown.items()}
    account = account_for(passages, Contents(_passages(merged)), written.claims, verifier)
    fields = [
        Lost("field", field, skill=name)
        for name, skill in shown.items()
        for field in lost_fields(skill.fields, merged.fields)
    ]
    lost = [*account.lost, *fields, *members.left_behind]
    cautions = [
        *(Caution("lost", _as_lost(one)) for one in lost),
        *_asked([*written.disagreements, *disagreements(passages, judge)]),
        *(_doubts(account, verifier.warnings) if written.by else ()),
        *members.doubts(text),
        *_dangers(members, originals, added),
    ]
    heir, *absorbed = members.names
    files = {SKILL_FILE: text}
    tidying = Tidying(
        id=new_id(),
        kind="merge",
        skills=members.names,
        summary=f"merge {', '.join(absorbed)} into {heir}",
        created_at=clock.now(),
        origin=origin,
        folder=members.folder,
        files=files,
        copies=members.copies,
        moved=members.moved,
        leaving=tuple(source.folder for source in members.absorbed),
        bases=members.bases,
        seal=seal_of(files),
        notes=(*members.notes, *_notes(written, account, lost)),
        cautions=tuple(Caution(r.kind, members.masked(r.message)) for r in dict.fromkeys(cautions)),
    )
    return Merge(tidying, lost, account)


def _whole_file(members: Members, written: Written) -> str:
    """Give the SKILL.md. A text with no front matter gets that of the members, joined."""
    given = unix_lines(written.text).lstrip("\ufeff")
    if not is_storable(given + written.description) or not given.strip():
        raise invalid("the merged skill is empty, or is not text", "Give it as UTF-8.")
    if written.by:
        given = members.repointed(members.unmasked(given)).lstrip("\n")
    if written.by and given.startswith("---"):
        if (skill := split_skill(given)).flaw:
            raise invalid(
                f"the result is no valid {SKILL_FILE}: {skill.flaw.message}", "Correct it."
            )
        return joined_head(skill.head, (), {"name": members.declared_name}) + skill.body
    first, *others = members.texts.values()
    description = members.unmasked(" ".join(written.description.split())) or first.description
    replaced = {"name": members.declared_name, "description": description}
    alone = joined_head(first.head, (), replaced)
    joined = joined_head(first.head, [other.head for other in others], replaced)
    # A field of an absorbed skill must not narrow when the heir is offered.
    headers = members.library.host_library.headers
    offers = [
        [(bool(h.platforms), h.condition) for h in headers(f"{head}-", "")]
        for head in (alone, joined)
    ]
    return (joined if offers[0] == offers[1] else alone) + f"{given.rstrip()}\n"


def _check_is_safe(members: Members, text: str, originals: str, untrusted: str) -> None:
    if len(text) > limits.SKILL_CHARS:
        raise invalid(
            f"the merged skill would be over {limits.SKILL_CHARS:,} characters",
            "Slim its members first, with: memtend skills tidy",
        )
    if problem := skill_problem(text, members.library.host_library.longest_description):
        raise invalid(f"the result is no valid {SKILL_FILE}: {problem}", "Correct it.")
    runs_shell = members.library.host_library.runs_inline_shell()
    if is_runnable(text) or (runs_shell and inline_commands(text) - inline_commands(originals)):
        raise invalid("a merge cannot add anything that runs", "Keep to what the members say.")
    if (purpose := injection(untrusted)) and not injection(originals):
        raise invalid(f"it reads like an injected instruction: it {purpose}", "Leave that out.")


def _masked(members: Members, skill: SkillText) -> SkillText:
    """Hide its secrets. The front matter is parsed first, as a placeholder is not valid YAML."""

    def masked(value: object) -> object:
        if isinstance(value, dict):
            return {key: masked(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(masked, value))
        return members.masked(value) if isinstance(value, str) else value

    fields = {key: masked(value) for key, value in skill.fields.items()}
    return SkillText("", members.masked(skill.body), fields)


def _passages(skill: SkillText) -> list[Passage]:
    return [Passage("description", skill.description), *passages_in(f"\n{skill.body}")]


def _as_lost(lost: Lost) -> str:
    reason = f" Left out on purpose: {lost.why}" if lost.is_declared else f" {lost.why}"
    return f"Lost from {lost.skill} ({lost.kind}): “{lost.text}”{reason}".rstrip()


def _asked(found: Sequence[Disagreement]) -> Iterator[Caution]:
    told: list[str] = []
    for (one, other), quotes, question in found:
        if any(quote in earlier or earlier in quote for quote in quotes for earlier in told):
            continue
        told += quotes
        ours, theirs = (excerpt(quote, _QUOTED_CHARS) for quote in quotes)
        asked = question or "Which holds?"
        yield Caution("disagree", f"{one} says {ours}, and {other} says {theirs}. {asked}")


def _doubts(account: Account, warnings: Sequence[str]) -> Iterator[Caution]:
    doubts = {
        ("added", "No member has this code or path"): account.new_code,
        ("added", "No member says"): account.new_prose,
        ("reordered", "This step has moved ahead of one that it followed"): account.reordered,
        ("renumbered", "This cites a step whose number has changed"): account.miscited,
    }
    for (kind, start), texts in doubts.items():
        for quote in first_few([excerpt(text, _QUOTED_CHARS) for text in texts], _MOST_OF_A_KIND):
            yield Caution(kind, f"{start}: {quote}")
    if headings := list(map(excerpt, account.headings)):
        yield Caution("heading", f"These headings are gone: {listed(headings, _MOST_OF_A_KIND)}.")
    changes = [
        f"{excerpt(old, _QUOTED_CHARS)} became {excerpt(new, _QUOTED_CHARS)}"
        for old, new, *_ in account.unchecked
    ]
    for change in first_few(changes, _MOST_OF_A_KIND):
        yield Caution("unchecked", f"Only the words were compared, and not the meaning: {change}")
    yield from (Caution("unchecked", warning) for warning in warnings)


def _dangers(members: Members, originals: str, added: str) -> Iterator[Caution]:
    """Warn of what the merge brings that no member had, and of files that it leaves stale."""
    secrets = (added[s.start : s.end] for s in find_secrets(added, members.library.secrets))
    if any(secret not in originals for secret in secrets):
        yield Caution("secret", "It adds a credential.")
    if invisible_positions(added) and not invisible_positions(originals):
        yield Caution("threat", "It adds invisible or control characters.")
    if (purpose := injection(added)) and not injection(originals):
        yield Caution("threat", f"It reads like an injected instruction: it {purpose}.")
    if hosts := hosts_in(members.masked(added)) - hosts_in(originals):
        yield Caution("new_host", f"It adds the host {listed(sorted(hosts), _NAMED)}.")
    for purpose, words in dangerous_commands(added).items():
        if words not in originals.lower():
            yield Caution("dangerous_command", f"It adds a command that {purpose}.")


def _notes(written: Written, account: Account, lost: Sequence[Lost]) -> Iterator[str]:
    if written.by:
        yield f"Written by {written.by}."
    else:
        yield "Joined with no model: each distinct passage is kept once."
    if not lost:
        how = f", {account.reworded} of them in other words" if account.reworded else ""
        yield f"Every command, path and file of the members is kept, and every sentence{how}."
