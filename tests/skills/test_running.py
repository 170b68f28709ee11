import gzip
import json
import subprocess
from itertools import pairwise
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.drift_cases import KEY, serve, weather
from benchmarks.drift_kinds import NOT_DRIFT
from memtend.core import limits
from memtend.hosts.skills.recipe import Request, origin_of
from memtend.skills.running.network import is_listed, is_public
from memtend.skills.running.request import build
from tests.harness import takes


def test_a_run_and_a_failure_are_counted_and_hermess_fields_kept(home, api, forecast):
    usage = home.usage()
    usage["weather"]["theirs"] = [1]
    home.put("skills/.usage.json", json.dumps(usage))
    assert forecast("São Paulo").data["output"] == "It is 27 °C in São Paulo."
    api.behaviour = weather("/v2")
    failed = forecast()
    assert (failed.status, failed.code) == (1, "ERR_SKILL_FAILED")
    assert all(word in failed.out for word in ("skill_load", "/docs", "skill_patch"))
    skill = home.show("weather")
    assert (skill["use_count"], skill["error_count"], home.usage()["weather"]["theirs"]) == (
        1,
        1,
        [1],
    )
    assert skill["last_error"] == "weather API error 404: endpoint moved"


@pytest.mark.parametrize("arguments", [[], ["n=many"], ["n=1.5"], ["n"], ["n=1", "n=2"], ["n=NaN"]])
def test_a_bad_argument_is_not_the_skills_failure(home, arguments):
    home.runnable("count", "{{ n }}", parameters=takes(n="integer") | {"required": ["n"]})
    ran = home.run("skills", "run", "count", *(f"--arg={argument}" for argument in arguments))
    assert (ran.status, home.show("count")["error_count"]) == (2, 0)


def test_the_schema_types_arguments_and_values_are_never_expanded(home, api):
    api.behaviour = lambda asked: (200, {"said": "{{ env.WEATHER_KEY }}"})
    schema = takes("text", "zip", n="integer", tags="array", gone="string")
    schema["properties"]["unit"] = {"default": "C"}
    fields = {name: f"{{{{ {name} }}}}" for name in schema["properties"]}
    request = {"method": "post", "url": api.base, "json": fields, "query": {"gone": "{{ gone }}"}}
    home.runnable("send", "{{ response.said }} \\{{ x }}", parameters=schema, request=request)
    given = ['text=", "admin": true, "x": "{{ env.WEATHER_KEY }}', "zip=123", "n=3", 'tags=["a"]']
    ran = home.run("skills", "run", "send", *(f"--arg={pair}" for pair in given))
    assert ran.data["output"] == "{{ env.WEATHER_KEY }} {{ x }}"
    assert api.requests[0].target == "/"
    assert json.loads(api.requests[0].body) == {
        "text": given[0].removeprefix("text="),
        "zip": "123",
        "n": 3,
        "tags": ["a"],
        "unit": "C",
    }


@given(st.text(st.characters(codec="utf-8"), min_size=1).filter(lambda text: text.strip(".")))
def test_a_value_stays_one_value_in_a_url(value):
    request = Request("https://a.example/x/{{ v }}/y?a={{ v }}", query={"b": "{{ v }}"})
    path, query = build(request, {"v": value}, {}).url.split("?")
    assert list(map(unquote, path.split("/"))) == ["https:", "", "a.example", "x", value, "y"]
    assert [unquote(pair.split("=")[1]) for pair in query.split("&")] == [value, value]


@pytest.mark.parametrize("pair", [("..", "ok"), ("", "ok"), ("ok", "a\r\nX-Admin: 1")])
def test_a_value_that_cannot_stay_one_is_refused(home, api, pair):
    request = {"url": api.base + "/users/{{ a }}/name", "headers": {"X-Note": "{{ b }}"}}
    home.runnable("get", "Done.", parameters=takes("a", "b"), request=request)
    ran = home.run("skills", "run", "get", "--arg", f"a={pair[0]}", "--arg", f"b={pair[1]}")
    assert (ran.status, api.requests) == (2, [])


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]
)
def test_loopback_is_refused_in_any_spelling(home, host):
    with serve(weather()) as server:
        home.runnable("peek", "Done.", request={"url": f"http://{host}:{server.server_port}/"})
        assert "allowed_hosts" in home.run("skills", "run", "peek").envelope["error"]
        assert server.requests == []


