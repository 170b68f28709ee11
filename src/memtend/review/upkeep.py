"""The unattended jobs, and when each is due. None of them approves or merges anything."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from memtend.core.records import Record
from memtend.core.settings import read_switch
from memtend.core.text import digest
from memtend.core.wording import listed
from memtend.corpus.locate import checked_out_root, open_corpus
from memtend.curate.branches import PREFIX, session_of, waiting_branches
from memtend.hosts.host import Host
from memtend.hosts.settings import Settings
from memtend.hosts.skills.folders import live_folders
from memtend.hosts.staged import BACKGROUND
from memtend.skills.settings import is_admitted, read_policy
from memtend.store.pending import record_ids
from memtend.trim.audit import audit
from memtend.trim.entry import entry_name
from memtend.trim.proposal import open_proposal

_NIGHT_BEGINS = timedelta(minutes=30)  # after midnight, UTC
_WEEK = 7
_TICK = "tick"
"""The origin of the changes to skills that it proposes."""
_TOLD_ELSEWHERE = ("failing", "never_used")
_URGENT = {"secret": "holds a credential", "threat": "reads like an injected instruction"}


class Notice(Record, frozen=True):
    key: str
    """The owner hears of a key once, for as long as it keeps coming up."""
    text: str


class Done(Record, frozen=True):
    outcome: Literal["ran", "skipped", "failed"]
    detail: str
    notices: tuple[Notice, ...] = ()
    made: str | None = None
    """The proposal or branch that it left for review."""


class LastRun(Record, frozen=True):
    at: datetime
    as_of: datetime
    done: Done


@dataclass(frozen=True)
class Turn:
    """What a job is given."""

    host: Host
    repo: Path | None
    config: Settings
    now: datetime
    last: LastRun | None

    def has_waited(self, nights: int) -> bool:
        """Whether so many nights have passed. A run that is dated ahead holds nothing up."""
        return self.last is None or not 0 <= night(self.now) - night(self.last.as_of) < nights

    @property
    def is_weekly_due(self) -> bool:
        """Whether a week has passed since it ran, or a night since it was skipped or failed."""
        return self.has_waited(_WEEK if self.ended("ran") else 1)

    def ended(self, outcome: str) -> bool:
        return self.last is not None and self.last.done.outcome == outcome


def night(moment: datetime) -> int:
    """Number the night. The number goes up by one at 00:30 UTC."""
    return (moment - datetime(1970, 1, 1, tzinfo=UTC) - _NIGHT_BEGINS).days


def _audit(turn: Turn) -> Done | None:
    if not (turn.has_waited(1) or turn.ended("failed")):
        return None
    report = audit(turn.host, turn.now)
    urgent = [
        f"{entry_name(plain_path(flag.store), flag.index)} {_URGENT[flag.category]}. "
        f"See: memtend {'trim --force' if flag.index else 'audit'}"
        for flag in report.flags
        if flag.category in _URGENT
    ]
    cut = Counter(f.store for f in report.flags if f.is_lost_rule and turn.host.project)
    urgent += (
        f"{turn.host.title} never sees {'a rule' if count == 1 else f'{count:,} rules'} "
        f"of {plain_path(store)}. See: memtend audit"
        for store, count in cut.items()
    )
    notices = (*(Notice(text, text) for text in urgent), *map(_lasting, report.warnings))
    return Done("ran", f"Flags: {len(report.flags)}.", notices)


def _trim(turn: Turn) -> Done | None:
    """Make a proposal once a week at most. After a skip, look again the next night."""
    model = turn.config.model_for("trim")
    is_free_to_retry = turn.ended("failed") and not model
    if not (turn.is_weekly_due or is_free_to_retry):
        return None
    waiting, _ = open_proposal(turn.host)
    is_recent = waiting and 0 <= night(turn.now) - night(waiting.created_at) < _WEEK
    if waiting and is_recent and not (turn.last and turn.last.done.made == waiting.id):
        return Done("skipped", f"Proposal {waiting.id} of this week still waits.")
    from memtend.review.model_trim import is_trimming, trim_with

    if is_trimming(turn.host):
        return Done("skipped", "Another trim is at work.")
    seconds = turn.host.job_seconds() / 2  # the digest must still get out
    trimmed = trim_with(model, turn.host, turn.now, checked_out_root(turn.repo), seconds=seconds)
    proposal = trimmed.proposal
    if proposal.skipped:
        return Done("skipped", proposal.skipped)
    notices = tuple(map(_lasting, (*trimmed.warnings, *proposal.warnings)))
    # A slip in the setting is soon mended, so the model gets its turn the next night.
    is_misnamed = trimmed.unopened and trimmed.unopened.code == "ERR_INVALID_FLAG"
    detail = f"Proposal {proposal.id}."
    return Done("failed" if is_misnamed else "ran", detail, notices, proposal.id)


def _advise(turn: Turn) -> Done | None:
    """Have a model advise on new memory writes, once a night. It pays only for one that is set."""
    model = turn.config.model_for("review")
    if not (model and turn.has_waited(1) and record_ids(turn.host, "memory")):
        return None
    from memtend.models.chat import calls_end_within
    from memtend.review.model_advice import advise

    with calls_end_within(turn.host.job_seconds() / 4):
        consulted = advise(turn.host, model)
    if not consulted.asked:
        return None
    notices = tuple(map(_lasting, consulted.warnings))
    return Done(
        "ran" if consulted.answered else "failed", f"Writes: {consulted.answered}.", notices
    )


def _sweep(turn: Turn) -> Done | None:
    """Sweep the skills. Once due, it is tried at every tick, as it waits for an idle agent."""
    policy = read_policy(turn.config)
    since = turn.now - turn.last.as_of if turn.last and turn.ended("ran") else policy.interval
    if not policy.is_enabled or timedelta(0) <= since < policy.interval:
        return None
    from memtend.skills.sweep import sweep

    swept = sweep(turn.host, turn.now)
    if swept.report is None:
        return Done("skipped", str(swept.reason))
    notices = list(map(_lasting, swept.warnings))
    if swept.changes:
        changes = listed([f"{plain_name(c.name)} to {c.to}" for c in swept.changes], 5)
        text = f"The next sweep will move {changes}. To spare one: memtend skills pin NAME"
        if swept.ran:
            text = f"The sweep moved {changes}. To take it back: memtend undo {swept.events[0]}"
        notices.append(Notice(text, text))
    for failing in swept.report.failing:
        text = f"The skill {plain_name(failing.name)} is failing. See: memtend skills heal"
        notices.append(Notice(text, text))
    detail = f"Changes: {len(swept.changes)}." if swept.ran else "The first sweep only reports."
    return Done("ran", detail, tuple(notices))


def _tidy(turn: Turn) -> Done | None:
    """Check the skills once a week, and propose changes. It pays only for a model that is set."""
    is_wanted = read_switch(turn.config.get("memtend.tidy"), unset=True)
    if not (is_wanted and turn.is_weekly_due and any(live_folders(turn.host.library))):
        return None
    if not is_admitted(turn.config, BACKGROUND):
        return Done("skipped", "The kill switch is thrown.")
    from memtend.models.chat import calls_end_within
    from memtend.models.spec import NONE
    from memtend.review.model_tidy import only_tidy
    from memtend.skills.check import check_skills
    from memtend.skills.tidy.propose import tidy

    seconds = turn.host.job_seconds() / 4  # the digest must still get out
    with only_tidy(turn.host), calls_end_within(seconds):
        tidied = tidy(turn.host, turn.now, _TICK, model=turn.config.model_for("tidy") or NONE)
    left = (one for one in check_skills(turn.host, turn.now).findings if not one.fixable)
    skills: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for finding in (one for one in left if one.kind not in _TOLD_ELSEWHERE):
        skills[finding.kind.replace("_", " ")][plain_name(finding.skill)] = None
    faults = "; ".join(f"{kind} in {listed(list(names), 3)}" for kind, names in skills.items())
    notices = list(map(_lasting, tidied.warnings))
    if faults:
        text = f"Faults in skills, for memtend skills check to show: {faults}"
        notices.append(Notice(digest(repr(dict(skills))), text))
    return Done("ran", f"Proposals: {sum(one.is_new for one in tidied.changes)}.", tuple(notices))


def _heal(turn: Turn) -> Done | None:
    model = turn.config.model_for("heal")
    is_wanted = read_switch(turn.config.get("memtend.heal"), unset=bool(model))
    if not (is_wanted and turn.has_waited(1)):
        return None
    if not is_admitted(turn.config, BACKGROUND):
        return Done("skipped", "The kill switch is thrown.")
    from memtend.skills.heal.rounds import heal

    healed = heal(turn.host, None, model)
    failing = (s for s in healed.skills if s.outcome not in ("patched", "healthy", "waiting"))
    names = (plain_name(skill.name) for skill in failing)
    texts = (f"Healing did not mend {name}. See why: memtend skills heal {name}" for name in names)
    return Done("ran", f"Patches: {len(healed.patches)}.", tuple(Notice(t, t) for t in texts))


def _curate(turn: Turn) -> Done | None:
    model = turn.config.model_for("curate") or os.environ.get("MEMHTML_CURATOR_MODEL", "").strip()
    if not (model and turn.is_weekly_due):
        return None
    from memtend.corpus.sessions import read_log
    from memtend.curate.run import Options, run

    corpus, ref = open_corpus(turn.repo), f"{PREFIX}{turn.now.astimezone(UTC):%Y-%m-%d}"
    if waiting := waiting_branches(corpus):
        return Done("skipped", f"{waiting[0].ref} still waits.")
    if corpus.git.tip(ref) or read_log(corpus, session_of(ref)):
        return Done("skipped", f"There has already been a run on {ref}.")
    result = run(
        turn.repo,
        Options(model=model, home=turn.host.location, agent=turn.host.agent, ref=ref),
        turn.now,
    )
    if result.commit is None:
        return Done("ran", "Nothing to change.")
    return Done("ran", f"Branch {ref}.", made=ref)


def _prune(turn: Turn) -> Done | None:
    if not turn.is_weekly_due:
        return None
    from memtend.review.cleanup import prune

    return Done("ran", f"Files removed: {len(prune(turn.host, turn.now).removed)}.")


def plain_name(name: str) -> str:
    """Make a name that an agent chose safe for a chat: no link, mention or command."""
    return re.sub(r"[^\w.-]", "?", name)[:64]


def plain_path(name: str) -> str:
    return "/".join(map(plain_name, name.split("/")))


def _lasting(warning: str) -> Notice:
    """Key a warning without its numbers: a file that goes from 91% to 93% full is no news."""
    return Notice(re.sub(r"[\d,]+", "", warning), warning)


Job = Callable[[Turn], Done | None]
"""It gives None if it is not due."""

# In order: the trim's skip rules read the audit, and a skill with a waiting patch does not age.
JOBS: dict[str, Job] = {
    "audit": _audit,
    "trim": _trim,
    "heal": _heal,
    "sweep": _sweep,
    "tidy": _tidy,
    "advise": _advise,
    "curate": _curate,
    "prune": _prune,
}
