"""The closed sets of memhtml's record format."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


TYPES = _words(
    "episodic semantic procedural agent_insight user_preference error_pattern verdict precedent "
    "arc task"
)
TASK_STATES = _words("todo doing blocked done")
RELS = _words(
    "supersedes contradicts caused_by leads_to part_of relates_to example_of supports "
    "laterally_related about_person authored_by from_session blocks subtask_of"
)
REPEATED = _words("entity tag alias")
# In the order that they are written. The first four are required.
METAS = _words(
    "type status created updated confidence importance content-hash author session prompt turn "
    "valid-from valid-until reprieves archived superseded-by needs-revision task-status due "
    "entity tag alias"
)
DATES = _words("created updated valid-from valid-until archived due")
