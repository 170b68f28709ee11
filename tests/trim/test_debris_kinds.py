"""Each kind of debris in many spellings, beside live text of the same shape."""

import pytest

from memtend.judge.rot.debris import cut_debris, doubt_about

OUTPUT = [
    "Files modified: api/routes.py (+40 -12), api/tests/test_routes.py (+9), .gitignore",
    "Archivos modificados: informe.md (+3 -1), datos/ventas.csv (+20 -0)",
    "modified:   site/index.html\nnew file:   site/logo.svg",
    "[main 5c1d9e2] tidy the footer\n 1 file changed, 2 deletions(-)",
    "diff --git a/run.sh b/run.sh\n--- a/run.sh\n+++ b/run.sh\n@@ -1,4 +1,5 @@",
    "1 file changed\nlint clean | exit status 0",
    "bash: line 1: pnpm: command not found",
    "cp: cannot stat 'out/report.pdf': No such file or directory",
    "curl: (28) Operation timed out after 30001 milliseconds",
    "make: *** [Makefile:31: site] Error 2",
    "fatal: unable to access 'https://git.example/shop.git/': Could not resolve host",
    "src/pump.c:88:5: error: expected declaration",
    "ModuleNotFoundError: No module named 'openpyxl'",
    "requests.exceptions.HTTPError: 503 Server Error",
    "ffmpeg: error: stream 0:1 ended early\n[... 48 more lines]",
    "Mar 14 06:25:01 shed systemd[1]: Started backup.service",
    "[14:02:51] [warn] heartbeat late by 4s",
    "WARNING:urllib3.connectionpool:Retrying after connection broken",
    'time=2026-04-02T09:00:11Z level=info msg="sync finished"',
    '192.0.2.9 - - [02/Apr/2026:09:00:11 +0000] "GET /health HTTP/1.1" 200 2',
    "status=ok exit_code=0 duration_ms=1840",
    "tool=web_search, tokens_used=912, elapsed=2.4s",
    "redis.exceptions.ConnectionError: Connection closed by server",
    "sqlite3.OperationalError: database is locked",
    "socket.timeout: timed out",
    "Files changed: menu.md (+8 -2), prices.csv (+1 -1). Exit code 0.",
    "[truncated: 50 of 1,284 lines]",
    "[Ausgabe gekürzt: 20 von 310 Zeilen]",
    "【输出已截断，共 900 行】",
    "[TODO: compléter avec {{adresse}}]",
    "## Coding Preferences",
]
WHOLE = [
    "## Trip\n- Destination: {{destination}}\n- Dates: TBD\n- Budget: ____",
    "### 客户档案\n- 姓名：（待填写）\n- 电话：（待填写）\n- 备注：TODO",
    "Nombre: {{name}}\nCiudad: {{city}}\nIdioma: {{lang}}",
    "**Project:** <project name>\n**Owner:** <owner>\n**Due:**",
    "# Заметки\n\n***",
    "## Last run\nexit code 137",
    "7|## Garden plan\n8|\n9|- beds:",
    "Goal: {goal}\nResult: {result}\nBlockers: (none noted)",
    "## Person\n- Name: <your name>\n- City: <your city>\n- Confidence: 0.3",
    "## 用户档案\n- 昵称：<请填写>\n- 偏好：<请填写>\n- 置信度：0.2",
    "(empty)",
    "undefined",
    "[object Object]",
    "TODO",
]
TAGGED = [
    ("[auto, confidence: 0.55] Cycles to work (source: message 212)", "Cycles to work"),
    ("Likes figs [confidence=0.8] and dates.", "Likes figs and dates."),
    ("Fährt Rad. (Quelle: Chat; Konfidenz: hoch)", "Fährt Rad."),
    ("Boit du thé vert (confiance : élevée, origine : résumé)", "Boit du thé vert"),
    ("猫を二匹飼っている。【信頼度：0.7、出典：会話】", "猫を二匹飼っている。"),
    ("周末爬山（来源：会话摘要，置信度：中）", "周末爬山"),
    ("Пьёт какао <!-- source: import, score: 0.62 -->", "Пьёт какао"),
    ("Plays the oboe. [source: session_20260311_0915]", "Plays the oboe."),
    ("Name: {{name}}\nAllergies: none\nCity: {{city}}", "Allergies: none"),
]
LOOK_ALIKES = [
    "KeyError: 'sku' means the export has no header row.",
    "ModuleNotFoundError: No module named 'yaml' → activate the venv",
    "ImportError: libGL.so.1 is missing on the Pi, apt install libgl1",
    "ImportError: caused by the old venv",
    "TimeoutError: just retry",
    "TimeoutError: bump 'timeout' in app.toml",
    "error: 500 from the shop is not our fault",
    "rsync: error 24 on every run",
    "2026-03-01 12:00:07 WARN never restart the pump",
    "Mia reads aloud (confidence: growing).",
    "PermissionError: 13 significa que el disco no está montado",
    "OSError: 28 说明磁盘满了",
    "fatal: refusing to merge 'main'\nThe cure is a fresh clone.",
    "bash: pnpm: command not found\nLösung: corepack enable",
    "If this comes up, remount the share.\nls: cannot access '/mnt/nas': Permission denied",
    "The nightly error is harmless.\ncurl: (28) Operation timed out",
    "Bei dieser Meldung neu starten:\ncurl: (7) Failed to connect",
    "Warning: the boiler takes 20 minutes to heat",
    "Error: 404 pages show the shop's logo",
    "rsync: exit code 24 is fine",
    "Backup | exit code 0\nPartial | exit code 24",
    "[INFO] The office closes at 17:00",
    "06:30:00 alarm, then the news",
    "Log lines look like this:\n[14:02:51] [warn] heartbeat late",
    "Files to back up: ledger.xlsx, contacts.csv",
    "Config files: app.toml, .env",
    "host=db.example port=5432 sslmode=require",
    "model=small max_tokens=400 temperature=0.2",
    "Yoga class. duration=45 room=B",
    "The gate camera detects people (conf=0.45, iou=0.5).",
    "The dose is 5 mg (source: Dr Amari).",
    "Rent is 900 (confirmed: yes, source: lease).",
    "Salary bands are in the safe (confidential: yes).",
    "Prefers the window seat (confidence: 0.4, ask again before booking).",
    "House espresso (origin: Kenya, score: 88%).",
    "Best essay so far (score: 0.92, marker: Ines).",
    "Cite sources like [source: message 12]",
    "New clients get this card.\nName: {{name}}\nPhone: {{phone}}\nCity: {{city}}",
    "## Handover format\n- Patient: {{patient}}\n- Ward: {{ward}}\n- Plan: {{plan}}",
    "## 周报模板\n- 本周：{{done}}\n- 下周：{{next}}\n- 风险：{{risks}}",
    "Branch: <ticket-id>\nCommit: <type>\nTag: <version>",
    "Subject: {{date}} digest\nGreeting: Dear {{name}}\nFooter: {{unsubscribe}}",
    "Venue: TBD\nCaterer: TBD\nBudget: 4,000",
    "TODO: renew the domain",
    "Allergies: none",
    "redis.exceptions.ConnectionError: restart the stopped container",
    "yaml.scanner.ScannerError: caused by tabs",
    "Mail subjects look like this: [Your order {{number}}]",
    "Keep to the subject format. [Your order {{number}}]",
    "Logs are long. [Output is truncated at 50 lines]",
    "Reads Dune. [50 of 412 pages]",
    "## Prefers short notes",
]
LIVE = ["Invoices go to Dana.", "Hóa đơn gửi vào thứ hai.", "周报发给老王。"]


