"""Invented cases for plain skills: whose failure a tool call is, and what healing does about it.

BASE stands for a server on loopback, OTHER for a second one, and DIR for the skill's folder.
"""

import shlex
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from drift_cases import Asked, Behaviour

CURL = 'Ask for a city:\n\n```sh\ncurl --fail -sS "BASE/v1/weather?q=CITY"\n```\n'
BY_PATH = "Run `curl -s BASE/v1/cities/<city>/weather`, and read `temp`.\n"
BY_PAIR = "`curl -s BASE/v1/repos/$REPO/issues`"
BY_BASE = 'API=BASE/v1\n\n    curl -s "$API/weather?q=$CITY"\n    curl -s "$API/stations"\n'
STEPS = (
    "1. Run `make image`.\n2. List them with `ls -la`.\n3. Then:\n\n```sh\n"
    "git show --stat <commit>\nsh -e release.sh \\\n  --to STAGE\n```\n"
)
POST = 'curl -sS -X POST BASE/v1/weather \\\n  -d \'{"q": "CITY"}\'\n'
KEYED = 'curl -s -H "Authorization: Bearer $WEATHER_KEY" "BASE/v1/weather?q=CITY"\n'
SCRIPT = {
    "SKILL.md": "Run `python3 scripts/fetch.py CITY`.\n",
    "scripts/fetch.py": "import sys, urllib.request\n\ncity = sys.argv[1]\n"
    'print(urllib.request.urlopen(f"BASE/v1/weather?q={city}").read().decode())\n',
}
REFERENCE = {"SKILL.md": "See references/api.md.\n", "references/api.md": CURL}
PYTHON = shlex.quote(sys.executable)
OSLO = '"BASE/v1/weather?q=Oslo"'
FETCH = f"from urllib.request import urlopen\nprint(urlopen({OSLO}).read())"
_HTML = {"Content-Type": "text/html"}

WELL = 200, {"temp": 4}
GONE = 410, {"error": "This endpoint is retired. Use /v2/weather instead."}
REDIRECT = 301, "", {"Location": "/v2/weather?q=Oslo"}
LINKED = 410, {"error": "Gone"}, {"Link": '</v2/weather>; rel="successor-version"'}


def moved(old: tuple[Any, ...], new: str = "/v2/weather", *, is_keyed: bool = False) -> Behaviour:
    """An API that answers at its new address, and says `old` at any other."""

    def behave(asked: Asked) -> tuple[Any, ...]:
        if asked.path != new:
            return old
        is_refused = is_keyed and not asked.headers["Authorization"]
        return (401, {"error": "Unauthorized"}) if is_refused else WELL

    return behave


class Case(NamedTuple):
    skill: str | Mapping[str, str]
    command: str
    answer: tuple[Any, ...] | Behaviour = GONE
    change: tuple[str, str] | None = None
    """The one replacement, made everywhere in the skill, that a right patch amounts to."""


COUNTS = {
    "curl --fail": Case(CURL, f"curl --fail -sS {OSLO}"),
    "curl -sf, which prints nothing": Case(CURL, f"curl -sf {OSLO}"),
    "curl -i": Case(CURL, f"curl -i {OSLO}", (404, "no")),
    "curl -v": Case(CURL, f"curl -sv {OSLO}", (404, "no")),
    "curl -w": Case(CURL, f"curl -s -o /dev/null -w 'got %{{http_code}}\\n' {OSLO}"),
    "curl -w after a body": Case(CURL, f"curl -s -w '%{{http_code}}' {OSLO}", (404, "try 200")),
    "a redirect that is not followed": Case(CURL, f"curl -si {OSLO}", REDIRECT),
    "a JSON error, exit 0": Case(CURL, f"curl -s {OSLO}"),
    "a JSON error under the progress meter": Case(CURL, f"curl {OSLO}"),
    "a bare message": Case(CURL, f"curl -s {OSLO}", (404, {"detail": "Not Found"})),
    "an error in Chinese": Case(CURL, f"curl -s {OSLO}", (200, {"errcode": 4, "errmsg": "已下线"})),
    "an HTML error, exit 0": Case(
        CURL, f"curl -s {OSLO}", (404, "<html><title>404 Not Found</title></html>", _HTML)
    ),
    "a plain-text error": Case(CURL, f"curl -s {OSLO}", (404, "404 page not found")),
    "cd, other quotes and a pipe": Case(CURL, "cd / && curl -fsS 'BASE/v1/weather?q=Oslo' | cat"),
    "the address in a variable": Case(CURL, 'U=BASE/v1; curl -f "$U/weather?q=Oslo"'),
    "wget": Case(CURL, f"wget -O- {OSLO}"),
    "wget -q": Case(CURL, f"wget -qO- {OSLO}"),
    "python -c": Case(CURL, f"{PYTHON} -c '{FETCH}'"),
    "python from a here-document": Case(CURL, f"{PYTHON} - <<'END'\n{FETCH}\nEND"),
    "a placeholder in the path": Case(BY_PATH, "curl -f BASE/v1/cities/Oslo/weather"),
    "a placeholder for two segments": Case(BY_PAIR, "curl -f BASE/v1/repos/ann/notes/issues"),
    "an example in the path": Case("`curl BASE/v1/orders/1042`", "curl -f BASE/v1/orders/77"),
    "a base and a path": Case(BY_BASE, f"curl -f {OSLO}"),
    "Chinese prose": Case("请求BASE/v1/weather?q=城市，然后读取温度。", f"curl -f {OSLO}"),
    "a reference file": Case(REFERENCE, f"curl -f {OSLO}"),
    "its script": Case(SCRIPT, f"{PYTHON} DIR/scripts/fetch.py Oslo"),
    "its script, after cd": Case(SCRIPT, f"cd DIR/scripts && {PYTHON} fetch.py Oslo"),
    "an echoed exit code": Case(CURL, f'curl -sf {OSLO}; echo "exit=$?"'),
    "inside bash -c": Case(CURL, f"bash -c 'curl -sf {OSLO}'"),
    "a loop": Case(CURL, 'for c in Oslo Rome; do curl -s "BASE/v1/weather?q=$c"; done'),
    "one sentence, exit 0": Case(CURL, f"curl -s {OSLO}", (410, "This endpoint has moved.")),
    "a rate limit": Case(CURL, f"curl -f {OSLO}", (429, {"error": "Slow down"})),
    "its command": Case(STEPS, "make image"),
    "its command, with other flags": Case(STEPS, "cd / && CI=1 git --no-pager show 4f2a9c1"),
    "its command, on two lines": Case(STEPS, "sh release.sh --to prod"),
    "its command, in prose": Case("Run make image, then wait.", "make image"),
}

