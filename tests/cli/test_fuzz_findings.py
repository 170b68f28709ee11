"""Inputs that once crashed a parser, hung it, or were silently misread."""

import pytest

from memtend.core import limits
from memtend.corpus.head_edit import add_entity, cut_entity
from memtend.corpus.memory import parse_memory
from memtend.hosts.hermes.memory_file import entry_problem
from memtend.hosts.hermes.patch_matching import find_loosely
from memtend.hosts.skills.recipe import read_recipe, split_skill
from tests.corpus.repo import record


def tenfold(shape):
    lines = (f"k{n + 1}: &k{n + 1} {shape % ', '.join([f'*k{n}'] * 10)}" for n in range(12))
    return "\n".join(["k0: &k0 {a: 1}", *lines])


BAD_YAML = {
    "bool": "a: !!bool maybe",
    "float": "a: !!float",
    "timestamp": "a: !!timestamp x",
    "holds itself": "a: &a\n  b: *a",
    "aliases": tenfold("[%s]"),
    "merges": tenfold("{<<: [%s]}"),
    "nesting": f"a: {'[' * 9000}{']' * 9000}",
}


@pytest.mark.parametrize("kind", BAD_YAML)
def test_bad_yaml_is_refused_in_the_config_and_hides_no_skill(home, kind):
    home.put("skills/a/SKILL.md", f"---\nname: a\n{BAD_YAML[kind]}\n---\nText.")
    listed = home.run("skills", "list").data
    assert (len(listed["skills"]), len(listed["problems"])) == (1, 1)
    home.put("config.yaml", BAD_YAML[kind])
    assert home.run("config", "set", "memory.user_char_limit", "9").code == "ERR_CONFIG"


@pytest.mark.parametrize(
    "text",
    [
        "memory:\t\n  provider:\tx\t# tabs\n",
        "a: {b?c: 1}\n",
        "a: &a {b: 1}\nc: {<<: *a}\n",
        "# 第三 é 😀\nmemory: {provider: 第三😀, user_char_limit: 1}\n",
        "".join(f"k{n}:\t[1]\n" for n in range(3000)),
    ],
    ids=range(5),
)
def test_a_config_that_can_be_read_can_be_edited(home, text):
    home.put("config.yaml", text)
    assert home.run("config", "set", "memory.user_char_limit", "9").status == 0
    assert home.run("config", "get", "memory.user_char_limit").data["value"] == 9


def test_a_key_without_a_colon_is_left_to_the_owner(home):
    config = home.put("config.yaml", "a: 1\n? memory\n")
    assert home.run("config", "set", "memory.user_char_limit", "9").code == "ERR_CONFIG"
    assert config.read_text() == "a: 1\n? memory\n"


def test_an_entry_is_judged_as_it_will_be_stored():
    assert entry_problem("\n§ note")


@pytest.mark.parametrize("stray", ["\xa0", "oops", "<p>"])
def test_an_edit_goes_where_a_parser_still_sees_the_head(stray):
    html = record("A claim.", entities=["a:b", "c:d"]).replace('"a:b">\n', f'"a:b">\n{stray}')
    assert parse_memory("areas/a.html", add_entity(html, "e:f")).entities == ["a:b", "e:f"]
    assert cut_entity(html, "c:d") == html


def test_a_patch_too_long_to_compare_is_not_matched_by_likeness(monkeypatch):
    text, wanted = "Run make deploy now.", "Run make deplay now."
    assert find_loosely(text, wanted, is_newer=False)
    monkeypatch.setattr(limits, "PATCH_CHAR_PAIRS", len(text) * len(wanted) - 1)
    assert find_loosely(text, wanted, is_newer=False) is None


def test_more_entries_than_can_be_audited_are_refused_but_status_works(home):
    home.write(*"x" * (limits.AUDITED_ENTRIES + 1))
    assert home.run("audit").code == "ERR_LIMIT"
    assert home.run("status").status == 0


@pytest.mark.parametrize("rest", ["\t# after a tab", ", l: [!, 2]"])
def test_a_query_is_sent_as_written_whatever_stands_beside_it(rest):
    query = f"{{v: 1.10{rest}\n       }}"
    block = f"    kind: template\n    request:\n      url: http://a.example\n      query: {query}"
    recipe = read_recipe(split_skill(f"---\nmetadata:\n  memtend:\n{block}\n---\nText."))
    assert recipe.request.query["v"] == "1.10"
