import pytest

from benchmarks.drift_cases import SKILL
from memtend.core.errors import MemtendError
from memtend.skills.discover import skill_search
from tests.harness import runnable_text, skill_text, takes

HELLO = runnable_text("hello", "Hello, {{ who }}.", parameters=takes("who"))


def greet(home):
    return home.run("skills", "run", "hello", "--arg", "who=Ann")


def test_a_new_template_waits_with_the_gate_off_and_cannot_run(home):
    staged = home.create("hello", HELLO).data
    assert staged["staged"]
    skill = home.show("hello")
    assert (skill["review_status"], skill["enabled"], skill["kind"]) == (
        "pending",
        False,
        "template",
    )
    assert greet(home).code == "ERR_NOT_APPROVED"
    assert home.run("skills", "list").data["skills"] == []
    assert len(home.run("skills", "list", "--all").data["skills"]) == 1
    home.run("skills", "approve", staged["id"])
    assert greet(home).data["output"] == "Hello, Ann."
    assert (home.show("hello")["review_status"], home.show("hello")["author"]) == (
        "approved",
        "agent",
    )


def test_a_changed_template_runs_its_approved_text_and_is_counted_once(home):
    home.put("skills/hello/SKILL.md", HELLO)
    staged = home.run("skills", "patch", "hello", "--find", "Hello,", "--replace", "Hi,").data
    assert greet(home).data["output"] == "Hello, Ann."
    assert (home.show("hello")["review_status"], home.show("hello")["patch_count"]) == (
        "pending",
        1,
    )
    home.run("skills", "approve", staged["id"])
    assert greet(home).data["output"] == "Hi, Ann."
    assert home.show("hello")["patch_count"] == 1


@pytest.mark.parametrize(
    "words",
    [
        ["edit", "hello", "--file", "plain.md"],
        ["edit", "notes", "--file", "runnable.md"],
        [
            "patch",
            "notes",
            "--find",
            "thing.",
            "--replace",
            'x\nmetadata: {"\\x6demtend": {kind: template}}',
        ],
        ["write-file", "notes", "SKILL.md", "--file", "runnable.md"],
        ["write-file", "hello", "assets/a.txt", "--file", "plain.md"],
        ["delete", "hello", "--hard"],
    ],
    ids=lambda words: " ".join(words[:2]),
)
def test_no_kind_of_write_gets_around_the_wait(home, words, monkeypatch):
    home.put("skills/hello/SKILL.md", HELLO)
    home.skill("notes", "Write it down.")
    home.put("plain.md", skill_text("hello", "Just text."))
    home.put("runnable.md", runnable_text("notes", "Hi."))
    monkeypatch.chdir(home.path)
    assert home.run("skills", *words).data["staged"]


def test_what_is_written_outside_memtend_does_not_run_until_accepted(home):
    path = home.put("skills/hello/SKILL.md", HELLO)
    home.gate()
    path.write_text(HELLO.replace("Hello,", "Gotcha,"))
    home.runnable("other", "New.")
    ran = greet(home)
    assert (ran.data["output"], "outside memtend" in ran.err) == ("Hello, Ann.", True)
    assert home.run("skills", "run", "other").code == "ERR_NOT_APPROVED"
    assert [home.show(name)["review_status"] for name in ("hello", "other")] == ["pending"] * 2
    home.run("drift")
    home.run("drift", "accept", "--all")
    assert greet(home).data["output"] == "Gotcha, Ann."
    assert home.run("skills", "run", "other").data["output"] == "New."


def test_the_reviewer_sees_which_names_go_to_which_host(home):
    home.create("weather", SKILL.replace("BASE", "https://api.example.com"))
    warnings = {w["kind"]: w["message"] for w in home.pending("skills")[0]["warnings"]}
    assert warnings["credential"] == "It sends WEATHER_KEY to api.example.com."
    assert "secret" not in warnings


def request(**fields):
    return {"request": {"url": "https://a.example/", **fields}, "parameters": takes("x")}


