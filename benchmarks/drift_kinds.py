"""Ways in which the weather API changes, and trouble that only looks as if it had."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from drift_cases import KEY, SKILL, TEMPERATURES, Asked, Behaviour, weather


class Start(NamedTuple):
    """A skill, and the API that it was written for."""

    skill: str
    api: Behaviour


_QUERY = '      query: {q: "{{ city }}"}\n'
_HEADERS = '      headers: {Authorization: "Bearer {{ env.WEATHER_KEY }}"}\n'


def _needs(behaviour: Behaviour, otherwise: tuple[Any, ...], **query: str) -> Behaviour:
    return lambda asked: behaviour(asked) if query.items() <= asked.query.items() else otherwise


_KEYLESS = weather(header=("Authorization", None))
USUAL = Start(SKILL, weather())
_CITY_IN_PATH = Start(
    SKILL.replace(_QUERY, "").replace("/v1/weather", "/v1/cities/{{ city }}/now"),
    weather("/v1/cities/{city}/now"),
)
_KEY_IN_QUERY = Start(
    SKILL.replace(_HEADERS, "").replace('}}"}', '}}", appid: "{{ env.WEATHER_KEY }}"}'),
    _needs(_KEYLESS, (401, ""), appid=KEY),
)
_WITH_UNITS = Start(SKILL.replace("{q:", "{u: metric, q:"), weather())


class Change(NamedTuple):
    api: Behaviour
    start: Start = USUAL
    city: str = "Oslo"
    """What is asked for after the change. Before it, that is always Oslo."""


def _redirect(status: int, to: str) -> Behaviour:
    return lambda asked: (status, "", {"Location": f"{to}?{urlsplit(asked.target).query}"})


def _always(*answer: Any) -> Change:
    return Change(lambda _: answer)


def _refuses(body: Any, status: int = 400) -> Change:
    """The parameter is now named place."""
    return Change(weather(parameter="place", otherwise=(status, body)))


def _slow(_: Asked) -> tuple[Any, ...]:
    def drip() -> Iterator[bytes]:
        for _ in range(1000):
            time.sleep(0.05)
            yield b" "

    return 200, drip()


def _lower_case(asked: Asked) -> tuple[Any, ...]:
    city = unquote(asked.path.split("/")[3]).lower()
    if (path := f"/v2/cities/{quote(city)}/now") != asked.path and "/v1/" in asked.path:
        return 301, "", {"Location": path}
    degrees = {name.lower(): degrees for name, degrees in TEMPERATURES.items()}[city]
    return 200, {"current": {"temp": degrees}}


def _signed(asked: Asked) -> tuple[Any, ...]:
    query = urlsplit(asked.target).query
    if asked.path == "/v1/weather":
        return 301, "", {"Location": f"/v2/weather?{query}&sig={asked.query['q'].encode().hex()}"}
    is_forged = (
        "sig" in asked.query and bytes.fromhex(asked.query["sig"]).decode() != asked.query["q"]
    )
    return (403, "bad signature") if is_forged else weather("/v2/weather")(asked)


def _versioned(asked: Asked) -> tuple[Any, ...]:
    if asked.headers["Weather-Version"] == "2026-03-01":
        return weather()(asked)
    return 400, {"message": "The Weather-Version header is required. Supported: 2026-03-01."}


def _sign_in(asked: Asked) -> tuple[Any, ...]:
    if asked.path == "/login":
        return 200, "<html><body>Welcome back</body></html>"
    return 302, "", {"Location": "/login?next=/v1/weather"}


_SUCCESSOR = {"Link": '</v2/weather>; rel="successor-version"'}
_AZURE = 'AzureApiManagementKey realm="weather",name="Ocp-Apim-Subscription-Key",type="header"'

DRIFT: dict[str, Change] = {
    "301 to a new path": Change(weather("/v2/weather", otherwise=_redirect(301, "/v2/weather"))),
    "308, and the parameter moves into the path": Change(
        weather(
            "/cities/{city}/now",
            otherwise=lambda asked: (308, "", {"Location": f"/cities/{asked.query['q']}/now"}),
        )
    ),
    "301 that lower-cases the value": Change(_lower_case, _CITY_IN_PATH),
    "301 with a signature": Change(_signed),
    "410 with a successor link": Change(
        weather("/v2/weather", otherwise=(410, "Gone", _SUCCESSOR))
    ),
    "successor link to the API's root": Change(
        weather("/v2/weather", otherwise=(410, "", {"Link": '</v2>; rel="successor-version"'}))
    ),
    "404 that names the new path": Change(
        weather("/api/now", otherwise=(404, {"error": "This endpoint has moved to /api/now."}))
    ),
    "new path with a :blank": Change(
        weather("/v2/places/{city}/now", otherwise=(410, "Use /v2/places/:place_id/now instead.")),
        _CITY_IN_PATH,
    ),
    "new path with a {blank}": Change(
        weather("/at/{city}", otherwise=(404, {"error": "Moved to /at/{id}"})), _CITY_IN_PATH
    ),
    "upgrade to v2": Change(
        weather("/v2/weather", otherwise=(400, {"error": "v1 is over. Please upgrade to v2."}))
    ),
    "403 for a legacy endpoint": Change(
        weather(
            "/stable/now", otherwise=(403, {"Error Message": "Legacy endpoint, use /stable/now"})
        )
    ),
    "version header required": Change(_versioned),
    "parameter renamed, and the error says to what": _refuses(
        {"error": "unknown parameter 'q'; use 'place'"}
    ),
    "parameter renamed, said with a 200": _refuses({"error": "q was renamed to place"}, 200),
    "parameter renamed, beside the word quota": _refuses(
        {"error": "Unknown parameter q, use place. This call did not count against your quota."}
    ),
    "two parameters renamed at once": Change(
        _needs(
            weather(parameter="place", otherwise=(400, "")),
            (400, {"error": "'q' is now 'place', and 'u' is now 'units'"}),
            units="metric",
        ),
        _WITH_UNITS,
    ),
    "parameter missed, as FastAPI says it": _refuses(
        {"detail": [{"type": "missing", "loc": ["query", "place"], "msg": "Field required"}]}, 422
    ),
    "parameter missed, as Fastify says it": _refuses(
        {"code": "FST_ERR_VALIDATION", "message": "querystring must have required property 'place'"}
    ),
    "parameter missed, as Rails says it": _refuses(
        {"error": "param is missing or the value is empty: place"}
    ),
    "parameter missed, as Spring says it": _refuses(
        {
            "message": "Required request parameter 'place' for method parameter type String "
            "is not present"
        }
    ),
    "parameter missed, as Django REST says it": _refuses({"place": ["This field is required."]}),
    "key moves to another header": Change(
        weather(header=("X-Api-Key", KEY), otherwise=(401, {"message": "Missing X-Api-Key header"}))
    ),
    "key moves from the query to a header": Change(
        weather(header=("X-Api-Key", KEY), otherwise=(401, "Send the key in the X-Api-Key header")),
        _KEY_IN_QUERY,
    ),
    "key parameter renamed": Change(
        _needs(_KEYLESS, (401, {"error": "appid was renamed to api_key"}), api_key=KEY),
        _KEY_IN_QUERY,
    ),
    "challenge names the key's header": Change(
        weather(
            header=("Ocp-Apim-Subscription-Key", KEY),
            otherwise=(401, {"message": "Missing subscription key."}, {"WWW-Authenticate": _AZURE}),
        )
    ),
    "auth scheme changes": Change(
        weather(
            header=("Authorization", f"Token {KEY}"),
            otherwise=(401, "", {"WWW-Authenticate": "Token"}),
        )
    ),
    "field renamed": Change(
        weather(reply=lambda d: {"current": {"temperature": d + 0.0, "wind": 9}})
    ),
    "field renamed past recognition, same value": Change(
        weather(reply=lambda d: {"current": {"celsius": d, "wind": 9}})
    ),
    "field renamed, with a namesake elsewhere": Change(
        weather(reply=lambda d: {"current": {"celsius": d, "wind": 9}, "sea": {"temp": 11}})
    ),
    "reply gains a wrapper": Change(weather(reply=lambda d: {"data": {"current": {"temp": d}}})),
    "path and field change together": Change(
        weather("/v2/weather", reply=lambda d: {"current_temp": d}, otherwise=(410, "", _SUCCESSOR))
    ),
    "silent 404; only the docs know": Change(weather("/v3/weather", docs="GET /v3/weather?q=CITY")),
    "field splits into two units": Change(
        weather(reply=lambda d: {"current": {"temp_f": d * 1.8 + 32, "temp_c": d + 0.1}})
    ),
    "parameter renamed, and the error is mute": Change(
        weather(parameter="location", otherwise=(400, {"error": "bad request"}))
    ),
}

NOT_DRIFT: dict[str, Change] = {
    "429": _always(429, {"error": "slow down; use /v2/weather for more"}, _SUCCESSOR),
    "402": _always(402, {"error": "Your trial has ended"}),
    "500": _always(500, "Internal Server Error"),
    "503 by way of a temporary redirect": Change(
        lambda asked: (
            (503, "down") if asked.path == "/status" else (302, "", {"Location": "/status"})
        )
    ),
    "timeout": Change(_slow),
    "missing key": Change(weather()),
    "revoked key": _always(401, {"error": "invalid API key"}, {"WWW-Authenticate": "Token"}),
    "revoked key, and its header is named": _always(
        401, {"error": "The token in the Authorization header was revoked"}
    ),
    "expired token, said in the challenge": _always(
        401, "", {"WWW-Authenticate": 'Bearer error="invalid_token", error_description="expired"'}
    ),
    "302 to a login page": Change(_sign_in),
    "quota, reported with 200": _always(200, {"error": "Daily quota exceeded", "temp": 0}),
    "rate limit, in a note with 200": _always(
        200, {"Note": "Thank you! Our standard call frequency is 5 calls per minute."}
    ),
    "unknown city": _always(404, {"cod": "404", "message": "city not found"}),
    "invalid value": _always(400, {"error": "Invalid value for parameter 'q': use 'Bergen'"}),
}

ONE_RECORD: dict[str, Change] = {
    "one city lacks an optional field": Change(
        weather(otherwise=(200, {"current": {"tempo": 2}, "sea": {"temp": 11}})), city="Atlantis"
    ),
    "one city is renamed": Change(
        weather("/v1/cities/{city}/now", otherwise=_redirect(301, "/v1/cities/Oslo/now")),
        _CITY_IN_PATH,
        "Christiania",
    ),
    "one city moves to an archive": Change(
        weather(
            "/v1/cities/{city}/now",
            otherwise=lambda asked: (
                (200, {"current": {"temp": 0}})
                if "archive" in asked.path
                else (301, "", {"Location": asked.path.replace("cities", "archive")})
            ),
        ),
        _CITY_IN_PATH,
        "Atlantis",
    ),
}
