from memtend.review.undo import undo
from tests.harness import skill_text
from tests.skills.test_repoint import merge

_CREATE = """
from cron.jobs import create_job
result = create_job("Do it.", "every 1h", name="billing", skills=["old-bills"])["id"]
"""
_RUN = """
from cron.jobs import get_job, mark_job_run
try:
    from cron.scheduler_prompt import _build_job_prompt
except ImportError:
    from cron.scheduler import _build_job_prompt
mark_job_run(given, True)
job = get_job(given)
result = [_build_job_prompt(job), job["repeat"]["completed"]]
"""


def test_a_job_gets_the_heirs_instructions_and_after_an_undo_its_own(home, hermes):
    home.put("skills/money/old-bills/SKILL.md", skill_text("old-bills", "Pay by cheque."))
    home.put("skills/money/old-bills/references/notes.md", "Notes.")
    home.put("skills/work/books/SKILL.md", skill_text("books", "Pay, and keep the books."))
    job = hermes(home, _CREATE)
    merge(home)
    prompt, _ = hermes(home, _RUN, job)
    assert "keep the books" in prompt and "could not be found" not in prompt
    assert undo(home.profile).held == ()
    prompt, runs = hermes(home, _RUN, job)
    assert ("Pay by cheque" in prompt, runs) == (True, 2)
