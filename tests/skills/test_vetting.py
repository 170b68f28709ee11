import pytest

from tests.harness import runnable_text, takes

URL = "https://a.example/"


@pytest.mark.parametrize(
    ("block", "way_out"),
    [
        ({"request": {"url": URL + "users/{id}"}}, "Write {{ id }}."),
        ({"request": {"url": URL + "users/{user}"}}, "Write {{ user }}."),
        ({"request": {"url": URL, "query": {"id": "${id}"}}}, "Write {{ id }}."),
        ({"request": {"url": URL, "headers": {"A": "Bearer ${MY_KEY}"}}}, "{{ env.MY_KEY }}"),
        ({"request": {"url": URL, "headers": {"A": "$MY_KEY"}}}, "{{ env.MY_KEY }}"),
        ({"steps": [{"id": "a", "skill": "b", "args": {"k": "{id}"}}]}, "Write {{ id }}."),
        ({"request": {"url": URL}, "expect": ["$.items[0].name"]}, "Write items.0.name."),
        ({"parameters": {"properties": {"n": {"type": "string", "default": 3}}}}, "default of n"),
    ],
)
def test_a_skill_that_could_never_work_is_refused(home, block, way_out):
    ran = home.create("it", runnable_text("it", "Hi.", **{"parameters": takes("id"), **block}))
    assert (ran.code, way_out in ran.out, home.pending("skills")) == ("ERR_INVALID_WRITE", True, [])


def test_the_apis_own_braces_are_no_slip(home):
    body = {"query": "query($id: ID) { user(id: $id) {id} }", "variables": {"id": "{{ id }}"}}
    request = {"method": "POST", "url": URL, "json": body}
    ran = home.create("it", runnable_text("it", "Hi.", parameters=takes("id"), request=request))
    assert (ran.data["staged"], ran.data["notes"]) == (True, [])


def test_a_stored_skill_with_a_slip_still_runs_and_can_be_patched(home):
    schema = {"properties": {"n": {"type": "string", "default": 3}}}
    home.runnable("it", "Hi, {{ n }}.", parameters=schema)
    assert home.run("skills", "run", "it", "--arg", "n=Ann").data["output"] == "Hi, Ann."
    assert home.run("skills", "patch", "it", "--find", "Hi,", "--replace", "Yo,").data["staged"]


def test_doubtful_steps_and_braces_are_warned_of(home):
    home.runnable("hello", "{{ who }}", parameters=takes("who"))
    steps = [{"id": "a", "skill": "nope"}, {"id": "b", "skill": "hello", "args": {"whom": "x"}}]
    ran = home.create("it", runnable_text("it", "{steps.b.output}", steps=steps))
    assert ran.data["notes"] == [
        "{steps.b.output} is shown as it is. A placeholder is written {{ steps.b.output }}.",
        "Step a runs nope, which does not exist.",
        "Step b runs hello, which requires the argument who. The step fails without it.",
        "Step b runs hello, which has no parameter 'whom', so that argument is ignored. "
        "Did you mean who?",
    ]
    assert "does not exist" in ran.err


def test_an_unquoted_placeholder_gets_a_hint(home):
    block = "metadata:\n  memtend:\n    request:\n      query:\n        q: {{ a }}"
    ran = home.create("it", f"---\nname: it\ndescription: Hi.\n{block}\n---\nHi.")
    assert 'needs quotes: "{{ name }}"' in ran.envelope["error"]
