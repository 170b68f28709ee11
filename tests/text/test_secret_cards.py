import pytest

from memtend.text.secrets.find import PLACEHOLDER, find_secrets, redact


@pytest.mark.parametrize(
    ("template", "values"),
    [
        ("The user's card is {}, CVV {}.", ["4111 1111 1111 1111", "737"]),
        ("Pays with {} 12/28, cvc2: {}", ["5555-5555-5555-4444", "123"]),
        ("Amex {}, the CVV is {}.", ["3782 822463 10005", "1234"]),
        ("Card number: {}.", ["4012888888881881"]),
        ("Use {} for rent.", ["6205 5000 0000 0000 004"]),
        ("Номер карты {}.", ["2200000000000004"]),
        ("银行卡号是{}，安全码是{}。", ["6200000000000005", "321"]),
        ("ПИН-код карты {}.", ["4821"]),
        ("Пин от зарплатной карты — {}", ["4821"]),
        ("ПИН-код: {}", ["4821"]),
    ],
)
def test_exactly_a_cards_secrets_are_found(template, values):
    redacted = redact(template.format(*values), ())
    assert redacted == template.format(*[PLACEHOLDER] * len(values))
    assert not find_secrets(redacted, ())


@pytest.mark.parametrize(
    "text",
    [
        "Order 4012888888881881 has shipped.",
        "The Trello card id is 4012888888881881.",
        "The card is 4111 1111 1111 1112.",
        "The card was added at 1700000000004.",
        "The card was added at 20260314093009.",
        "The SIM card has +4915112345678 and +49 151 1234 5678.",
        "IBAN DE89 4111 1111 1111 1111 00",
        "Run 4111-1111-1111-1111-2222 and 0.4012888888881881 of the card.",
        "The card ends in 4821, and its CVV is never stored.",
        "ПИН-код карты 4821 лежит в сейфе.",
    ],
)
def test_other_numbers_are_left_alone(text):
    assert not find_secrets(text, ())
