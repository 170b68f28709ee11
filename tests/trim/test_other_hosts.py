"""What a model and the owner are told on a host that is not Hermes."""

import re
from datetime import UTC, datetime

import pytest

from memtend.hosts.find import locate
from memtend.trim.propose import propose
from tests.harness import RULE
from tests.trim.authors import Scripted

NOW = datetime(2026, 9, 14, tzinfo=UTC)


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    rules = (f"- {RULE} Never touch server {number}.\n" for number in range(20))
    (path := tmp_path / "NOTES.md").write_text("".join(rules))
    return locate(path, "markdown")


def test_the_prompt_names_no_file_of_hermes(notes, monkeypatch):
    model = Scripted([[]])
    monkeypatch.setattr("memtend.trim.author.open_text_model", lambda *_: model)
    propose(notes, NOW, force=True, model="fake")
    assert "the Markdown files that the question names" in model.instructions
    told = "\n".join([model.instructions, *model.asked])
    assert not re.search("Hermes|MEMORY|USER|(both|two|two small) files", told)


def test_a_shortfall_does_not_advise_the_model_of_hermes(notes):
    shortfall = propose(notes, NOW, force=True, target=1).totals["NOTES.md"].shortfall
    assert shortfall.endswith("memtend trim --model SPEC")