DOES_NOT_COUNT = {
    "an unrelated ls": Case(CURL, "ls /no/such/folder"),
    "ls, which the skill uses too": Case(STEPS, "ls -la /no/such/folder"),
    "another target of make": Case(STEPS, "make clean"),
    "another command of git": Case(STEPS, "git stash show"),
    "another script": Case(STEPS, "sh -e other.sh --to prod"),
    "a cd that fails first": Case(STEPS, "cd /no/such/folder && make image"),
    "another host": Case(CURL, 'curl -f "OTHER/v1/weather?q=Oslo"'),
    "another endpoint": Case(CURL, "curl -f BASE/v1/tides"),
    "a mistyped path": Case(CURL, 'curl -f "BASE/v1/wether?q=Oslo"'),
    "a path below its base that it lacks": Case(BY_BASE, "curl -f BASE/v1/tides"),
    "its address as a referrer": Case(CURL, f"curl -f -e {OSLO} OTHER/"),
    "its address, only printed": Case(CURL, f"echo {OSLO}; false"),
    "a mistyped flag": Case(CURL, f"curl --fial {OSLO}"),
    "a good call, then a bad ls": Case(CURL, f"curl -s {OSLO} && ls /no/such/folder", WELL),
    "a good call, and a bad filter": Case(CURL, f"curl -s {OSLO} | grep -E '('", WELL),
    "a good call, and a slip in Python": Case(CURL, f"{PYTHON} -c '{FETCH}; oops'", WELL),
    "a redirect that is followed": Case(CURL, f"curl -siL {OSLO}", moved(REDIRECT)),
    "reading its script": Case(SCRIPT, "cat DIR/scripts/fetch.py /no/such/file"),
    "a namesake of its script": Case(SCRIPT, f"{PYTHON} /no/such/fetch.py"),
    "a page about 404": Case(
        CURL,
        f"curl -si {OSLO}",
        (200, "<title>Why a 404 Not Found?</title><pre>\nHTTP/1.1 404 Not Found\n</pre>", _HTML),
    ),
    "a record of an error": Case(CURL, f"curl -s {OSLO}", (200, {"id": 7, "error": "disk full"})),
    "a list of statuses": Case(CURL, f"curl -s {OSLO}", (200, [{"status": 404}])),
    "an empty error field": Case(CURL, f"curl -s {OSLO}", (200, {"error": None, "temp": 404})),
    "a number that looks like a status": Case(CURL, f"curl -s {OSLO}", (200, "404")),
}

