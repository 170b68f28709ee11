import pytest

from tests.harness import skill_text


def unloaded(home, subsystem):
    [write] = home.pending(subsystem)
    return [w["message"] for w in write["warnings"] if w["kind"] == "unloaded"]


def test_an_entry_that_would_be_blocked_is_not_clean(home):
    home.gate().stage("memory", action="add", content="Late lunches cause havoc.")
    assert "“havoc”" in unloaded(home, "memory")[0]
    home.run("memory", "approve", "--clean")
    assert len(home.pending()) == 1


@pytest.mark.parametrize("name", ["mail", "post"])
def test_a_new_skill_that_takes_a_name_would_hide_the_other(home, name):
    home.put("team/post/SKILL.md", skill_text("mail", "Ask first."))
    home.put("config.yaml", "skills: {external_dirs: team}")
    home.gate().stage("skills", action="create", name="helper", content=skill_text(name, "Send."))
    said = " ".join(unloaded(home, "skills"))
    assert "The skill would be hidden (skills/helper/SKILL.md)" in said
    assert ("It would hide a skill (team/post/SKILL.md)" in said) == (name == "mail")


@pytest.mark.parametrize(
    ("before", "after", "warnings"),
    [("[]", "[any-os]", 1), ("[any-os]", "[]", 0), ("[windows]", "[Windows]", 0)],
)
def test_a_patch_is_warned_of_only_if_it_is_what_hides_the_skill(home, before, after, warnings):
    home.put("skills/a/SKILL.md", f"---\nname: a\ndescription: A.\nplatforms: {before}\n---\nDo.")
    home.gate().stage("skills", action="patch", name="a", old_string=before, new_string=after)
    assert len(unloaded(home, "skills")) == warnings


def test_a_patch_that_sets_two_copies_apart_would_hide_one(home, monkeypatch):
    # Only a newer Hermes opens one of two equal copies.
    monkeypatch.delenv("MEMTEND_HERMES_PYTHON")
    home.put("hermes-agent/hermes_constants.py", "")
    home.put("hermes-agent/hermes_yaml.py", "")
    for folder in ("one", "ops/two"):
        home.put(f"skills/{folder}/SKILL.md", skill_text("mail", "Ask first."))
    home.gate().stage("skills", action="patch", name="one", old_string="Ask", new_string="Send")
    assert unloaded(home, "skills")
