"""A small library with faults, two skills that do one job, and things that depend on them."""

import json
from datetime import timedelta

from memtend.core import clock

HEIR, ABSORBED = "pump-restart", "restart-well-pump"
OWN_COMMAND = "pumpctl prime --seconds 20"
REPEATED = "## Notes\n\nWrite each reading in the green book by the door, and date it.\n\n"
ERROR = "HTTP 410 from the tide server"


def plant_untidy(home):
    steps = "## Steps\n\n1. Close the inlet valve of the well pump.\n2. Run `pumpctl restart`.\n"
    wait = "\nWait {} seconds before you open the inlet valve again.\n"
    home.skill(HEIR, steps + wait.format(30), "Restart the well pump after a pressure fault.")
    home.skill(
        ABSORBED,
        f"{steps}3. Run `{OWN_COMMAND}`.\n{wait.format(90)}",
        "After a pressure fault, restart the well pump.",
    )
    home.skill("gauge-log", f"See [the scale](references/scale.md).\n\n{REPEATED * 2}", "Log rain.")
    home.skill("tides", "Run `curl https://tides.example/v1/today`.\n", "Fetch today's tides.")
    home.write(f"For the well, use the {ABSORBED} skill.")
    put_jobs(home, morning=[ABSORBED], billing=["send-invoices"])
    home.put("skill-bundles/water.yaml", f"name: water\nskills: [{ABSORBED}]\n")
    home.put("SOUL.md", f"When the taps run dry, load the {ABSORBED} skill.\n")
    failed = {"error_count": 2, "last_error": ERROR, "last_error_at": days_ago(1)}
    home.put("skills/.usage.json", json.dumps({"tides": failed | {"last_used_at": days_ago(3)}}))


def put_jobs(home, **skills):
    jobs = [{"id": name, "name": name, "skills": names} for name, names in skills.items()]
    home.put("cron/jobs.json", json.dumps({"jobs": jobs}))


def days_ago(days):
    return (clock.now() - timedelta(days=days)).isoformat()