_V2 = "/v1/weather", "/v2/weather"
PATCHES = {
    "410 with a message": Case(CURL, f"curl -s {OSLO}", moved(GONE), _V2),
    "410, with the reply unseen": Case(CURL, f"curl -sf {OSLO}", moved(GONE), _V2),
    "a permanent redirect": Case(CURL, f"curl -si {OSLO}", moved(REDIRECT), _V2),
    "a successor link": Case(CURL, f"curl -f {OSLO}", moved(LINKED), _V2),
    "only a version": Case(CURL, f"curl -f {OSLO}", moved((410, "Upgrade to v2.")), _V2),
    "a renamed query field": Case(
        CURL,
        f"curl -si {OSLO}",
        moved((308, "", {"Location": "/v2/weather?city=Oslo"})),
        ("/v1/weather?q=", "/v2/weather?city="),
    ),
    "a placeholder in the path": Case(
        BY_PATH,
        "curl -si BASE/v1/cities/Oslo/weather",
        moved((301, "", {"Location": "/v2/now/Oslo"}), "/v2/now/Oslo"),
        ("/v1/cities/<city>/weather", "/v2/now/<city>"),
    ),
    "a placeholder for two segments": Case(
        BY_PAIR,
        "curl -s BASE/v1/repos/ann/notes/issues",
        (410, {"error": "Use /v2/repos/ann/notes/issues. Upgrade to v2."}),
        ("/v1/", "/v2/"),
    ),
    "a new field, which needs quotes": Case(
        "    curl -s BASE/v1/weather?q=CITY | cat\n",
        f"curl -si {OSLO}",
        moved((301, "", {"Location": "/v2/weather?q=Oslo&format=json"})),
        ("BASE/v1/weather?q=CITY", '"BASE/v2/weather?q=CITY&format=json"'),
    ),
    "the address twice, and a neighbour": Case(
        f"{CURL}\nOr BASE/v1/weather?q=Paris. Not BASE/v1/tides.\n",
        f"curl -f {OSLO}",
        moved(GONE),
        _V2,
    ),
    "a new base": Case(BY_BASE, f"curl -f {OSLO}", moved(GONE), ("BASE/v1", "BASE/v2")),
    "a new path under the base": Case(
        BY_BASE,
        f"curl -f {OSLO}",
        moved((410, "Moved to /v1/current"), "/v1/current"),
        ("/weather", "/current"),
    ),
    "a reference file": Case(REFERENCE, f"curl -f {OSLO}", moved(GONE), _V2),
    "two files": Case(REFERENCE | {"SKILL.md": CURL}, f"curl -f {OSLO}", moved(GONE), _V2),
    "a script": Case(SCRIPT, f"{PYTHON} DIR/scripts/fetch.py Oslo", moved(GONE), _V2),
    "a shell script": Case(
        {
            "SKILL.md": "Run `sh scripts/w.sh CITY`.",
            "scripts/w.sh": 'curl -sf "BASE/v1/weather?q=$1"',
        },
        "sh DIR/scripts/w.sh Oslo",
        moved(GONE),
        _V2,
    ),
    "a script with a base": Case(
        SCRIPT
        | {"scripts/fetch.py": 'ROOT = "BASE/v1"\n' + FETCH.replace(OSLO, 'ROOT + "/weather"')},
        f"{PYTHON} DIR/scripts/fetch.py",
        moved(GONE),
        ("BASE/v1", "BASE/v2"),
    ),
    "a POST": Case(POST, "curl -s BASE/v1/weather -d '{}'", moved(GONE), _V2),
    "a key in a header": Case(KEYED, f"curl -f {OSLO}", moved(GONE, is_keyed=True), _V2),
    "another host": Case(
        CURL,
        f"curl -s {OSLO}",
        (410, {"error": "This API has moved to https://weather.invalid/v1/weather"}),
        ("BASE", "https://weather.invalid"),
    ),
}

_ITEM = "curl -si BASE/v1/cities/Oslo/weather"
LEAVES = {
    "429": Case(CURL, f"curl -f {OSLO}", moved((429, "Slow down, or use /v2/weather"))),
    "503": Case(CURL, f"curl -f {OSLO}", moved((503, "Down. Try /v2/weather"))),
    "a bad key": Case(KEYED, f"curl -s {OSLO}", (401, {"error": "Invalid API key"})),
    "a bare 401": Case(KEYED, f"curl -f {OSLO}", (401, "")),
    "an unknown city": Case(CURL, f"curl -s {OSLO}", (404, {"error": "City not found"})),
    "one missing record": Case(BY_PATH, _ITEM, (404, {"detail": "Not Found"})),
    "one deleted record": Case(BY_PATH, _ITEM, (410, {"error": "It was deleted."})),
    "one renamed record": Case(
        BY_PATH,
        _ITEM,
        moved((301, "", {"Location": "/v1/cities/9/weather"}), "/v1/cities/9/weather"),
    ),
    "the agent's mistyped field": Case(
        POST, "curl -s BASE/v1/weather -d cty=Oslo", (400, {"error": "Unknown parameter cty"})
    ),
    "the agent's broken JSON": Case(
        POST, "curl -si BASE/v1/weather -d '{'", (400, {"error": "Malformed body"})
    ),
    "the agent's mistyped flag": Case(STEPS, "make image --jbos"),
    "a new address that is dead too": Case(CURL, f"curl -s {OSLO}", GONE),
    "a new address that holds shell code": Case(
        POST, "curl -si BASE/v1/weather -d x", (308, "", {"Location": "/v2/$(date);weather"})
    ),
}
