"""Find the skills whose deletion waits for approval. A trim must not rely on one."""

from collections.abc import Iterable
from contextlib import suppress

from memtend.core.errors import MemtendError
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.store import pending


def leaving_skills(host: Host, skills: Iterable[Entry]) -> set[Entry]:
    if not (records := pending.read_queue(host, "skills")[0]):
        return set()
    from memtend.gate.writes import SkillWrite, write_of

    names = set[str]()
    for record in records:
        with suppress(MemtendError):
            write = write_of(record, host)
            steps = write.steps if isinstance(write, SkillWrite) else ()
            deletes = (step for step in steps if step.action == "delete" and not step.in_archive)
            names.update(step.name.rpartition("/")[2] for step in deletes)
    return {skill for skill in skills if not names.isdisjoint((skill.name, skill.folder_name))}