def test_which_addresses_are_public():
    closed = "10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.9 100.64.0.1 0.0.0.0 224.0.0.1 192.0.0.8"
    closed += " ::1 :: fe80::1%eth0 fc00::1 fec0::1 ff02::1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1"
    assert [address for address in closed.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))


@pytest.mark.parametrize(
    ("item", "url", "expected"),
    [
        ("NAS.lan", "http://nas.lan:81", True),
        ("nas.lan:81", "http://nas.lan:82", False),
        ("https://nas.lan/api", "https://nas.lan", True),
        ("nas.lan", "http://evil-nas.lan", False),
        ("::1", "http://[::1]:81", True),
    ],
)
def test_how_a_host_is_listed(item, url, expected):
    assert is_listed(origin_of(url), [item]) is expected


def test_a_redirect_is_checked_like_a_first_request(api, forecast):
    with serve(weather()) as unlisted:
        api.behaviour = lambda asked: (302, "", {"Location": unlisted.base + asked.target})
        assert (forecast().data["cause"], unlisted.requests) == ("blocked", [])
    for location in ("file:///etc/hostname", "http://[", "/again"):
        api.behaviour = lambda _, location=location: (302, "", {"Location": location})
        assert forecast().code == "ERR_SKILL_FAILED"


def test_a_credential_goes_to_no_other_host(api, elsewhere, forecast):
    api.behaviour = lambda asked: (307, "", {"Location": elsewhere.base + asked.target})
    assert forecast().status == 0
    assert elsewhere.requests.pop().headers["Authorization"] is None
    api.behaviour = lambda _: (307, "", {"Location": f"{elsewhere.base}/?k={quote(KEY, safe='')}"})
    assert (forecast().code, elsewhere.requests) == ("ERR_SKILL_FAILED", [])


@pytest.mark.parametrize("status", [200, 400, 500])
def test_an_echoed_credential_appears_nowhere(home, api, forecast, status):
    echo = f"{KEY} or {quote(KEY, safe='').lower()}"
    body = json.dumps({"error": echo, "current": {"temp": echo}}).replace("/", "\\/")
    api.behaviour = lambda _: (status, body, {"Link": echo})
    said = forecast().out + home.run("skills", "heal").out + home.run("log").out
    (home.path / ".env").unlink()
    stored = home.ours() + b"".join(home.theirs().values())
    assert "REDACTED" in said
    assert KEY[8:-1].lower() not in (said + stored.decode(errors="replace")).lower()


def test_a_key_comes_from_the_environment_first(home, api, forecast, monkeypatch):
    home.put(".env", "WEATHER_KEY=outdated")
    monkeypatch.setenv("WEATHER_KEY", KEY)
    assert forecast().status == 0
    monkeypatch.delenv("WEATHER_KEY")
    home.put(".env", "")
    assert forecast().envelope["error"] == "weather failed: WEATHER_KEY is not set"
    assert len(api.requests) == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, b" " * (limits.REPLY_BYTES + 1)), "limit"),
        ((200, gzip.compress(b" " * 10**7), {"Content-Encoding": "gzip"}), "limit"),
        ((200, "[" * 5000 + "]" * 5000), "limit"),
        ((200, "[" * 150 + "]" * 150), "limit"),
        ((200, "{}", {"Content-Length": "50"}), "network"),
        ((200, "<html>Welcome</html>"), "shape"),
        ((200, {"current": {}}), "shape"),
    ],
    ids=range(7),
)
def test_a_reply_that_cannot_be_used(api, forecast, answer, cause):
    api.behaviour = lambda _: answer
    assert forecast().data["cause"] == cause


@pytest.mark.parametrize(
    ("encoding", "charset"),
    [("latin-1", "iso-8859-1"), ("utf-8", "nonsense"), ("utf-8-sig", "utf-8"), ("utf-16", "")],
)
def test_a_reply_is_decoded_by_its_charset_or_its_mark(home, api, encoding, charset):
    headers = {"Content-Type": f"application/json; charset={charset}"}
    api.behaviour = lambda _: (200, '{"city": "Tromsø"}'.encode(encoding), headers)
    home.runnable("city", "{{ response.city }}", kind="template", request={"url": api.base})
    home.run("drift", "accept", "--all")
    assert home.run("skills", "run", "city").data["output"] == "Tromsø"


