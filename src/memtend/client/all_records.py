"""Gather the types for `memtend.client.records`. Importing this imports most of memtend."""

from typing import TYPE_CHECKING

from memtend.curate.branches import Branch, Discarded
from memtend.gate.cautions import Caution
from memtend.gate.decide import Decided, NotDecided
from memtend.gate.drift import Drift
from memtend.gate.drift_decide import Settled
from memtend.gate.queue import Evidence
from memtend.gate.queue import Shown as ShownWrite
from memtend.gate.submit import Submitted
from memtend.hosts.host import Host
from memtend.hosts.skills.dependants import Dependant
from memtend.hosts.staged import Subsystem
from memtend.review.changes import (
    Advice,
    Change,
    Contradicted,
    Diff,
    KindName,
    Member,
    Part,
    Plan,
    Room,
    Step,
)
from memtend.review.history import History
from memtend.review.panel import Control, Controls, MemoryReport, Opened, Shelved, SizeAt
from memtend.review.recall import Recall
from memtend.review.rewording import Rewordable
from memtend.review.status import Audited, Status
from memtend.review.trim_answer import Choice, Projected
from memtend.review.undo import Undone
from memtend.review.waiting import Backlog
from memtend.review.writes import StagedWrites
from memtend.skills.check import Checked as CheckedSkills
from memtend.skills.check import Finding as SkillFinding
from memtend.skills.check import Overlap
from memtend.skills.checkup import Checkup
from memtend.skills.discover import Asset, Listing, Loaded, Offer
from memtend.skills.heal.rounds import Healed
from memtend.skills.invoke import Ran, Reported
from memtend.skills.library import Problem, Skill
from memtend.skills.lifecycle import Changed
from memtend.skills.sweep import Swept
from memtend.skills.tidy.propose import Merged as MergedSkills
from memtend.skills.tidy.propose import Tidied
from memtend.skills.trial import Tried
from memtend.skills.uses import Uses
from memtend.store.ledger import Event
from memtend.text.secrets.redactor import Redactor
from memtend.trim.apply import Outcome
from memtend.trim.audit import Audit, Usage
from memtend.trim.entry import Entry
from memtend.trim.flags import Flag

if TYPE_CHECKING:  # no server needs these at its start, and some need an extra
    from memtend.corpus.inspection import Checked
    from memtend.corpus.memory import Memory
    from memtend.corpus.prune import Pruned as PrunedSessions
    from memtend.corpus.retiring import Archived as ArchivedRecord
    from memtend.corpus.search import Hit
    from memtend.corpus.writing import Started, Stored
    from memtend.curate.collapse.run import Collapsed
    from memtend.curate.head_gate import Gate
    from memtend.curate.merge import Merged
    from memtend.curate.run import Run
    from memtend.curate.show import Shown as ShownBranch
    from memtend.review.cleanup import Pruned, Purged
    from memtend.review.context import Context
    from memtend.review.repair import Repair
    from memtend.review.tick import Ticked

__all__ = [
    "Audit",
    "Audited",
    "Entry",
    "Flag",
    "MemoryReport",
    "SizeAt",
    "Status",
    "Submitted",
    "Usage",
]
__all__ += ["Backlog", "Caution", "Change", "Decided", "Diff", "Evidence", "KindName", "NotDecided"]
__all__ += ["Advice", "Contradicted", "Member", "Part", "Plan", "Room", "Step"]
__all__ += ["Drift", "Host", "Settled", "ShownWrite", "StagedWrites", "Subsystem"]
__all__ += ["Choice", "Control", "Controls", "Outcome", "Projected", "Redactor", "Ticked"]
__all__ += ["Context", "Event", "History", "Pruned", "Purged", "Recall", "Repair", "Undone"]
__all__ += ["Asset", "Changed", "Checkup", "Healed", "Listing", "Loaded", "Offer", "Opened"]
__all__ += ["Problem", "Ran", "Reported", "Shelved", "Skill", "Swept", "Tried"]
__all__ += ["CheckedSkills", "Dependant", "MergedSkills", "Overlap"]
__all__ += ["Rewordable", "SkillFinding", "Tidied", "Uses"]
__all__ += ["ArchivedRecord", "Checked", "Hit", "Memory", "PrunedSessions", "Started", "Stored"]
__all__ += ["Branch", "Collapsed", "Discarded", "Gate", "Merged", "Run", "ShownBranch"]
