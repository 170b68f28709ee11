import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from memtend.judge.skills.faults import faults_in
from memtend.judge.skills.links import links_in
from memtend.judge.skills.repair import repaired
from memtend.text.front_matter import split_front_matter
from tests.harness import TOKEN, skill_text

NOTE = "The router hands out a new address after each power cut."
STEPS = "## Steps\n1. Build.\n2. Ship.\n"


def skill(body, description="Does a thing."):
    return skill_text("a", body, description)


def kinds(text):
    return [(fault.kind, fault.fixable) for fault in faults_in(text)]


@pytest.mark.parametrize(
    "description",
    [
        "Take notes: quickly",
        "Post to #general",
        'Say "hi": it\'s C:\\tmp',
        "[Beta] Takes notes",
        '"Fast" notes',
        "`jq` recipes",
        "Take notes\n  and then: file them",
    ],
)
def test_a_value_that_yaml_misreads_is_quoted(description):
    text = skill(STEPS, description)
    assert kinds(text) == [("front_matter", True)]
    parts = split_front_matter(repaired(text).text)
    assert yaml.safe_load(parts.yaml)["description"] == " ".join(description.split())
    assert parts.body == STEPS


@pytest.mark.parametrize(
    "description", ["Takes notes # mend this", '"Takes notes', "Notes\n  version: 2", "a\ntags: [b"]
)
def test_front_matter_with_two_readings_is_left_to_the_owner(description):
    assert kinds(skill(STEPS, description)) == [("front_matter", False)]


def test_two_front_matters_are_joined_unless_they_disagree():
    first = "---\nname: a\ntags:\n- x\n---\n\n"
    joined = "---\nname: a\ntags:\n- x\ndescription: Does a thing.\n---\n\n" + STEPS
    assert repaired(first + skill(STEPS)) == (joined, ("join the two front matters",))
    assert kinds(first.replace("name: a", "name: b") + skill(STEPS)) == [("front_matter", False)]


@pytest.mark.parametrize(
    ("body", "kind", "mended"),
    [
        (f"{STEPS}\n{STEPS}", "repeated_section", STEPS),
        (f"{STEPS}\n## Tips\nx\n\n{STEPS}", "repeated_section", f"{STEPS}\n## Tips\nx\n"),
        (f"## Notes\n\n{STEPS}", "empty_section", STEPS),
        (f"{STEPS}\n## 注意事项\n", "empty_section", STEPS),
        (f"{NOTE}\n\n{NOTE}\n\nEnd.\n", "repeated_paragraph", f"{NOTE}\n\nEnd.\n"),
        (f"# Tips\n- {NOTE}\n- b\n- {NOTE}\n", "repeated_paragraph", f"# Tips\n- {NOTE}\n- b\n"),
        ("1. a\n   1. b\n3. c\n3. d\n", "numbering", "1. a\n   1. b\n2. c\n3. d\n"),
    ],
)
def test_what_has_one_right_answer_is_mended(body, kind, mended):
    assert kinds(skill(body)) == [(kind, True)]
    assert repaired(skill(body)).text == skill(mended)


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("## Reboot\nNow.\n## Flash\nIt.\n## Reboot\nNow.\n", "repeated_section"),
        ("## Notes\nOne.\n## Flash\nIt.\n## Notes\nOne.\n", "repeated_section"),
        ("## Notes\nOne.\n## Notes\nTwo.\n", "repeated_section"),
        (f"{NOTE}\n\nFlash it.\n\n{NOTE}\n", "repeated_paragraph"),
        (f"# A\n{NOTE}\n# B\n{NOTE}\n", "repeated_paragraph"),
        (f"{STEPS}## Rollback\n", "empty_section"),
        ("See [them](#notes).\n## Notes\n", "empty_section"),
        ("1. a\n3. b\n\nRedo step 3.\n", "numbering"),
        ("1. 开\n3. 关\n\n重复第三步。\n", "numbering"),
        ("1. a\n3. b\n2. c\n", "numbering"),
        ("1. a\n2. b\n9. reset\n", "numbering"),
        ("1. a\n2. on Linux\n2. on macOS\n3. d\n", "numbering"),
        ("1. a\n3. b\n3. c\n\nIf 3 fails, stop.\n", "numbering"),
        ("## Exit codes\n1. a\n3. b\n3. c\n", "numbering"),
        ("Run `press --button left` on the device now.\n\n" * 2, "repeated_paragraph"),
        ("1. a\n3. b\n# Then\n4. c\n", "numbering"),
        ("## Step 1: a\nx\n## Step 3: b\ny\n", "numbering"),
        ("```sh\nmake\n", "open_fence"),
        ("Line.\n" * 500, "too_long"),
        ("The browser tool doesn’t work here.\n", "broken_claim"),
        ("浏览器工具不可用。\n", "broken_claim"),
        ("Der Browser funktioniert nicht.\n", "broken_claim"),
    ],
)
def test_what_needs_a_decision_is_only_named(body, kind):
    assert kinds(skill(body)) == [(kind, False)]
    assert repaired(skill(body)) == (skill(body), ())