def test_a_slow_drip_ends_at_the_time_limit(api, forecast, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_SECONDS", 0.3)
    api.behaviour = NOT_DRIFT["timeout"].api
    assert forecast().data["cause"] == "timeout"


def test_https_checks_the_certificate_against_the_name(home, certificate, monkeypatch):
    pem, context = certificate
    home.put("config.yaml", "skills: {allowed_hosts: [localhost, 127.0.0.1]}")
    with serve(lambda _: (200, "hello"), context) as server:
        for host in ("localhost", "127.0.0.1"):
            url = f"https://{host}:{server.server_port}"
            home.runnable(host, "{{ response }}", request={"url": url})
        assert "not trusted" in home.run("skills", "run", "localhost").out
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert home.run("skills", "run", "localhost").data["output"] == "hello"
        assert "not trusted" in home.run("skills", "run", "127.0.0.1").out


def step(skill, step_id="a", **args):
    return {"id": step_id, "skill": skill, "args": args}


def test_a_composed_skill_passes_outputs_on(home, api, forecast):
    home.runnable("shout", "{{ text }}!", parameters=takes("text"))
    steps = [
        step("weather", "now", city="{{ city }}"),
        step("shout", text="{{ steps.now.output }}"),
    ]
    home.runnable("brief", "> {{ steps.a.output }}", parameters=takes("city"), steps=steps)
    home.run("drift")
    home.run("drift", "accept", "--all")
    ran = home.run("skills", "run", "brief", "--arg", "city=Oslo")
    assert ran.data["output"] == "> It is 4 °C in Oslo.!"
    api.behaviour = weather("/v2")
    failed = home.run("skills", "run", "brief", "--arg", "city=Oslo")
    assert failed.data == {"skill": "weather", "cause": "gone", "drift": True}
    counts = {name: (r["use_count"], r.get("error_count")) for name, r in home.usage().items()}
    assert counts == {"weather": (1, 1), "shout": (1, None), "brief": (1, 1)}


@pytest.mark.parametrize(
    ("links", "copies", "complaint"),
    [("aba", 1, "cycle"), ("abcdefg", 1, "depth"), ("abcd", 9, "50 skills"), ("az", 1, "no skill")],
)
def test_composition_is_limited(home, links, copies, complaint):
    home.skill(links[-1].replace("z", "y"), "The end.")
    for name, following in pairwise(links):
        home.runnable(name, "Hi.", steps=[step(following, f"s{n}") for n in range(copies)])
    assert complaint in home.run("skills", "run", "a").envelope["error"]


def test_output_cannot_grow_without_limit(home):
    home.runnable("tenfold", "{{ x }}" * 10, parameters=takes("x"))
    steps = [step("tenfold", f"s{n + 1}", x=f"{{{{ steps.s{n}.output }}}}") for n in range(30)]
    home.runnable("bomb", "Hi.", steps=[step("tenfold", "s0", x="x"), *steps])
    assert home.run("skills", "run", "bomb").data["cause"] == "limit"


def test_a_plain_skill_is_returned_untouched_and_can_be_reported_on(home):
    home.skill("go", "Use {{ braces }} and {{ env.HOME }}.\n")
    assert (
        home.run("skills", "run", "go").data["output"] == "Use {{ braces }} and {{ env.HOME }}.\n"
    )
    reported = home.run("skills", "report", "go", "--error", "make: no rule\nfor ship").data
    assert reported["skill"]["last_error"] == "make: no rule for ship"
    assert "skill_patch" in reported["advice"][0]


def test_a_damaged_usage_file_is_reported_and_never_overwritten(home):
    home.skill("go", "Go.")
    path = home.put("skills/.usage.json", '{"go": {"pinned": tr')
    for words in (["run", "go"], ["load", "go"], ["list"], ["report", "go", "--ok"]):
        ran = home.run("skills", *words)
        assert (ran.status, ".usage.json is damaged" in ran.err) == (0, True), words
    for words in (["pin", "go"], ["sweep", "--force"]):
        assert home.run("skills", *words).code == "ERR_STORAGE"
    assert path.read_text() == '{"go": {"pinned": tr'


def test_counts_survive_concurrent_runs(home):
    home.skill("go", "Go.")
    commands = [home.command("skills", verb, "go") for verb in ("run", "load") * 4]
    for process in [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]:
        process.wait()
    assert (home.show("go")["use_count"], home.show("go")["view_count"]) == (4, 4)


@pytest.mark.parametrize(
    "echo",
    [
        quote(quote(KEY, safe=""), safe=""),
        quote(quote(quote(KEY))),
        KEY.replace("+", " "),
        quote(KEY.replace("+", " ")),
        KEY.rstrip("="),
        KEY.replace("/", "&#x2F;").replace("+", "&#43;"),
        KEY.replace("+", "\\u002B").replace("/", "\\\\/"),
    ],
)
def test_a_credential_is_known_in_any_mix_of_escapes(api, forecast, echo):
    api.behaviour = lambda _: (200, {"current": {"temp": f"<{echo}>"}})
    assert forecast().data["output"] == "It is <[REDACTED SECRET]> °C in Oslo."


def test_a_short_credential_is_redacted_only_as_a_word(home, api):
    home.put(".env", "WEATHER_KEY=test")
    request = {"url": api.base, "query": {"key": "{{ env.WEATHER_KEY }}"}}
    home.runnable("it", "{{ response.test }}", request=request)
    api.behaviour = lambda _: (200, {"test": "Test the latest contest, k%3Dtest"})
    output = home.run("skills", "run", "it").data["output"]
    assert output == "Test the latest contest, k%3D[REDACTED SECRET]"


@pytest.mark.parametrize("description", ["Fine.", "Not YAML: this colon"])
def test_query_and_header_values_are_sent_as_written(home, api, description):
    query = "{v: 1.10, country: NO, zip: 01234, at: [12:30, 1_0], none: null}"
    request = f"{{url: '{api.base}', query: {query}, headers: {{X-V: 2.50, X-On: yes}}}}"
    block = f"metadata:\n  memtend: {{kind: template, request: {request}}}"
    home.put("skills/it/SKILL.md", f"---\nname: it\ndescription: {description}\n{block}\n---\nHi.")
    home.run("skills", "run", "it")
    [asked] = api.requests
    assert asked.target == "/?v=1.10&country=NO&zip=01234&at=12%3A30&at=1_0"
    assert (asked.headers["X-V"], asked.headers["X-On"]) == ("2.50", "yes")


def test_a_mistyped_optional_argument_is_warned_of(home):
    home.runnable("it", "Hi {{ days }}", parameters=takes(days="integer"))
    assert home.run("skills", "run", "it", "--arg", "dyas=3").data["warnings"] == [
        "it has no parameter 'dyas', so that argument is ignored. Did you mean days?"
    ]


@pytest.mark.parametrize(
    ("passed", "given", "errors"),
    [
        ("{{ n }}", ["--arg=n=many"], 0),
        ("{{ n }}", [], 0),
        ("many", ["--arg=n=1"], 1),
        ("{{ preset }}", [], 1),
        ("{{ steps.first.output }}", ["--arg=n=1"], 1),
    ],
)
def test_whose_fault_an_argument_is_that_a_step_refuses(home, passed, given, errors):
    home.skill("go", "Go.")
    home.runnable("count", "{{ k }}", parameters=takes(k="integer") | {"required": ["k"]})
    home.runnable("inner", "Hi.", parameters=takes(m="string"), steps=[step("count", k="{{ m }}")])
    schema = {"properties": {"n": {}, "preset": {"default": "many"}}}
    steps = [step("go", "first"), step("inner", m=passed)]
    home.runnable("outer", "Hi.", parameters=schema, steps=steps)
    ran = home.run("skills", "run", "outer", *given)
    counts = [home.show(name)["error_count"] for name in ("outer", "inner", "count")]
    assert (ran.status, counts, home.show("go")["use_count"]) == (2 - errors, [errors, 0, 0], 1)
    assert errors or ran.envelope["suggestions"][0].endswith("memtend skills load outer")
