"""An exit hides credentials, and changes nothing that a script, a model or a reviewer needs."""

import json
import shlex

import pytest

from benchmarks.drift_cases import serve
from memtend.api import Memtend, MemtendError
from memtend.cli.page import Page
from memtend.text.secrets.find import PLACEHOLDER, Fingerprint
from memtend.text.secrets.redactor import Redactor
from tests.corpus.repo import record
from tests.harness import TOKEN
from tests.models.server import model_server

VALUE = 'plum & "Tree" 4417'


@pytest.fixture(autouse=True)
def _env_file(home):
    home.put(".env", f"MAIL_PASSWORD='{VALUE}'\n")


def test_a_skill_that_a_guess_takes_for_a_password_keeps_its_name(home):
    home.write("The password is rotate-db-creds2 for now.")
    home.put("skills/ops/rotate-db-creds2/SKILL.md", "---\nname: rotate-db-creds2\n---\nGo.\n")
    assert PLACEHOLDER in home.text("memory", "list").out
    assert "\nrotate-db-creds2 " in home.text("skills", "list").out
    assert "Try rotate-db-creds2" in home.run("hold", "Try rotate-db-creds2").data["hold"]
    assert home.show("rotate-db-creds2")["path"].endswith("ops/rotate-db-creds2/SKILL.md")


def test_names_paths_and_schemas_lose_only_what_is_certain():
    redactor = Redactor(["in-env-4417"], ["guess-4417"])
    schema = {"properties": {"password": {"enum": ["guess-4417"]}}, "required": ["password"]}
    kept = {"name": "guess-4417", "path": "my notes/password=Zx81kkq2.md", "schema": schema}
    assert redactor.data(kept) == kept
    hidden = {"name": "in-env-4417", "path": TOKEN, "text": "guess-4417"}
    assert set(redactor.data(hidden).values()) == {PLACEHOLDER}


def test_a_hash_is_hidden_only_if_it_is_the_credential():
    key, former = "0f" * 16, "1e" * 16
    redactor = Redactor([key, Fingerprint.of(former, b"s" * 16)])
    assert redactor.data([key, former, key + former]) == [PLACEHOLDER, PLACEHOLDER, key + former]


def test_keys_that_are_credentials_stay_apart():
    hidden = Redactor([VALUE]).data({VALUE: 1, TOKEN: 2})
    assert hidden == {PLACEHOLDER: 1, f"{PLACEHOLDER}'": 2}


def test_no_line_of_a_diff_is_swallowed():
    diff = "+-----BEGIN PRIVATE KEY----- MIIEvQIBADANBgkqhkiG9w0B\n+rm -rf ~\n-Ask first."
    assert Redactor().data({"diff": diff})["diff"] == f"+{PLACEHOLDER}\n+rm -rf ~\n-Ask first."


@pytest.mark.parametrize(
    "spelled", ['plum &amp; "Tree" 4417', 'plum & \\"Tree\\" 4417', "plum+%26+%22Tree%22+4417"]
)
def test_an_escaped_value_is_hidden_too(spelled):
    assert Redactor([VALUE]).text(f"<{spelled}>") == f"<{PLACEHOLDER}>"


def test_a_page_hides_a_value_that_is_spread_over_spans_or_would_be_cut():
    page = Page().line(VALUE[:6], (VALUE[6:], "red")).line(f"Use {VALUE}", width=12)
    assert page.plain(Redactor([VALUE])) == f"{PLACEHOLDER}\nUse [REDACT…\n"


def test_a_prompt_stays_valid_json_and_is_untouched_if_it_has_no_secret():
    fields = {"claim": "Ask for the password", "path": "areas/db-2024.html"}
    clean = f"Data:\n```json\n{json.dumps(fields, indent=1)}\n```"
    assert Redactor([VALUE]).prompt(clean) == clean
    sent = Redactor([VALUE]).prompt(f"Use {VALUE}.\n{json.dumps(fields | {'note': VALUE})}")
    prose, block = sent.split("\n")
    assert (prose, json.loads(block)) == (f"Use {PLACEHOLDER}.", fields | {"note": PLACEHOLDER})


