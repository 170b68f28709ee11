import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.text.secrets.find import PLACEHOLDER, cut_secrets, find_secrets, redact, unmask
from tests.harness import TOKEN

RANDOM = "x9Kq2Lm7Zp4Wd8Rt3Yv6Bn1C"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("Pushes with {} (repo scope).", TOKEN),
        ("模型用的是{}，别外传", "sk" + "-proj-" + RANDOM * 2),
        ("Bot {} posts alerts", "7123456789:AA" + RANDOM + "abcdefghi"),
        ("https://api.example/{}/send", "bot7123456789:AA" + RANDOM * 2),
        ("Deploy user {} is read-only", "AKIA" + "QWERTY234567ASDF"),
        ("tracker token: {} (agent 5)", RANDOM),
        ("The token for the tracker is {}.", "9f2b7c41d0e8a35b6c7d1e0f9a2b3c4d"),
        ("export SHOP_API_KEY={}", RANDOM),
        ("Authorization: Bearer {}", RANDOM),
        ("DB is postgres://app:{}@db.example/app", "s3cretpw"),
        ("The router password is {}.", "hunter2!"),
        ("NAS password: {}", "marmalade"),
        ('Wi-Fi password is "{}" at home', "correct horse battery"),
        ("Login is admin / {}.", "blue-kettle-not-real"),
        ("Portal → ann@example.com / {}", "Made!Up!309"),
        ("sign in as fern with {}", "Veil.Madeup.Lens62"),
        ("creds: admin/{}", "Made-up42"),
        ('passphrase "{}"', "purple yak eats soup"),
        ("пароль {}", "Ненастоящий_Бублик_55"),
        ("Password: {}", "$ecret99Xy"),
        ("password: {}", "Xk9(mQ2,vL7pz"),
        ("DB password is {}.", "sunflower"),
        ("PGPASSWORD={} psql", "swordfish"),
        ("Wifi password: {}", "correct horse battery staple"),
        ("{} is the password for the NAS.", "Hunter2xyz!"),
        ("https://api.example/v1?apikey={}", "a8f3k2m9x1"),
        ("Пароль от почты: {}", "ромашка"),
        ("CI {}", TOKEN[:14] + "\u200b" + TOKEN[14:]),
        ("Credenciais: DBADMIN/{}", "summerkey"),
        ("Garage PIN: {}", "4821"),
        ("数据库密码是{}，只读", "Abc12345"),
        ("Пароль от роутера: {}", "ne-nastoyashiy-44"),
        ("Run sshpass -p {} ssh box", "letmein"),
        (
            "key:\n{}\nafter",
            "-----BEGIN RSA PRIVATE KEY-----\nMIIabc\n-----END RSA PRIVATE KEY-----",
        ),
    ],
)
def test_redacts_exactly_the_secret(template, secret):
    text = template.format(secret)
    assert redact(text, ()) == template.format(PLACEHOLDER)
    assert unmask(redact(text, ()), text) == [secret]
    assert len(cut_secrets(text, ())) < len(text)
    assert not find_secrets(cut_secrets(text, ()), ())
    assert not find_secrets(redact(text, ()), ())


@pytest.mark.parametrize(
    "text",
    [
        "The key is read from SHOP_API_KEY in ~/.hermes/.env.",
        "SSH key: ~/.ssh/id_ed25519",
        "Send `Authorization: Bearer <token>`; the token is $API_TOKEN.",
        "Keep prompts under 8000 tokens on claude-sonnet-4-20250514.",
        "The Wi-Fi password is kept in the family password manager.",
        "Password is stored in 1Password, vault Home.",
        "Watchdog is cron job 3fa9c07be21d; the key colour is #ffb347.",
        "The GPG key fingerprint is 9F2B7C41D0E8A35B6C7D1E0F9A2B3C4D.",
        "Pin numpy to 1.26.4; pin 13 drives the LED.",
        "Use postgres://app:${DB_PASSWORD}@db.example/app",
        "Login page is https://app.example/login/v2, account and billing are separate.",
        "Tokenizer is Qwen2.5-72B-Instruct-AWQ.",
        "Max tokens for Qwen3-30B-A3B-Q4_K_M is 8192.",
        "SSH key is id_ed25519_github_work.",
        "Hotkey for the terminal is Ctrl+Alt+Shift+F12.",
        "Primary key customer_order_id_v2 in the orders table.",
        "GPG signing key 3AA5C34371567BD2.",
        "Password hashing is argon2id. A password is required.",
        "Wifi is 2.4GHz / 5GHz-only upstairs.",
        "Login via Auth0 / OAuth2 only.",
        "Boarding pass: LH1234 seat 12A.",
        "Installs scikit-learn, see task-1234567890123456789012.",
    ],
)
def test_secret_words_without_a_secret(text):
    assert find_secrets(text, ()) == []


def test_a_value_that_is_known_is_secret_without_its_label():
    assert redact(f"use {RANDOM} there", [RANDOM]) == f"use {PLACEHOLDER} there"


@given(st.text(), st.text())
def test_a_vendor_key_is_found_in_any_surroundings(before, after):
    assert TOKEN not in redact(f"{before} {TOKEN} {after}", ())


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("ssh pi@shed.example pass otter2031.", ["otter2031"]),
        ("Router admin: Walnut4410#.", ["Walnut4410#"]),
        ("Pantry app tok 9d20f7a1.", ["9d20f7a1"]),
        ('Password rule: getenv("DB_PW") gets no default.', []),
        ("Pantry tok 9d20f7a1. Alerts ab_k4m81zp0w7x26 too.", ["9d20f7a1", "ab_k4m81zp0w7x26"]),
        ("The order is ab_k4m81zp0w7x26.", []),
        ("For old tables pass utf8mb4.", []),
    ],
)
def test_terse_labels_and_calls(text, values):
    assert [text[secret.start : secret.end] for secret in find_secrets(text, ())] == values
