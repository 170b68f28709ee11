import pytest

from memtend.skills.library import Library
from tests.gate.test_drift import drift
from tests.harness import runnable_text, skill_text


@pytest.fixture(params=["made", "skills/made", "outside"])
def made(request, home, tmp_path_factory):
    assert drift(home) == {}
    name = tmp_path_factory.mktemp("made") if request.param == "outside" else request.param
    home.put("config.yaml", f"skills: {{create_dir: {name}}}")
    return home.path / name


def approved(home, name, text):
    staged = home.stage("skills", action="create", name=name, content=text)
    home.run("skills", "diff", staged)
    ran = home.run("skills", "approve", staged)
    assert ran.status == 0, ran.out


def test_an_approved_skill_may_send_a_credential(home, made):
    request = {"method": "GET", "url": "https://api.invalid/", "headers": {"X-K": "{{ env.KEY }}"}}
    text = runnable_text("a", "One.", request=request)
    approved(home, "a", text)
    library = Library(home.profile)
    assert library.approvals.text(library.find("a")) == text


def test_a_skill_there_is_watched_and_returns_from_the_archive(home, made):
    approved(home, "a", runnable_text("a", "One."))
    assert home.run("skills", "run", "a").status == 0
    assert drift(home) == {}
    home.put(made / "a/SKILL.md", runnable_text("a", "Two."))
    home.put(made / "b/SKILL.md", runnable_text("b", "New."))
    _, second = drift(home)
    assert "ERR_NOT_APPROVED" in home.run("skills", "run", "b").out
    assert home.run("drift", "revert", "a").status == 0
    assert home.run("drift", "accept", second).status == 0
    assert home.run("skills", "run", "b").status == 0
    home.run("skills", "delete", "a")
    (staged,) = (path.stem for path in home.path.glob("pending/skills/*.json"))
    home.run("skills", "diff", staged)
    home.run("skills", "approve", staged)
    assert not (made / "a").exists()
    restored = home.run("skills", "restore", "a")
    assert restored.status == 0, restored.out
    assert (made / "a/SKILL.md").read_text().endswith("One.")
    assert drift(home) == {}


def test_the_setting_alone_neither_approves_nor_destroys(home):
    plain = home.put("made/a/SKILL.md", skill_text("a", "One."))
    runnable = home.put("made/b/SKILL.md", runnable_text("b", "Two."))
    assert drift(home) == {}
    home.put("config.yaml", "skills: {create_dir: made}")
    assert list(drift(home)) == ["made/b"]
    assert "ERR_NOT_APPROVED" in home.run("skills", "run", "b").out
    assert "no earlier text" in home.run("drift", "revert", "--all").out
    home.put("config.yaml", "skills: {}")
    assert drift(home) == {}
    assert plain.exists()
    assert runnable.exists()


def test_a_variable_that_stays_unfilled_names_no_folder(home):
    home.put("config.yaml", "skills:\n  create_dir: ${env:SK}")
    assert "does not fill in" in home.create("a", skill_text("a", "One.")).out
    assert not (home.path / "${env:SK}").exists()
    assert "does not fill in" in home.run("audit").out
