"""Each file that people edit, in each form that they save it in."""

import json
import re
import unicodedata

import pytest

from memtend.core.errors import MemtendError
from memtend.corpus.settings import Settings, read_settings
from memtend.corpus.store import Corpus
from memtend.curate.charter import read_charter
from memtend.curate.collapse.plan import read_plan
from memtend.curate.collapse.rulings import read_rulings
from memtend.hosts.hermes.config import read_config
from tests.corpus.repo import record
from tests.harness import FACT, RULE

CAFE = "Café Ørsted opens at 六."
FORMS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed-line-ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "trailing-spaces": lambda text: text.replace("\n", " \n").encode(),
    "trailing-blank-lines": lambda text: f"{text}\n  \n\n".encode(),
}
RULING = {"path": "areas/a.html", "verdict": "fold", "theme": CAFE}
LINE = json.dumps(RULING, ensure_ascii=False)
PLAN = {"sha": "0", "tag": CAFE, "archiveYear": "2026", "options": {}, "totals": {}, "clusters": []}


def as_json(fields):
    return json.dumps(fields, indent=2, ensure_ascii=False) + "\n"


def entry(home, _):
    return home.run("memory", "list").data["entries"][1]["text"]


def setting(home, _):
    assert home.run("config", "set", "memory.user_char_limit", "9").status == 0
    return home.run("config", "get", "memory.provider").data["value"]


def staged(home, _):
    assert home.run("memory", "approve", "ab").status == 0
    return home.entries()[0]


def charter(_, path):
    return read_charter(path, "", Settings()).text.splitlines()[1].strip()


FILES = {
    "memories/MEMORY.md": (f"{RULE}\n§\n{CAFE}\n§\n{FACT}\n", entry),
    "memories/USER.md": (f"{RULE}\n§\n{CAFE}\n", entry),
    "config.yaml": (f"# Mine, é\nmemory:\n  provider: {CAFE}\n", setting),
    "skills/a/SKILL.md": (
        f"---\nname: a\ndescription: {CAFE}\n---\n\nText.\n",
        lambda home, _: home.show("a")["description"],
    ),
    "pending/memory/ab.json": (as_json({"payload": {"action": "add", "content": CAFE}}), staged),
    "rulings.jsonl": (f"{LINE}\n" * 3, lambda _, path: read_rulings(path)["areas/a.html"].theme),
    "plan.json": (as_json(PLAN), lambda _, path: read_plan(path).tag),
    "charter.md": (f"# Charter\n{CAFE}\nBe brief.\n", charter),
    "memhtml.config.json": (
        as_json({"writeBar": {"refusedTypes": [{"type": "task", "reason": CAFE}]}}),
        lambda home, _: read_settings(Corpus(home.path)).refused["task"],
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", FILES)
def test_a_saved_form_reads_as_the_clean_file(home, name, form):
    text, read = FILES[name]
    path = home.put(name, "")
    path.write_bytes(FORMS[form](text))
    assert read(home, path) == CAFE


@pytest.mark.parametrize("form", FORMS)
def test_a_record_reads_alike_in_each_form_but_utf_16(repo, form):
    repo.commit({"areas/a.html": FORMS[form](record(CAFE)), "areas/b.html": record(CAFE)})
    ran = repo.run("corpus", "read", "areas/a.html")
    if form.startswith("utf-16"):
        assert "save it as UTF-8" in ran.envelope["error"]
    else:
        assert ran.data["contentHash"] == repo.read("areas/b.html")["contentHash"]


@pytest.mark.parametrize(
    "text",
    [
        f"```jsonl\n{LINE}\n```\n",
        f"// mine\n# also mine\n{LINE}\n",
        f"{LINE},\n{LINE}\n",
        as_json([RULING]),
        unicodedata.normalize("NFD", LINE),
        LINE.replace(" opens", "\xa0opens")
        .replace("fold", " Fold")
        .replace("areas/", "./areas\\\\"),
    ],
    ids=["fenced", "comments", "commas", "list", "accents-apart", "typed"],
)
def test_rulings_read_alike_however_they_were_pasted(home, text):
    assert read_rulings(home.put("a", text)) == read_rulings(home.put("b", LINE))


def test_whole_numbers_may_have_a_point(home):
    home.put("memhtml.config.json", '{"curator": {"placementQuota": 12.0}}')
    assert read_settings(Corpus(home.path)).curator.placement_quota == 12
    plan = home.put("plan.json", as_json(PLAN | {"format": "1", "options": {"knn": 3.0}}))
    assert read_plan(plan).options.knn == 3


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("config.yaml", "```yaml\nmemory: {}\n```", "line 1: it has a code fence"),
        ("config.yaml", "memory:\n\ta: 1\n", "line 2: it is indented with a tab"),
        ("config.yaml", "memory:\n  a: 1\n  b:\xa02\n  c: 3\n", "line 3: it has a no-break space"),
        ("config.yaml", "memory:\n  b:\xa02\n  c: 3\n", "line 2: it has a no-break space"),
        ("memhtml.config.json", "// mine\n{}", "line 1: it has a // or /* comment"),
        ("memhtml.config.json", '{\n"curator": {},\n}', "line 3: trailing comma"),
        ("memhtml.config.json", "{\n  “curator”: {}\n}", "line 2: it has curly quotes"),
        ("plan.json", "```json\n{}\n```", "line 1: it has a code fence"),
        ("plan.json", "\n", "it is empty"),
        ("rulings.jsonl", f"{LINE}\n\n{LINE[:20]}", "line 3: input data was truncated"),
        ("rulings.jsonl", as_json([RULING, RULING | {"verdict": "drop"}]), "item 2: Invalid"),
    ],
    ids=range(11),
)
def test_a_refusal_names_the_place_and_the_cause(home, name, text, cause):
    readers = {"config.yaml": lambda home, _: read_config(home.profile)}
    with pytest.raises(MemtendError, match=re.escape(cause)):
        readers.get(name, FILES[name][1])(home, home.put(name, text))


def test_a_ruling_finds_its_record_whatever_the_accents_or_is_reported(home, repo):
    repo.commit({"areas/café.html": record(CAFE), "areas/b.html": record(RULE)})
    rulings = [
        {"path": unicodedata.normalize("NFD", "areas/café.html"), "verdict": "archive"},
        {"path": "areas/typo.html", "verdict": "keep"},
        {"path": "areas/b.html", "verdict": "fold"},
    ]
    ran = repo.run("curate", "collapse", "--dry-run", "--rulings", home.put("r", as_json(rulings)))
    assert [cluster["anchor"] for cluster in ran.data["plan"]["clusters"]] == ["areas/café.html"]
    assert re.findall(r"such as (\S+)\.", " ".join(ran.err.split())) == [
        "areas/typo.html",
        "areas/b.html",
    ]
