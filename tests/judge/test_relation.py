import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.judge.choice import open_judge
from memtend.judge.relation import Judge

MEMORY_PAIRS = Path(__file__).parents[2] / "benchmarks/cases/pairs_tuning.jsonl"


def pairs(text):
    return [tuple(line.split(" | ")) for line in text.strip().splitlines()]


SAME = pairs("""
Postgres listens on port 5432. | The Postgres port is 5432.
Always run the tests before pushing. | Before pushing, always run the tests.
Never push to main. | Pushing to main is forbidden.
Do not push to main! | - **Don't** push to main
Prefers concise answers. | The user likes short replies.
Priya maintains the billing service. | The billing service is maintained by Priya.
The default branch is trunk. | trunk is the default branch.
The user's timezone is Europe/Lisbon. | The timezone of the user is Europe/Lisbon.
The timeout is one hour. | Timeout: 60 min
Keep twenty five copies. | Keep 25 copies.
The office closes at 6 pm. | The office closes at 18:00.
The lease ends on 2027-03-31. | The lease ends on March 31, 2027.
Use pnpm, not npm. | Use pnpm instead of npm.
Run `npm install` first. | Note: run npm install first.
Mel likes pottery, camping and running. | Mel likes camping, running and pottery.
Ann likes tea. Bo likes milk. | Bo likes milk. Ann likes tea.
缓存十分钟后过期。 | 缓存10分钟后过期
ユーザーは肉を食べない。 | ユーザーは肉を食べません。
Перед коммитом запускать тесты. | Запускать тесты перед коммитом.
""")
CONFLICT = pairs("""
Postgres listens on port 5432. | The Postgres port is 6432.
Always squash commits. | Never squash commits.
The cache expires after six minutes. | The cache expires after ten minutes.
The timeout is 30 seconds. | The timeout is 30 minutes.
The link carries 100 Mb. | The link carries 100 MB.
The job starts at 2 am. | The job starts at 2 pm.
Prune the roses late in winter. | Prune the roses late in summer.
Prefers tabs over spaces. | Prefers spaces over tabs.
Ana reports to Bruno. | Bruno reports to Ana.
Sync from /srv/a to /srv/b. | Sync from /srv/b to /srv/a.
Keep logs for 7 days and backups for 30 days. | Keep logs for 30 days and backups for 7 days.
Migrate before deploying. | Migrate after deploying.
Turn on the firewall. | Turn off the firewall.
The plugin is compatible. | The plugin is incompatible.
The data is in /srv/Data. | The data is in /srv/data.
The user lives in Porto. | The user lives in Madrid.
The default branch is main. | The default branch is master.
Never call late. Ann lives in Porto. | Never call late. Ann lives in Madrid.
Takes coffee with sugar. | Takes coffee without sugar.
缓存六分钟后过期。 | 缓存十分钟后过期。
用户喜欢喝咖啡。 | 用户不喜欢喝咖啡。
タイムアウトは六分です。 | タイムアウトは十分です。
定例会議は月曜日です。 | 定例会議は木曜日です。
La caché caduca a los seis minutos. | La caché caduca a los diez minutos.
Der Nutzer isst Fleisch. | Der Nutzer isst kein Fleisch.
""")
DISTINCT = pairs("""
The staging port is 5432. | The production port is 6432.
The read timeout is 30 seconds. | The write timeout is 60 seconds.
The rack is full. Server 1 is up. | The rack is full. Server 2 is up.
Server 1 is in the basement. | Server 2 is in the basement.
Ana lives in Porto. | Bruno lives in Madrid.
Never edit files in /etc/nginx. | Never edit files in /etc/postfix.
The user speaks German. | The user speaks Polish.
He prefers window seats. | She prefers window seats.
Use Python 3.9 for the importer. | Use Python 3.12 for the exporter.
测试环境端口是8080。 | 生产环境端口是80。
""")
NOT_SAME = pairs("""
Ann owns the repo. | Anne owns the repo.
Jon owns the repo. | John owns the repo.
Ann is Bo's manager. | Ann's manager is Bo.
Run `cp a b`. | Run `cp b a`.
Run `git push -f`. | Run `git push -F`.
Test the build. | Build the test.
Build and deploy. | Deploy and build.
Do not always retry. | Always do not retry.
Jon is hunting for a place to open his studio. | Jon is turning a hobby into a small business.
Use C++. | Use C#.
Raise the limit by 5. | Raise the limit to 5.
Use tabs or spaces. | Use tabs and spaces.
Ann was the lead. | Ann is the lead.
You must not restart it. | You need not restart it.
Only Ann deploys on Friday. | Ann deploys only on Friday.
Deploy from main. | Deploy only from main.
Use pnpm. | Always use pnpm.
Alert at latency > 100 ms. | Alert at latency < 100 ms.
The offset is -5. | The offset is 5.
It needs version 1.10. | It needs version 1.1.
Deploy on Friday ✅ | Deploy on Friday ❌
Notify Ana and Bruno. | Notify Ana.
小王的老板是小李。 | 小王是小李的老板。
""")
# Only a model that has read them can tell these apart.
NOT_SAME_BY_RULES = pairs("""
Ann invites Bo. | Ann is invited by Bo.
The service monitors. | The service is monitored.
Ann had a doctor. | Ann was a doctor.
Ann is the reviewer. | Ann is the review.
The tests must pass. | The tests pass.
Stop the app. Copy the db. | Copy the db. Stop the app.
Back up the db and restart the app on staging. | Back up the db on staging and restart the app.
Su hermano trabaja aquí. | Su hermana trabaja aquí.
田中が佐々木を評価する。 | 佐々木が田中を評価する。
""")