@pytest.mark.parametrize("text", [*OUTPUT, *WHOLE])
def test_nothing_is_left_of_debris(text):
    rest, reason = cut_debris(text)
    assert (rest, bool(reason)) == ("", True)


@pytest.mark.parametrize("output", OUTPUT)
def test_output_goes_from_under_live_text(output):
    assert [cut_debris(f"{live}\n{output}").text for live in LIVE] == LIVE


@pytest.mark.parametrize(("text", "rest"), TAGGED)
def test_only_the_tag_or_the_blank_goes(text, rest):
    assert cut_debris(text).text == rest


@pytest.mark.parametrize("text", LOOK_ALIKES)
def test_live_text_of_the_same_shape_stays(text):
    assert cut_debris(text) == (text, "")


@pytest.mark.parametrize("text", ["# Diabetic", "## Vegan", "# 素食者", "# Left-handed"])
def test_a_heading_that_may_describe_the_person_is_a_question(home, text):
    home.write(text, f"{LIVE[0]}\n{text}", store="USER")
    alone, below = home.propose()["entries"]
    assert (alone["verdict"], alone["question"], below["verdict"]) == ("KEEP", True, "KEEP")


@pytest.mark.parametrize("text", ["## Preferences", "# 基本信息", "**Pets:**"])
def test_the_name_of_a_section_goes_from_the_notes_on_the_person(home, text):
    assert home.write(text, store="USER").propose()["entries"][0]["verdict"] == "REMOVE"


def test_an_entry_that_breaks_off_in_a_bracket_is_a_question():
    assert "breaks off" in doubt_about("The rest is handled as above (see the second")
    assert doubt_about("Signs off with a frown :(") is None