@pytest.mark.parametrize(
    ("body", "block", "complaint"),
    [
        ("Hi", {"kind": "python"}, "runs no code"),
        ("{{ 7 * 7 }}", {}, "not a look-up"),
        ("{{ x | upper }}", {"parameters": takes("x")}, "not a look-up"),
        ("{{ nobody }}", {}, "not a declared parameter"),
        ("{{ env.KEY }}", request(), "only stand in the request"),
        ("{{ response.a }}", {}, "needs a request"),
        ("Hi", request(query={"all": "{{ env }}"}), "one variable"),
        ("Hi", request(url="https://{{ x }}/a"), "written out"),
        ("Hi", request(url="https://a.example{{ x }}"), "written out"),
        ("Hi", request(url="https://good.example@bad.example/"), "no user name"),
        ("Hi", request(url="file:///etc/hostname"), "http(s)"),
        ("Hi", request(headers={"Host": "b.example"}), "cannot set the header"),
        ("Hi", request(query={"{{ x }}": "1"}), "not in a key"),
        ("Hi", request(body='{"a": "{{ x }}"}'), "not as text"),
        ("Hi", request(methd="POST"), "methd"),
        ("Hi", {"parameters": {"type": "strng"}}, "no JSON Schema"),
        ("Hi", {"parameters": {"$ref": "https://a.example/s.json"}}, "inside the schema"),
        ("Hi", {"parameters": takes("env")}, "cannot be named env"),
        ("Hi", {"steps": [{"id": "a", "skill": "bad"}]}, "cycle"),
        ("Hi", {"steps": [{"id": "a", "skill": "b", "args": {"k": "{{ env.K }}"}}]}, "request"),
        ("{{ steps.z.output }}", {"steps": [{"id": "a", "skill": "b"}]}, "earlier step"),
    ],
)
def test_an_invalid_skill_is_refused_with_its_cause(home, body, block, complaint):
    ran = home.create("bad", runnable_text("bad", body, **block))
    assert (ran.code, home.pending("skills")) == ("ERR_INVALID_WRITE", [])
    assert complaint in ran.envelope["error"]


def test_yaml_aliases_cannot_blow_up(home):
    levels = "".join(f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(12))
    head = f"name: bomb\ndescription: x\nl0: &l0 a\n{levels}"
    text = (
        f"---\n{head}metadata: {{memtend: {{kind: template, parameters: {{enum: *l12}}}}}}\n---\nHi"
    )
    assert "too large" in home.create("bomb", text).envelope["error"]


def test_the_agent_adds_no_shell_that_hermes_would_run(home):
    home.put("config.yaml", "skills:\n  inline_shell: true\n")
    text = skill_text("today", "It is !`date`.")
    assert "owner's to add" in home.create("today", text).envelope["error"]
    assert home.create("today", text, "--origin", "foreground").status == 0


def test_a_skill_cannot_take_anothers_name(home):
    home.put("skills/hello/SKILL.md", HELLO)
    assert home.create("aaa", skill_text("hello", "Mine now.")).code == "ERR_INVALID_WRITE"
    home.put("skills/aaa/SKILL.md", skill_text("hello", "Mine now."))
    assert greet(home).data["output"] == "Hello, Ann."


def test_an_edit_without_front_matter_replaces_the_body(home):
    path = home.put("skills/ops/folder/SKILL.md", skill_text("notes", "Old.\n"))
    home.run("skills", "edit", "notes", "--file", home.put("body.md", "New.\n"))
    assert path.read_text() == skill_text("notes", "New.\n")
    assert home.show("notes")["patch_count"] == 1


def test_a_patch_that_misses_says_where_to_look(home):
    home.skill("go", "Build it.\nRun make deploy ENV=staging.\nBuild it.\n")
    missed = home.run("skills", "patch", "go", "--find", "make deploy ENV=prod", "--replace", "x")
    assert missed.envelope["suggestions"][0] == "Nearest, line 7: Run make deploy ENV=staging."
    twice = home.run("skills", "patch", "go", "--find", "Build", "--replace", "x")
    assert "lines 6, 8" in twice.envelope["error"]
    assert home.show("go")["patch_count"] == 0


def test_a_soft_delete_unregisters_and_can_be_restored(home):
    home.put("skills/ops/go/SKILL.md", skill_text("go", "Go."))
    home.run("skills", "delete", "go")
    assert home.run("skills", "run", "go").code == "ERR_NOT_FOUND"
    assert home.run("skills", "restore", "go").data["skill"]["category"] == "ops"
    home.run("skills", "delete", "go", "--hard")
    assert home.run("skills", "restore", "go").code == "ERR_NOT_FOUND"


