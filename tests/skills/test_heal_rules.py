"""Rules on skills of other forms than the drift benchmark's."""

import pytest

from benchmarks.drift_cases import KEY
from memtend.hosts.skills.recipe import split_skill
from memtend.skills.heal.edits import put_entry, remove_entry
from tests.harness import takes


def run(home, **arguments):
    return home.run("skills", "run", "it", *(f"--arg={k}={v}" for k, v in arguments.items()))


def mended(home):
    """The skill's text after its patch is approved."""
    healed = home.run("skills", "heal").data
    assert healed["patches"], healed
    home.run("skills", "approve", *healed["patches"])
    return (home.path / "skills/it/SKILL.md").read_text()


def request_of(text):
    return split_skill(text).fields["metadata"]["memtend"]["request"]


def outcome(home):
    return home.run("skills", "heal").data["skills"][0]["outcome"]


@pytest.fixture
def person(home, api):
    request = {"url": api.base + "/v1/users/{{ who }}"}
    home.runnable("it", "{{ response.name }}", parameters=takes("who"), request=request)


@pytest.mark.parametrize("who", ["ann", "bob"])
def test_the_field_that_holds_the_old_value_beats_a_namesake(home, api, person, who):
    api.behaviour = lambda asked: (200, {"id": 1, "name": asked.path[-3:].title()})
    run(home, who="ann")
    api.behaviour = lambda asked: (
        200,
        {"id": 1, "label": asked.path[-3:].title(), "namespace": "x", "company": {"name": "Acme"}},
    )
    run(home, who=who)
    assert mended(home).endswith("{{ response.label }}")


@pytest.mark.parametrize("holder", [{"name": "Acme"}, [{"name": "Acme"}]])
@pytest.mark.parametrize("earlier", ["ann", "bob", None])
def test_a_record_without_an_optional_field_gets_no_patch(home, api, person, earlier, holder):
    api.behaviour = lambda _: (200, {"id": 1, "name": "Ann"})
    if earlier:
        run(home, who=earlier)
    api.behaviour = lambda asked: (
        200,
        {"id": 1, "name": "Ann"} if "ann" in asked.path else {"id": 2, "company": holder},
    )
    run(home, who="bob")
    assert outcome(home) == ("not_drift" if earlier == "ann" else "unhealed")


def test_a_field_follows_its_neighbours_under_a_new_parent(home, api, person):
    api.behaviour = lambda _: (200, {"id": 1, "age": 30, "name": "Ann"})
    run(home, who="ann")
    moved = {"profile": {"id": 1, "age": 30, "name": "Ann B."}, "team": {"name": "Ops"}}
    api.behaviour = lambda _: (200, moved)
    run(home, who="ann")
    assert mended(home).endswith("{{ response.profile.name }}")


@pytest.mark.parametrize("to", ["/v1/users/robert", "/accounts/4711", "/v1/users/bob?nonce=a1b2c3"])
def test_a_redirect_for_one_record_is_not_generalised(home, api, person, to):
    api.behaviour = lambda asked: (
        (301, "", {"Location": to}) if asked.target == "/v1/users/bob" else (200, {"name": "Bob"})
    )
    assert run(home, who="bob").data["output"] == "Bob"
    assert outcome(home) == "not_drift"


def test_a_search_that_redirects_to_an_id_is_not_generalised(home, api, forecast):
    api.behaviour = lambda asked: (
        (200, {"current": {"temp": 4}})
        if "cities" in asked.path
        else (301, "", {"Location": "/cities/3143244"})
    )
    forecast()
    assert outcome(home) == "not_drift"


def test_a_setting_in_a_redirect_is_kept_and_a_nonce_is_not(home, api, person):
    to = "/v2/users/bob?format=json&n=8f3a91c2&expires=60"
    api.behaviour = lambda asked: (
        (301, "", {"Location": to}) if "v1" in asked.path else (200, {"name": "Bob"})
    )
    run(home, who="bob")
    assert request_of(mended(home))["url"] == api.base + "/v2/users/{{ who }}?format=json"


@pytest.mark.parametrize(
    ("new", "earlier"),
    [("/v2/{a}/{b}", False), ("/v2/to/{b}/from/{a}", False), ("/v2/{b}/{a}", True)],
)
def test_equal_values_keep_their_own_places(home, api, new, earlier):
    request = {"url": api.base + "/v1/from/{{ a }}/to/{{ b }}"}
    home.runnable("it", "{{ response }}", parameters=takes("a", "b"), request=request)
    api.behaviour = lambda _: (200, "ok")
    if earlier:
        run(home, a="EUR", b="NOK")

    def moved(asked):
        if "v2" in asked.path:
            return 200, "ok"
        a, b = asked.path.split("/")[3::2]
        return 301, "", {"Location": new.format(a=a, b=b)}

    api.behaviour = moved
    run(home, a="EUR", b="EUR")
    assert request_of(mended(home))["url"] == api.base + new.format(a="{{ a }}", b="{{ b }}")


@pytest.mark.parametrize(
    "refusal",
    [
        {
            "detail": [
                {
                    "type": "missing",
                    "loc": ["body", "title_text"],
                    "msg": "Field required",
                    "input": {"title": "Hi", "due": "today"},
                }
            ]
        },
        {"message": "body must have required property 'title_text'"},
        {"errors": {"title_text": ["can't be blank"]}},
        {"errors": [{"field": "title_text", "defaultMessage": "must not be blank"}], "path": "/"},
        {"title_text": ["This field is required."]},
    ],
)
def test_a_field_of_a_posted_body_is_renamed(home, api, refusal):
    body = {"title": "{{ what }}", "due": "{{ when }}"}
    request = {"method": "POST", "url": api.base, "json": body}
    home.runnable("it", "Done.", parameters=takes("what", "when"), request=request)
    api.behaviour = lambda _: (422, refusal)
    run(home, what="Hi", when="today")
    assert request_of(mended(home))["json"] == {"title_text": "{{ what }}", "due": "{{ when }}"}
    assert len(api.requests) == 1


