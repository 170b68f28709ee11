"""Debris goes by its shape, in any language, and what only looks like it stays."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.judge.rot.debris import cut_debris
from tests.harness import RULE

TRACEBACK = (
    'Traceback (most recent call last):\n  File "sync.py", line 8, in main\n    pull()\n'
    "TimeoutError: no answer"
)
DEBRIS = [
    TRACEBACK,
    "TypeError: x is not a function\n    at run (app.js:4:2)\n    at main (app.js:9:1)",
    "$ df -h /srv\nFilesystem  Size  Used\n/dev/sda1   40G   12G",
    "3 files changed, 41 insertions(+), 2 deletions(-)",
    "Files changed: src/app.py, README.md",
    "Task t_81f2: queued",
    "2026-03-01 12:00:07 ERROR worker 3 failed, retrying",
    '{"success": true, "output": "ok"}',
    "===== 12 passed in 0.41s =====",
    "Process exited with code 1",
    "**Pronouns:** _(optional)_",
    "## Projects",
    "-----",
]
LIVE = [
    RULE,
    "Nunca envíes facturas sin su visto bueno.",
    "周报发给老王。",
    "Rechnungen gehen an Jo.",
]


@pytest.mark.parametrize(
    "text",
    [
        *DEBRIS,
        f"```\n{TRACEBACK}\n```",
        "$ journalctl -u web | tail -n 20",
        "pi@shed:~$ uptime",
        "Name: {{user_name}}",
        "City: <your city>",
        "**Hobbies:**",
        "## 项目",
    ],
)
def test_an_entry_of_debris_is_removed(home, text):
    item = home.write(RULE, text).propose()["entries"][1]
    assert (item["verdict"], item["categories"]) == ("REMOVE", ["debris"])


@pytest.mark.parametrize("debris", DEBRIS)
def test_only_the_debris_goes_from_a_live_entry(home, debris):
    items = home.write(*(f"{live}\n{debris}" for live in LIVE)).propose()["entries"]
    assert [(item["verdict"], item["replacement"]) for item in items] == [("TRIM", t) for t in LIVE]


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Drinks oolong [score=0.71 recalls=2 source=log.md:3-4]", "Drinks oolong"),
        ("Never use emoji (confidence: 0.9).", "Never use emoji."),
        ("[confianza: 0,8] Prefiere el tren.", "Prefiere el tren."),
        ("喜欢喝茶（置信度：0.8）", "喜欢喝茶"),
        ("14|Ships on Mondays.\n15|Packs on Sundays.", "Ships on Mondays.\nPacks on Sundays."),
        (f"{RULE}\n{TRACEBACK}\nAsk Jo first.", f"{RULE}\nAsk Jo first."),
        (f"{RULE} 2 files changed, 5 insertions(+)", RULE),
    ],
)
def test_debris_inside_an_entry(text, rest):
    assert cut_debris(text).text == rest


@pytest.mark.parametrize(
    "text",
    [
        "Deploy with:\n$ make deploy --prod",
        "Restart the bot like this.\n$ systemctl --user restart bot",
        "$ make deploy --prod\nRun this after each merge.",
        "$ make deploy --prod  # from main",
        "$ means Australian dollars",
        "Para desplegar:\n$ git pull --rebase\n$ make up\n./check.sh",
        "Release steps:\n$ cd /srv/app\n$ make up\n./check.sh",
        f"If you see this, restart the sync:\n{TRACEBACK}",
        f"This one is harmless.\n```\n{TRACEBACK}\n```",
        "Commit format: <type>: <subject>",
        "Branch names: <ticket-id>",
        "Mail subject: {{date}} digest",
        "Subject: [your ticket] short summary",
        "Status report:\n**Done:**\n**Next:**",
        "Weekly notes have these parts.\n## Done\n## Next",
        "Intake form:\nName: _(optional)_\nPhone: <your phone>",
        "End each mail with:\n---",
        "---\ntitle: x\n---",
        "Allergies: _(peanuts)_",
        "Diet: _(no pork?)_",
        "_Never deploy on a Friday._",
        "## Never touch prod",
        "# Name is Ines",
        "## Répondre en français",
        "**Vegetarian**",
        "Tag each claim like [confidence: high].",
        "Mark guesses with [confidence: low]",
        "The door camera runs YOLO (conf=0.45).",
        "Passed the exam (score: 92%).",
        "A healthy run ends with exit code 0.",
        'Health check answers:\n{"ok": true}',
        "Files changed: list them at the end.",
        "1|Ann|alto\n2|Bo|bass",
        "22|ssh\n443|web",
        "Settings > Privacy: location is off.",
    ],
)
def test_what_only_looks_like_debris_stays(text):
    assert cut_debris(text) == (text, "")


def test_the_title_of_an_imported_file_goes_but_a_subject_stays(home):
    entries = [
        "Long-term memory > Garden: beans climb the north fence.",
        "Long-term memory > Car: tyres are swapped in April.",
        "Client Acme > Billing: net 30.",
        "Client Acme > Contact: Jo.",
    ]
    assert [item["replacement"] for item in home.write(*entries).propose()["entries"]] == [
        "Garden: beans climb the north fence.",
        "Car: tyres are swapped in April.",
        None,
        None,
    ]


def test_a_file_written_back_with_line_numbers_is_mended(home):
    home.write(f"1|Uses pnpm.\n2|§\n3|{RULE}")
    proposal = home.propose()
    assert "Hermes sees 1 of its 2 entries" in proposal["warnings"][0]
    home.apply(proposal["menu"][0])
    assert home.entries() == ["Uses pnpm.", RULE]


@given(st.lists(st.sampled_from([*DEBRIS, *LIVE]) | st.text(max_size=9), max_size=6))
def test_cutting_only_ever_takes_characters_out(lines):
    text = "\n".join(lines).strip()
    characters = iter(text)
    assert all(character in characters for character in cut_debris(text).text)
