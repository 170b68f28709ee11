"""Tell the credentials among environment variables from the ordinary settings."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from memtend.judge.secret_shapes import by_shape

_PASSWORD = r"PASSWORD|PASSWD|PASSPHRASE|PASSCODE|PASS|PWD|(?<![A-Z])(?:PW|PSK)"
_ISSUED = r"KEY|TOKEN|SECRET|(?<![A-Z])PAT"
_PASSWORD_NAME = re.compile(rf"(?:{_PASSWORD}|SECRET)[\d_]*$")
_SECRET_NAME = re.compile(rf"(?:{_PASSWORD}|{_ISSUED})[\d_]*$")
_SECRET_WORD = re.compile(
    rf"(?:{_PASSWORD}|{_ISSUED}|(?<![A-Z])(?:AUTH|AUTHORIZATION|CREDENTIAL|CRED|COOKIE|SALT))"
    r"S?(?![A-Z])"
)
# A name that ends so says something about a credential, and does not hold it.
_ABOUT_ONE = re.compile(
    r"(?:FILE|PATH|DIR|UR[LI]|ENDPOINT|HOST|DOMAIN|REGION|NAME|USER|EMAIL|ENV|VAR|TYPE|MODE|MODEL"
    r"|METHOD|ALGORITHM|PROVIDER|BACKEND|PREFIX|HEADER|SCOPE|VERSION|TTL|LIMIT|EXPIRY|_AT|_MS)S?$"
)
_REFERENCE = re.compile(r"\$\{[^}]*\}|\$[A-Z_][A-Z0-9_]*|<[^>]*>|(?i:your[-_ ].*)")
_PATH = re.compile(r"(?:~|\.\.?|\$\{?\w+\}?|[A-Za-z]:)?[/\\][\w./\\ ~@-]*")
_BASE64 = re.compile(r"(?=.*\d)(?=.*[A-Z])(?=.*[a-z])[A-Za-z0-9/]{20,}")
_FEW_WORDS = re.compile(r"[a-z_ -]{,15}")
_PARAMETER = re.compile(r"(?<![\w-])([\w-]+)=([^\s&;]+)")
_SCHEME = re.compile(r"(?:Bearer|Basic) +(\S+)")


def is_secret_name(name: str) -> bool:
    """Whether a variable or a setting of this name holds a credential, whatever its value."""
    return bool(_SECRET_NAME.search(name.upper()))


def credentials_in(name: str, value: str) -> Iterator[str]:
    """The value if it is a credential, and those inside it, such as the password in a URL."""
    if _is_credential(name, value):
        yield value
    if name.upper().endswith("S") and "," in value:
        yield from (item for item in map(str.strip, value.split(",")) if _is_credential(name, item))
    inside = [value[start:end] for start, end, _ in by_shape(value)]
    inside += (part for key, part in _PARAMETER.findall(value) if _is_credential(key, part))
    inside += (token for token in _SCHEME.findall(value) if _is_credential("TOKEN", token))
    for part in inside:
        yield from (part, unquote(part))


def _is_credential(name: str, value: str) -> bool:
    name = name.upper()
    if _REFERENCE.fullmatch(value) or (_PATH.fullmatch(value) and not _BASE64.fullmatch(value)):
        return False
    if _PASSWORD_NAME.search(name):
        return True
    if _FEW_WORDS.fullmatch(value):
        return False  # people choose passwords, but no service issues the key "not-needed"
    if _SECRET_NAME.search(name):
        return True
    is_named_in_part = bool(_SECRET_WORD.search(name)) and not _ABOUT_ONE.search(name)
    return is_named_in_part and not value.isdigit() and "://" not in value
