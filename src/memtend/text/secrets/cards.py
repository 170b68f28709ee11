"""Find a payment card's number, its security code and its PIN."""

from collections.abc import Iterator

from memtend.core.patterns import lazy_pattern
from memtend.text.secrets.shapes import Secret

_NEARBY = 40
_DIGITS = lazy_pattern(r"[0-9]{3}")
_NUMBER = lazy_pattern(
    r"(?<![A-Za-z0-9_+/.-])(?<![0-9]{2} )[2-6][0-9]{3}"
    r"(?:[0-9]{9,15}|([ \xa0-])(?:[0-9]{6}\1[0-9]{4,5}|[0-9]{4}\1[0-9]{4}\1[0-9]{1,7}))"
    r"(?![A-Za-z0-9_]|[.-][0-9]| [0-9]{4})"
)
_LAST_GROUP = lazy_pattern(r"[ \xa0][0-9]{3}(?![0-9])")
# Visa, Mastercard, Mir, American Express, JCB, Diners, Discover, UnionPay and Maestro.
_ISSUER = lazy_pattern(r"4|5[0-8]|220[0-4]|22[2-9]|2[3-6]|27[0-2]|3[04-9]|6[02-57]")
_CARD = lazy_pattern(
    r"(?i)(?:\b(?:cards?|visa|mastercard|amex|maestro|unionpay|\w{0,9}karte|carte|tarjeta|cartão"
    r"|карт(?:[аыуе]|ой|очк[аиуе]))\b|卡|カード|카드)(?![ _-]?id\b)"
)
_SECURITY_CODE = lazy_pattern(
    r"(?i)(?:(?<![a-z])cv[vc]2?(?:[ -](?:code|код))?|card security code|安全码|セキュリティコード)"
    r"(?: is| карты)?[ :：=—–是为は*`-]{0,4}(?<![0-9])([0-9]{3,4})(?![a-z0-9]|[.,-][0-9])"
)
# Russian puts no word between a PIN and whose it is, so the labels find no joint.
_PIN = lazy_pattern(
    r"(?i)\b(?:пин|pin)(?:[ -]?код)? (?:от |для )?(?:\w{1,20} )?карт\w{1,4}"
    r"[ :—–-]{1,3}([0-9]{4,6})(?! ?[\w:—–-])"
)


def of_cards(text: str) -> Iterator[Secret]:
    if not _DIGITS.search(text):
        return
    yield from _numbers(text)
    lowered = text.lower()
    if "cv" in lowered or "security code" in lowered or not text.isascii():
        for found in _SECURITY_CODE.finditer(text):
            yield Secret(*found.span(1), "card code")
    if "карт" in lowered:
        yield from (Secret(*found.span(1), "card code") for found in _PIN.finditer(text))


def _numbers(text: str) -> Iterator[Secret]:
    """Find those in groups or near a word for card, as one id in ten passes the check too."""
    for found in _NUMBER.finditer(text):
        start, end = found.span()
        if found[1] or _CARD.search(text, max(0, start - _NEARBY), end + _NEARBY):
            longer = _LAST_GROUP.match(text, end)
            if longer and _is_card_number(text[start : longer.end()]):
                yield Secret(start, longer.end(), "card number")
            elif _is_card_number(found[0]):
                yield Secret(start, end, "card number")


def _is_card_number(written: str) -> bool:
    """Whether it has a card's length and an issuer's prefix, and passes the Luhn check."""
    digits = [int(char) for char in reversed(written) if char.isdigit()]
    total = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return 13 <= len(digits) <= 19 and bool(_ISSUER.match(written)) and total % 10 == 0