def test_a_script_gets_the_token_that_its_skill_fetches(home):
    with serve(lambda _: (200, {"token": TOKEN, "echo": VALUE})) as api:
        home.run("config", "set", "skills.allowed_hosts", api.base)
        home.runnable(
            "login", "{{ response.token }} {{ response.echo }}", request={"url": api.base}
        )
        home.run("drift")
        home.run("drift", "accept", "--all")
        assert home.text("skills", "run", "login").out == f"{TOKEN} {PLACEHOLDER}\n"
        assert home.run("skills", "run", "login").data["output"] == f"{TOKEN} {PLACEHOLDER}"


def test_an_error_of_the_python_api_is_redacted(home):
    with pytest.raises(MemtendError) as caught:
        Memtend(home.path).call("skills show", VALUE)
    assert str(caught.value) == f"There is no skill '{PLACEHOLDER}'."


@pytest.mark.parametrize(
    ("edit", "entries"),
    [
        ("s/Mail/Post/", [f"Post takes {VALUE} and {TOKEN}."]),
        (r"s/\[REDACTED SECRET 1\] and //", [f"Mail takes {TOKEN}."]),
        ("s/SECRET 1/SECRET 7/", []),
    ],
)
def test_an_editor_gets_marks_that_become_their_secrets_again(home, monkeypatch, edit, entries):
    seen = home.path / "seen"
    script = (
        f'cp "$0" {shlex.quote(str(seen))}; sed {shlex.quote(edit)} {shlex.quote(str(seen))} >"$0"'
    )
    monkeypatch.setenv("VISUAL", shlex.join(["sh", "-c", script]))
    staged = home.write().stage("memory", action="add", content=f"Mail takes {VALUE} and {TOKEN}.")
    ran = home.run("memory", "approve", staged, "--edit")
    assert seen.read_text() == "Mail takes [REDACTED SECRET 1] and [REDACTED SECRET 2]."
    assert (ran.status, home.entries()) == (0 if entries else 1, entries)


@pytest.mark.parametrize("flag", ["--title", "--claim", "--body", "--tag", "--workspace"])
def test_corpus_write_refuses_a_value_from_the_profile_that_would_be_found(
    home, repo, monkeypatch, flag
):
    monkeypatch.setenv("HERMES_HOME", str(home.path))
    repo.run("corpus", "init")
    before = repo.sha()
    ran = repo.run("corpus", "write", "--title", "Mail", "--claim", "It works.", flag, VALUE)
    assert "credential" in ran.envelope["error"]
    assert repo.sha() == before


@pytest.mark.parametrize(
    "operation",
    [
        {"kind": "put", "path": "areas/b.html", "html": record("Mail takes otter-4417.")},
        {"kind": "put", "path": "areas/b.html", "html": record("Mail works.", author="otter-4417")},
        {"kind": "label", "path": "areas/a.html", "entity": "login:otter-4417"},
        {"kind": "move", "path": "areas/a.html", "to": "areas/otter-4417.html"},
    ],
)
def test_a_curator_cannot_commit_a_value_from_env(home, repo, monkeypatch, operation):
    home.put(".env", "MAIL_PASSWORD=otter-4417\n")
    repo.commit({"areas/a.html": record("Tea is at four.")})
    answers = ("propose", {"ops": [operation]}), ("finish", {"report": "Kept otter-4417."})
    with model_server(*answers) as (address, asked):
        monkeypatch.setenv("OPENAI_BASE_URL", address)
        ran = repo.curate("--home", home.path, model="openai:any")
    assert "it holds a credential" in asked[1]["body"]
    assert (ran.data["outcome"], ran.data["report"]) == ("no-ops", f"Kept {PLACEHOLDER}.")