def both_ways(judge, a, b):
    return {result.relation for result in judge.compare_all([(a, b), (b, a)])}


@pytest.mark.parametrize(
    ("relation", "a", "b"),
    [
        (relation, *pair)
        for relation, cases in {"same": SAME, "conflict": CONFLICT, "distinct": DISTINCT}.items()
        for pair in cases
    ],
)
def test_rules(relation, a, b):
    assert both_ways(Judge(), a, b) == {relation}


@pytest.mark.parametrize(("a", "b"), NOT_SAME + NOT_SAME_BY_RULES)
def test_rules_keep_near_twins_apart(a, b):
    assert "same" not in both_ways(Judge(), a, b)


def test_rules_merge_no_memory_pair_wrongly():
    rows = map(json.loads, MEMORY_PAIRS.read_text("utf-8").splitlines())
    merged = [row for row in rows if Judge().compare(row["a"], row["b"]).relation == "same"]
    assert {row["label"] for row in merged} == {"same"}


@pytest.mark.parametrize(
    ("a", "b", "lost"),
    [
        ("Never use port 5432 on Monday.", "Use port 6432.", ("never", "5432", "Monday")),
        ("Wait six minutes for Maria.", "Wait a while.", ("six minutes", "Maria")),
        ("Run `make lint` in ~/app.", "Run the linter.", ("make lint", "~/app")),
        ("Wait 60 minutes, then call.", "Wait one hour.", ()),
    ],
)
def test_lost(a, b, lost):
    assert Judge().compare(a, b).lost == lost


WORDS = "not the of by is 's and , . : 3 ten May 2027 pm min `x` 十 的 は from to likes forbidden"
TEXTS = st.text() | st.lists(st.sampled_from(WORDS.split())).map(" ".join)


@given(TEXTS, TEXTS)
def test_any_text_can_be_judged(a, b):
    assert Judge().compare(a, a).relation == "same"
    assert 0 <= Judge().compare(a, b).confidence <= 1


def test_rules_load_no_model_library():
    code = (
        "import sys; from memtend.judge.choice import open_judge; judge = open_judge(); "
        "judge.compare('a', 'b'); print(judge.name, judge.vectors(['a']), 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "rules None False\n"


def test_a_model_cannot_merge_what_the_rules_veto(fetch_toys):
    fetch_toys("entailment")
    judge = open_judge()
    assert judge.compare("The build is sluggish.", "The build crawls.").relation == "same"
    assert [p for p in CONFLICT + NOT_SAME if "same" in both_ways(judge, *p)] == []


def test_a_model_cannot_set_two_subjects_in_conflict(fetch_toys):
    fetch_toys("contradiction")
    judge = open_judge()
    assert judge.compare("Lena is vegetarian.", "Lena grills steak.").relation == "conflict"
    assert [p for p in DISTINCT + SAME if "conflict" in both_ways(judge, *p)] == []


def test_a_model_is_not_asked_about_unrelated_or_overlong_texts(fetch_toys):
    fetch_toys("entailment")
    filler = "so very " * 150
    assert both_ways(open_judge(), "It is about cats.", "It is about trains.") == {"distinct"}
    assert both_ways(open_judge(), f"{filler}sluggish", f"{filler}weary") == {"distinct"}