@pytest.mark.parametrize(
    "body",
    [
        "## Linux\n### Notes\nOne.\n## Mac\n### Notes\nOne.\n",
        f"~~~\n## Notes\n## Notes\n1. a\n5. b\n{NOTE}\n\n{NOTE}\n~~~\n",
        "```markdown\n# A\n```sh\nls\n```\n## Notes\n## Notes\n```\n",
        "1. a\n1. b\n1. c\n",
        "# A\n1. a\n2. b\n# B\n1. x\n# C\n3. c\n4. d\n",
        "1. a\n   ```\n   7. x\n   ```\n2. b\n",
        "## Step 1: look\nClosely.\n## Step 2: save often\n",
        "## Summary\n## Risks found\n## Next moves\n",
        "If the proxy does not work, restart it.\n如果接口不可用，就稍后再试。\n",
        'The user may say\n"it is broken".\n',
        "- 2026-02-02: the bank writes 12,50.\n",
    ],
)
def test_a_sound_skill_has_no_fault(body):
    assert faults_in(skill(body)) == []


def test_a_quotation_is_cut_only_once_its_secret_is_gone():
    paragraph = f"{NOTE} Sign in with {TOKEN} each time."
    (fault,) = faults_in(skill(f"{paragraph}\n\n{paragraph}\n"))
    assert TOKEN[:8] not in fault.message + fault.mend.phrase


LINES = [
    *("", "", "", "# Title", "## Notes", "### Notes", "## Steps", "## Other", "---", "name: a"),
    *("1. one", "2. two", "4. four", "   3. inner", "```", "~~~", "    code", "See step 2."),
    *(NOTE, f"- {NOTE}", f"  {NOTE}", "- short", "description: b: c", "\t", "> 1. x"),
]
HEADS = ["", skill(""), skill("", "a: b"), "---\ntitle: x\n---\n", "---\n---\n", skill("") * 2]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.sampled_from(HEADS), st.lists(st.sampled_from(LINES), max_size=16))
def test_a_repair_is_final_and_loses_no_distinct_line(head, lines):
    def said(text):
        bare = (re.sub(r'\d+\. |"', "", line) for line in text.split("\n"))
        return {line for line in bare if line.strip()} - {"## Notes", "### Notes", "## Steps"}

    text = head + "\n".join(lines)
    result = repaired(text)
    assert said(result.text) == said(text)
    assert repaired(result.text) == (result.text, ())
    assert (result.text != text) == any(fault.fixable for fault in faults_in(text))


def test_lettered_steps_are_no_gap_in_the_numbering():
    def kinds(*labels):
        body = "".join(f"## {label}. Do part {at}\n\nGo on.\n\n" for at, label in enumerate(labels))
        return [fault.kind for fault in faults_in(skill_text("job", body))]

    assert kinds("1", "2a", "2b", "3", "3b", "4") == []
    assert kinds("1", "2a", "4") == kinds("1", "2a", "2a") == ["numbering"]


def test_a_skill_on_writing_skills_has_only_the_links_that_are_sure():
    body = "A table may go in `references/tables.md`. See [the rules](references/rules.md).\n"
    found = [links_in(skill_text(name, body), ["references"]) for name in ("writing-skills", "sql")]
    assert [len(links) for links in found] == [1, 2]