@pytest.mark.parametrize(
    ("refusal", "new"),
    [
        ("Unknown parameters a and b; use origin and goal", ["origin", "goal"]),
        ({"end_at": ["is required"], "start_at": ["is required"]}, ["start_at", "end_at"]),
        ({"goal": ["is required"]}, ["a", "goal"]),
        ({"goal": ["is required"], "origin": ["is required"]}, None),
    ],
)
def test_which_of_two_parameters_a_name_replaces(home, api, refusal, new):
    request = {"url": api.base + "/?a={{ start }}", "query": {"b": "{{ end }}"}}
    home.runnable("it", "{{ response }}", parameters=takes("start", "end"), request=request)
    wanted = new or ["origin", "goal"]
    api.behaviour = lambda asked: (
        (200, " to ".join(map(asked.query.get, wanted)))
        if set(wanted) <= asked.query.keys()
        else (400, refusal)
    )
    run(home, start="Oslo", end="Rome")
    if new is None:
        assert outcome(home) == "unhealed"
    else:
        mended(home)
        assert run(home, start="Bern", end="Graz").data["output"] == "Bern to Graz"


def test_a_key_that_moves_to_a_header_leaves_the_address(home, api):
    home.runnable("it", "{{ response }}", request={"url": api.base + "/?key={{ env.WEATHER_KEY }}"})
    api.behaviour = lambda asked: (
        (200, asked.target)
        if asked.headers["Authorization"] == f"Bearer {KEY}"
        else (401, "Keys in the query are no longer supported. Use the Authorization header.")
    )
    run(home)
    mended(home)
    assert run(home).data["output"] == "/"


@pytest.mark.parametrize("status", [200, 400, 401, 403])
def test_the_keys_parameter_is_renamed_at_any_status(home, api, status):
    request = {"url": api.base, "query": {"apikey": "{{ env.WEATHER_KEY }}"}}
    home.runnable("it", "{{ response.a }}", request=request)
    refusal = status, {"error": "Unknown parameter apikey; use access_key"}
    api.behaviour = lambda asked: (200, {"a": 1}) if "access_key" in asked.query else refusal
    run(home)
    assert request_of(mended(home))["query"] == {"access_key": "{{ env.WEATHER_KEY }}"}


@pytest.mark.parametrize(
    "refusal",
    [
        "The 'Idempotency-Key' header is required",
        {"detail": [{"loc": ["header", "x-tenant"], "msg": "Field required"}]},
    ],
)
def test_a_demanded_header_gets_neither_the_key_nor_a_parameter(home, api, refusal):
    request = {"method": "POST", "url": api.base, "json": {"title": "{{ what }}"}}
    request["headers"] = {"Authorization": "Bearer {{ env.WEATHER_KEY }}"}
    home.runnable("it", "Done.", parameters=takes("what"), request=request)
    api.behaviour = lambda _: (400, refusal)
    run(home, what="Hi")
    assert outcome(home) == "unhealed"


def test_an_old_version_is_replaced(home, api):
    home.runnable("it", "Done.", request={"url": api.base, "query": {"api-version": "2019-01-01"}})
    api.behaviour = lambda asked: (
        (200, "")
        if asked.query["api-version"] == "2024-05-01"
        else (400, "The api-version '2019-01-01' is invalid. Supported: '2024-05-01'.")
    )
    run(home)
    assert request_of(mended(home))["query"] == {"api-version": "2024-05-01"}


@pytest.mark.parametrize(
    ("sends", "allow", "method"),
    [
        ({}, "OPTIONS, POST", "POST"),
        ({"method": "PUT", "json": {"a": 1}}, "GET, PATCH, DELETE", "PATCH"),
        ({"method": "POST", "json": {"a": 1}}, "GET, HEAD", None),
        ({}, "DELETE", None),
    ],
)
def test_a_405_is_mended_from_allow_and_not_tried(home, api, sends, allow, method):
    home.runnable("it", "Done.", request={"url": api.base, **sends})
    api.behaviour = lambda _: (405, "", {"Allow": allow})
    run(home)
    if method:
        assert request_of(mended(home))["method"] == method
    else:
        assert outcome(home) == "unhealed"
    assert {asked.method for asked in api.requests} == {sends.get("method", "GET")}


def block(request):
    return f"---\nmetadata:\n  memtend:\n    request:\n{request}    expect: [a]\n---\nHi."


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "      query:\n        q: 1\n        key: k\n",
            "      headers: {X-Key: new}\n      query:\n        q: 1\n",
        ),
        (
            "      query: {key: k, q: 1}\n      headers:\n        A: b\n",
            "      query: {q: 1}\n      headers:\n        X-Key: new\n        A: b\n",
        ),
        ("      headers: {}\n      query:\n        key: k\n", "      headers: {X-Key: new}\n"),
    ],
)
def test_an_entry_moves_in_either_style_of_yaml(before, after):
    text = remove_entry(block(before), ("request", "query", "key"))
    assert put_entry(text, ("request", "headers", "X-Key"), "new") == block(after)