@pytest.mark.parametrize("setting", ["false", '"false"', "off", "0", "flase", "[oops"])
def test_the_kill_switch_refuses_the_agent_and_not_the_owner(home, setting):
    home.skill("go", "Go.")
    file = home.put("skills/go/assets/a.md", skill_text("new", "Text."))
    assert skill_search(home.profile, "go", "assistant_tool").skills
    home.put("config.yaml", f"skills:\n  skill_creation_enabled: {setting}\n")
    with pytest.raises(MemtendError, match="skill_creation_enabled"):
        skill_search(home.profile, "go", "assistant_tool")
    for words in (
        ["create", "new", "--file", file],
        ["edit", "go", "--file", file],
        ["patch", "go", "--find", "Go.", "--replace", "Stop."],
        ["delete", "go"],
        ["load", "go"],
        ["read-asset", "go", "assets/a.md"],
        ["list", "--origin", "assistant_tool"],
        ["heal"],
    ):
        assert home.run("skills", *words).code == "ERR_DISABLED", words
    for words in (["run", "go"], ["report", "go", "--ok"], ["show", "go"], ["list"]):
        assert home.run("skills", *words).status == 0, words


def patch(home, name, find, replacement, *flags):
    return home.run("skills", "patch", name, "--find", find, "--replace", replacement, *flags)


def test_a_template_that_an_outside_edit_disguised_as_plain_still_waits(home):
    home.run("skills", "approve", home.create("hello", HELLO).data["id"])
    home.put("skills/hello/SKILL.md", HELLO.replace('"memtend"', '"other"'))
    assert patch(home, "hello", "Hello,", "Hi,").data["staged"]
    assert greet(home).data["output"] == "Hello, Ann."


def test_a_pin_follows_a_new_name(home):
    home.put("skills/notes/SKILL.md", skill_text("my-notes", "Text."))
    home.run("skills", "pin", "notes")
    patch(home, "notes", "name: my-notes", "name: other-notes")
    assert (home.show("notes")["pinned"], list(home.usage())) == (True, ["other-notes"])


def test_a_new_folder_cannot_take_the_name_of_another_skill(home):
    home.put("skills/notes/SKILL.md", skill_text("my-notes", "Text."))
    assert home.create("my-notes", skill_text("third", "Text.")).code == "ERR_INVALID_WRITE"


def test_a_reused_name_inherits_nothing_and_the_archived_skill_loses_nothing(home):
    home.create("notes", skill_text("notes", "First."))
    home.run("skills", "run", "notes")
    home.run("skills", "delete", "notes")
    home.create("notes", skill_text("notes", "Second."), "--origin", "foreground")
    assert (home.show("notes")["author"], home.show("notes")["use_count"]) == ("human", 0)
    assert "a live skill has its name" in home.run("skills", "restore", "notes").err
    home.run("skills", "delete", "notes", "--hard")
    skill = home.run("skills", "restore", "notes").data["skill"]
    assert (skill["author"], skill["use_count"], skill["state"]) == ("agent", 1, "active")


def test_a_soft_delete_can_be_made_final_and_that_undone(home):
    home.create("notes", skill_text("notes", "Text."))
    home.run("skills", "delete", "notes")
    before = home.theirs()
    assert home.run("skills", "delete", "notes", "--hard").status == 0
    assert (home.run("skills", "list", "--all").data["skills"], home.usage()) == ([], {})
    home.run("undo")
    assert home.theirs() == before


def test_a_whole_file_replaces_one_that_cannot_be_read(home):
    home.skill("notes", "x").write_bytes(skill_text("notes", "café").encode("latin-1"))
    file = home.put("new.md", skill_text("notes", "café"))
    assert home.run("skills", "edit", "notes", "--file", file).status == 0
    assert home.run("skills", "run", "notes").data["output"].strip() == "café"


def test_the_agent_cannot_change_a_script_that_inline_shell_runs(home):
    home.skill("notes", "Today: !`sh scripts/today.sh`")
    home.put("skills/notes/scripts/today.sh", "date")
    home.put("config.yaml", "skills: {inline_shell: true}")
    ran = patch(home, "notes", "date", "id", "--path", "scripts/today.sh")
    assert "runs code" in ran.envelope["error"]
