"""A new header, scheme or parameter for the credential, where the server's refusal names one."""

import re
from collections.abc import Iterator

from memtend.hosts.skills.recipe import Request
from memtend.skills.heal.renamed_input import blamed_fields, wanted_names
from memtend.skills.heal.request_edits import remove_field, rename_field, set_field
from memtend.skills.running.complaints import complaints
from memtend.skills.running.failure import Failure
from memtend.skills.running.sent import Field, headers, parameters, query_fields, unsent_headers

_SCHEME = re.compile(r"Authorization: ?([A-Z]\w+) |\b([A-Z]\w+)\W? (?:scheme|prefix)")
_KEY_NAME = re.compile(r"(?i)key|token|auth|secret|id$")
_MOST_GUESSES = 3


def moved_credentials(text: str, request: Request, failure: Failure) -> Iterator[str]:
    carriers = [f for f in (*headers(request), *query_fields(request)) if f.credentials]
    if len(carriers) != 1 or len(carriers[0].credentials) != 1:
        return
    [old], said = carriers, complaints(failure.body)
    in_header = old.place == ("headers",)
    # A 400 may ask for any header. It is about the key only if it also refuses the key's parameter.
    if failure.cause == "parameter" and (in_header or not blamed_fields(said, [old])):
        return
    challenge = failure.headers.get("www-authenticate", "")
    if not in_header and not re.search(r"(?i)header|bearer|\bx-", failure.body + challenge):
        names = filter(_KEY_NAME.search, wanted_names(said, parameters(request)))
        if renamed := [rename_field(text, old, name) for name in names][:_MOST_GUESSES]:
            yield from renamed
            return
    key = f"{{{{ env.{old.credentials[0]} }}}}"
    for name, value in _headers_asked_for(request, "\n".join(said), challenge, key)[:_MOST_GUESSES]:
        if not in_header:
            yield set_field(remove_field(text, old), Field(name, ("headers",), value), value)
        elif (name.lower(), _bare(value)) != (old.name.lower(), _bare(old.template)):
            yield rename_field(set_field(text, old, value), old, name)


def _headers_asked_for(
    request: Request, said: str, challenge: str, key: str
) -> list[tuple[str, str]]:
    named = unsent_headers(request, f"{said}\n{challenge}")
    own = [n for n in named if n.lower() != "authorization" and "version" not in n.lower()]
    ways = [(name, key) for name in sorted(own, key=lambda name: "-" not in name)]
    # A challenge that names a header of its own is not about Authorization.
    challenged = "" if unsent_headers(request, challenge) else challenge
    schemes = [
        *("".join(groups) for groups in _SCHEME.findall(said)),
        *re.findall(r"^[A-Za-z]+(?![\w-])", challenged),
        *(["Bearer"] if "bearer" in said.lower() else []),
    ]
    # Basic and Digest need the key encoded, which a placeholder cannot do.
    ways += [("Authorization", f"{s} {key}") for s in schemes if s not in ("Basic", "Digest")]
    if not schemes and "authorization" in map(str.lower, named):
        ways += [("Authorization", f"Bearer {key}"), ("Authorization", key)]
    return list(dict.fromkeys(ways))


def _bare(template: object) -> str:
    return str(template).replace(" ", "")
