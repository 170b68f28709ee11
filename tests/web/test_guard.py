import json

from memtend.core import limits
from memtend.web.api import ROUTES
from tests.harness import FACT
from tests.web.hostile import NAME, SECRETS, spoil_corpus, spoil_profile


def test_no_route_answers_without_the_token(panel):
    paths = [("GET", "/api/events"), ("GET", "/api/openapi.json")]
    for method, path in paths + [(route.method, route.path) for route in ROUTES]:
        for token in (None, "Bearer wrong", "Bearer ", "Bearer é"):
            assert panel.raw(method, path, Authorization=token).status == 401, path


def test_the_token_in_an_address_can_read_but_not_change(panel):
    query, body = f"?token={panel.token}", json.dumps({"control": "hold", "on": True})
    assert panel.raw("GET", f"/{query}", Authorization=None).status == 200
    assert panel.raw("GET", "/", Authorization=None).status == 401
    assert panel.raw("GET", f"/api/settings{query}", Authorization=None).status == 200
    assert panel.raw("POST", f"/api/settings{query}", body, Authorization=None).status == 401


def test_only_its_own_host_and_origin_are_answered(panel):
    for host in ("localhost:9000", "[::1]:1", "127.0.0.1"):
        assert panel.raw("GET", "/api/settings", Host=host, Origin=f"http://{host}").status == 200
    body = json.dumps({"control": "hold", "on": True})
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Host": "192.0.2.1"},
        {"Host": "[broken"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert panel.raw("POST", "/api/settings", body, **headers).code == "ERR_FORBIDDEN", headers
    assert panel.raw("GET", "/", Host="rebound.example").status == 403
    assert panel.raw("POST", "/api/settings", body, **{"Content-Type": "text/plain"}).status == 400
    assert panel.get("settings").data["hold"] is None


def test_a_named_origin_may_proxy_or_embed_but_still_needs_the_token(serve, home):
    panel, origin = (
        serve(home.profile, origins=["HTTPS://Panel.example:443/x/"]),
        "https://panel.example",
    )
    assert panel.raw("GET", "/api/settings", Host="panel.example", Origin=origin).status == 200
    asks = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    preflight = panel.raw("OPTIONS", "/api/undo", Origin=origin, Authorization=None, **asks)
    assert (preflight.status, preflight.headers["Access-Control-Allow-Origin"]) == (200, origin)
    assert panel.raw("GET", "/api/settings", Origin=origin, Authorization=None).status == 401


def test_every_reply_forbids_framing_and_other_sources(panel):
    for target in ("/", "/static/app.js", "/api/inbox", "/nothing", "/static/../app.py"):
        reply = panel.raw("GET", target)
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and reply.headers["Cache-Control"] == "no-store"
        assert (reply.status == 404) == (target in ("/nothing", "/static/../app.py"))


def test_a_bad_request_is_explained_and_changes_nothing(panel, home, add):
    home.write(FACT).gate()
    which = {"subsystem": "memory", "id": add("A note.")}
    before = home.theirs()
    for body in (b"", b"[]", b"\xff", b"[" * 100_000, json.dumps(which), b'{"id": "\\ud800"}'):
        assert panel.raw("POST", "/api/write/approve", body).code == "ERR_INVALID_FLAG"
    assert panel.post("write/approve", **which, digest="").status == 400
    assert "reeson" in panel.post("write/reject", **which, reeson="typo").text
    assert panel.raw("POST", "/api/undo", b" " * (limits.PANEL_REQUEST_BYTES + 1)).status == 413
    assert panel.get("inbox", limit=0).status == 400
    for name in ("../../config", "\0", ""):
        assert panel.post("write/reject", subsystem="memory", id=name).status == 404
        assert panel.get("skill", name=name).status == 404
    assert panel.get("inbox", profile="..").status == 404
    assert home.theirs() == before


def test_no_secret_leaves_the_server(serve, home, tmp_path):
    spoil_profile(home)
    spoil_corpus(tmp_path / "corpus")
    panel = serve(home.profile, tmp_path / "corpus")
    plain = ("inbox", "memory", "trim", "drift", "skills", "corpus", "history", "settings")
    replies = [panel.get(route) for route in plain]
    replies += [panel.get(route, query="needle") for route in ("recall", "skills", "corpus/search")]
    replies += [
        panel.get("skill", name=NAME),
        panel.get("skill/asset", name=NAME, path=f"references/{NAME}.md"),
        panel.get("branch", ref="curate/shed-key"),
        panel.get("history/diff", event=panel.get("history").data["events"][-1]["id"]),
    ]
    for write in home.pending():
        replies += [
            panel.get(r, subsystem="memory", id=write["id"]) for r in ("write", "write/text")
        ]
    for reply in replies:
        assert reply.status == 200 and "[REDACTED SECRET]" in reply.text, reply.text
        assert not any(secret in reply.text for secret in SECRETS)
