"""Tell the credentials among environment variables from the ordinary settings."""

from collections.abc import Iterator
from urllib.parse import unquote

from memtend.core.patterns import lazy_pattern
from memtend.text.secrets.labels import by_label
from memtend.text.secrets.shapes import by_shape

_PASSWORD = r"PASSWORD|PASSWD|PASSPHRASE|PASSCODE|PASS|PWD|(?<![A-Z])(?:PW|PSK)"
_ISSUED = r"KEY|TOKEN|SECRET|(?<![A-Z])PAT"
_PASSWORD_NAME = lazy_pattern(
    r"(?:PASS(?:WORD|WD|PHRASE|CODE)|SECRET|(?<![A-Z])(?:PASS|PWD|PW|PSK))[\d_]*$"
)
# A bare KEY may as well be a project's, a keyboard's or a column's.
_KEY_NAME = lazy_pattern(
    r"(?:TOKEN|(?:API|ACCESS|SECRET|PRIVATE|MASTER|AUTH|ENCRYPTION|LICEN[CS]E)_?KEY)[\d_]*$"
)
_SECRET_NAME = lazy_pattern(rf"(?:{_PASSWORD}|{_ISSUED})[\d_]*$")
_SECRET_WORD = lazy_pattern(
    rf"(?:{_PASSWORD}|{_ISSUED}|(?<![A-Z])(?:AUTH|AUTHORIZATION|CREDENTIAL|CRED|COOKIE|SALT))"
    r"S?(?![A-Z])"
)
# A name that ends so says something about a credential, and does not hold it.
_ABOUT_ONE = lazy_pattern(
    r"(?:FILE|PATH|DIR|UR[LI]|ENDPOINT|HOST|DOMAIN|REGION|NAME|USER|EMAIL|ENV|VAR|TYPE|MODE|MODEL"
    r"|METHOD|ALGORITHM|PROVIDER|BACKEND|PREFIX|HEADER|SCOPE|VERSION|TTL|LIMIT|EXPIRY|_AT|_MS)S?$"
)
_REFERENCE = lazy_pattern(r"\$\{[^}]*\}|\$[A-Z_][A-Z0-9_]*|<[^>]*>|(?i:your[-_ ].*)")
_PATH = lazy_pattern(r"(?:~|\.\.?|\$\{?\w+\}?|[A-Za-z]:)?[/\\][\w./\\ ~@-]*")
_BASE64 = lazy_pattern(r"(?=.*\d)(?=.*[A-Z])(?=.*[a-z])[A-Za-z0-9/]{20,}")
_PLACE_OR_KEYS = lazy_pattern(r"[a-z][a-z\d_-]*(?:[./+][a-z][a-z\d_-]*)+")
"""A host, a file, or keys to press."""
_WORD = r"(?:[a-z]+(?:\d+[a-z]?)?|\d+)"
_NAME = lazy_pattern(rf"{_WORD}(?:[_ -]{_WORD})*|[A-Z]+\d*|[\dA-F]{{16}}")
_KEY_IN_ADDRESS = lazy_pattern(r"://(\w{16,})@")
_LAST_SEGMENT = lazy_pattern(r"://.*/([\w-]{16,})/?$")
_FEW_WORDS = lazy_pattern(r"[a-z_ -]{,15}")
_PARAMETER = lazy_pattern(r"(?<![\w-])([\w-]+)=([^\s&;]+)")
_SCHEME = lazy_pattern(r"(?:Bearer|Basic) +(\S+)")


def is_secret_name(name: str) -> bool:
    """Whether a variable or a setting of this name holds a credential, whatever its value."""
    return bool(_SECRET_NAME.search(name.upper()))


def credentials_in(name: str, value: str) -> Iterator[str]:
    """Yield the value if it is a credential, and those inside it, such as a URL's password."""
    if _is_credential(name, value):
        yield value
    if name.upper().endswith("S") and "," in value:
        yield from (item for item in map(str.strip, value.split(",")) if _is_credential(name, item))
    inside = [value[start:end] for start, end, _ in by_shape(value)]
    inside += (part for key, part in _PARAMETER.findall(value) if _is_credential(key, part))
    inside += (token for token in _SCHEME.findall(value) if _is_credential("TOKEN", token))
    inside += _KEY_IN_ADDRESS.findall(value)
    if "WEBHOOK" in name.upper():
        inside += _LAST_SEGMENT.findall(value)
    for part in inside:
        yield from (part, unquote(part))


def is_beyond_doubt(name: str, credential: str) -> bool:
    """Whether it may be erased: the variable's name leaves no doubt, or the value is no name."""
    name = name.upper()
    if _PASSWORD_NAME.search(name) or _KEY_NAME.search(name):
        return True
    return not (_NAME.fullmatch(credential) or _PLACE_OR_KEYS.fullmatch(credential))


def _is_credential(name: str, value: str) -> bool:
    name = name.upper()
    is_password = bool(_PASSWORD_NAME.search(name))
    is_path = _PATH.fullmatch(value) and not _BASE64.fullmatch(value)
    if _REFERENCE.fullmatch(value) or (is_path and not (is_password and value.rfind("/") == 0)):
        return False
    if is_password:
        return True
    if _FEW_WORDS.fullmatch(value):
        return False  # people choose passwords, but no service issues the key "not-needed"
    if _KEY_NAME.search(name):
        return True
    if _PLACE_OR_KEYS.fullmatch(value):
        return False
    if _SECRET_NAME.search(name):
        return True
    if _ABOUT_ONE.search(name) or "://" in value:
        return False
    if _SECRET_WORD.search(name):
        return not (value.isdigit() or _NAME.fullmatch(value))
    # The labels of other languages, and such as PIN.
    label = f"{name.replace('_', ' ').lower()}: "
    return any(secret.start == len(label) for secret in by_label(label + value))
