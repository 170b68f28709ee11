import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.text.secrets.find import PLACEHOLDER, cut_secrets, find_secrets, redact
from memtend.text.secrets.labels import by_label
from memtend.text.secrets.words import LABELS


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("Box at 10.0.4.2, root/{}; never reboot.", "Tundra88x"),
        ("SSH root: {}, port 2222.", "k4ttegat"),
        ("Dashboards: login admin / {}.", "graf-otter"),
        ("Switch 10.0.0.2 (ops / {})", "Tr4nkport"),
        ("user mira pass {} port 2200", "quill7river"),
        ("db pass {} on the replica", "walrus99"),
        ("Player pw {}", "bananas4"),
        ("The password is {} and it resets on Mondays.", "amber-falcon"),
        ("The password for the old NAS is {}.", "teapot"),
        ("MAIL_PASSWORD={}", "green_heron"),
        ("API_TOKEN={}", "letmeinplease"),
        ("**Wifi password:** {}", "Velvet-Badger"),
        ("The password is `{}`, mind.", "mole42"),
        ("Password:\n  {}", "Otter!Slide4"),
        ('{{"user": "etl", "password": "{}"}}', "winterplum"),
        ('connect(password="{}", port=5432)', "winterplum"),
        ("App password {} for mail.", "qhzt wkpd mnbv xlrc"),
        ("Das Datenbankpasswort ist {}.", "apfelbaum"),
        ("Le mot de passe du NAS est {}.", "lapin-vert"),
        ("Пароль от вайфая — {}.", "синий-трактор"),
        ("NASのパスワードは{}です。", "sakura-mochi"),
        ("비밀번호는 {} 입니다.", "hanul0412!"),
    ],
)
def test_exactly_the_value_is_found(template, value):
    text = template.format(value)
    assert redact(text, ()) == template.format(PLACEHOLDER)
    assert not find_secrets(redact(text, ()), ())
    assert not find_secrets(cut_secrets(text, ()), ())


@pytest.mark.parametrize(
    "text",
    [
        'token = os.environ["X"]',
        "connect(password=args.password, token=access_token)",
        "connect(password=given, port=5432)",
        "self.password = entered",
        "api_key: ${KEY}",
        'password = getpass("Password: ")',
        "def login(password: str, auth: httpx2.Auth) -> httpx2.Request:",
        "password:\n  type: string",
        "PASSWORD_MIN_LENGTH=12 DB_PASSWORD_FILE=/run/secrets/db",
        "postgres://user:password@db.example/app",
        "uses: actions/checkout@v4",
        "User must pass code-review, and all must pass the tests.",
        "User likes dark-mode / high-contrast.",
        "Config is in root/etc; roles are admin/editor.",
        "When the password expires, switch to rotate-db-creds.",
        "The password is case-sensitive.",
        "Password updated!",
        "It is in 1Password: Home-Lab.",
        "Das Passwort ist abgelaufen.",
        "Пароль хранится в сейфе.",
    ],
)
def test_code_and_talk_hold_none(text):
    assert find_secrets(text, ()) == []


@pytest.mark.parametrize("label", sorted(LABELS["password"]))
def test_every_word_for_a_password_is_a_label(label):
    start = f"{label.strip('*')}: "
    assert redact(f"{start}amber-falcon", ()) == start + PLACEHOLDER


PIECES = [*sorted(word.strip("*") for words in LABELS.values() for word in words), "Tundra88x"]
JOINTS = [" ", ": ", "=", "/", " / ", "\n", "`", '"', "(", "İ", "@", "_", " is ", "*", ".", "?"]


@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(JOINTS) | st.text(max_size=4)))
def test_whatever_is_found_lies_in_the_text(pieces):
    text = "".join(pieces)
    assert all(0 <= start < end <= len(text) for start, end, _ in by_label(text))
