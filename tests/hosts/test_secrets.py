import codecs
import json
import random
import subprocess
import sys

import pytest

from memtend.hosts.hermes.host import Hermes
from memtend.hosts.secrets import (
    FORMER_CREDENTIALS,
    env_secrets,
    read_env,
    secrets_of,
    seen_path,
)
from memtend.text.secrets.find import PLACEHOLDER, Fingerprint, find_known, redact

VALUE = "plum Tree 4417 velvet"


@pytest.fixture
def profile(tmp_path):
    (tmp_path / "memories").mkdir()
    return Hermes(tmp_path)


def write_env(profile, content):
    (profile.home / ".env").write_bytes(content.encode() if isinstance(content, str) else content)


def found(text, known):
    return [text[start:end] for start, end, _ in find_known(text, known)]


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("A=two words\n", "two words"),
        ("export A = two words  # why\n", "two words"),
        ("A='it # stays'\n", "it # stays"),
        ('A="say \\"hi\\""\n', 'say "hi"'),
        ('A="one\r\ntwo"\r\nB=1\r\n', "one\ntwo"),
        ("B=x\nA=a${B}$HOME\n", "a${B}$HOME"),
        ("A=old\nA=new\n", "new"),
        ("this is no assignment\nBARE\nA=1\n", "1"),
        (codecs.BOM_UTF8 + b"A=1\r\n", "1"),
        ("A=é\n".encode("utf-16"), "é"),
        ("A=é\n".encode("latin-1"), "é"),
    ],
)
def test_it_is_read_as_dotenv_reads_it(profile, content, value, caplog):
    write_env(profile, content)
    assert read_env(profile)["A"] == value
    assert not caplog.records


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        (f"MAIL_PASSWORD={VALUE}", VALUE),
        ("DB_PASS=otter7", "otter7"),
        ("X_PWD=two-words", "two-words"),
        ("PGPASSWORD=xKqZvBnm", "xKqZvBnm"),
        ("DOOR_PASSCODE=48213977", "48213977"),
        ("FOO_SECRET_ID=0c1f-77aa-93be", "0c1f-77aa-93be"),
        ("SEARCH_API_KEY_2=q81mm20zz4", "q81mm20zz4"),
        ("TOKEN_PROD=q81mm20zz4", "q81mm20zz4"),
        ("SEARCH_KEYS=q81mm20zz4, r92nn31aa5", "r92nn31aa5"),
        ("HASH_SECRET=$2b$12$Qm4vX", "$2b$12$Qm4vX"),
        ("STORE_KEY=/k3Jd8Qm2/Zx7Lp0Vb5Nc1Rt", "/k3Jd8Qm2/Zx7Lp0Vb5Nc1Rt"),
        ("DATABASE_URL=postgres://app:w1nter%21fox@db/app", "w1nter%21fox"),
        ("DATABASE_URL=postgres://app:w1nter%21fox@db/app", "w1nter!fox"),
        ("FEED=https://example.org/a?apikey=q81mm20zz4&n=1", "q81mm20zz4"),
        ("SQL=Server=db;Uid=app;Pwd=w1nterfox;", "w1nterfox"),
        ("EXTRA_HEADER=Bearer q81mm20zz4", "q81mm20zz4"),
        ("A_TOKEN=q81mm20zz4\nA_TOKEN=r92nn31aa5", "q81mm20zz4"),
    ],
)
def test_a_credential_is_known_while_it_is_there_and_after(profile, line, secret):
    write_env(profile, line)
    assert found(f"Try {secret} first.", env_secrets(profile)) == [secret]
    write_env(profile, "")
    assert found(f"Try {secret} first.", env_secrets(profile)) == [secret]
    assert secret not in seen_path(profile).read_text()
    assert (profile.state / ".gitignore").exists()


@pytest.mark.parametrize(
    "line",
    [
        "USE_TOKEN=true",
        "PORT=8080",
        "MODEL=vendor/large-4.5-2025",
        "MAX_TOKENS=4096",
        "MAX_TOKENS=10000000",
        "TOKEN_MODEL=large-4.5-mini",
        "TOKENIZER=cl100k_base",
        "SSH_KEY=~/.ssh/id_ed25519",
        "SSH_KEY=/home/ann/.ssh/id_ed25519",
        "PWD=/srv/app2",
        "PASSWORD_FILE=secrets/db1.txt",
        "TOKEN_URL=https://example.org/oauth2/token",
        "AUTH_USER=ann.lee42",
        "DB_PASSWORD=postgres",
        "DB_PASSWORD=${OTHER_PASSWORD}",
        "LOCAL_API_KEY=not-needed",
        "SOME_API_KEY=your-api-key-goes-here",
        "SORT_KEY=created_at",
        "DATABASE_URL=postgres://postgres:postgres@db:5432/app",
        "EMPTY_TOKEN=",
    ],
)
def test_an_ordinary_setting_is_no_secret_and_nothing_is_created(profile, line):
    write_env(profile, line)
    assert secrets_of(profile) == frozenset()
    assert not profile.state.exists()


def test_a_short_value_is_found_only_as_a_word():
    assert found("otter7 otter77 potter7 (otter7)", ["otter7"]) == ["otter7", "otter7"]


def test_known_values_are_found_without_guessing():
    text = f"password: Zx81-kkq2 and ghp_{'a1B2' * 9} and {VALUE[:5]}\u200b{VALUE[5:]}"
    assert found(text, [VALUE]) == [f"{VALUE[:5]}\u200b{VALUE[5:]}"]


def test_a_fingerprint_finds_just_what_its_value_finds():
    rng, hits = random.Random(1), 0
    for _ in range(300):
        value = "k" + "".join(rng.choices("ab12 é密😀\n", k=rng.randint(7, 30))) + "9"
        pieces = [value, value[:-1], value[1:], "a", " ", "密", "\ud800"]
        text = "".join(rng.choices(pieces, k=12))
        expected = find_known(text, [value])
        assert find_known(text, [Fingerprint.of(value, rng.randbytes(16))]) == expected
        hits += len(expected)
    assert hits > 300


def test_only_the_last_credentials_to_leave_are_kept(profile):
    for number in range(FORMER_CREDENTIALS + 5):
        write_env(profile, f"STAYS_PASS={VALUE}\nA_TOKEN=rotated-{number:04}")
        env_secrets(profile)
    assert len(json.loads(seen_path(profile).read_text())["fingerprints"]) == FORMER_CREDENTIALS + 2
    write_env(profile, "")
    text = f"rotated-0000 rotated-0050 {VALUE}"
    assert found(text, env_secrets(profile)) == ["rotated-0050", VALUE]


def test_a_profile_that_cannot_be_written_still_has_its_secrets(profile):
    write_env(profile, f"A_PASS={VALUE}")
    profile.state.write_text("in the way")
    assert redact(VALUE, secrets_of(profile)) == PLACEHOLDER


@pytest.mark.parametrize(
    ("stored", "is_replaced"),
    [("{", True), ('{"format":1,"fingerprints":["1:2"]}', True), ('{"format":99}', False)],
)
def test_a_damaged_file_is_begun_again_and_a_newer_one_is_left(profile, stored, is_replaced):
    write_env(profile, f"A_PASS={VALUE}")
    profile.state.mkdir()
    seen_path(profile).write_text(stored)
    assert env_secrets(profile) == {VALUE}
    assert (seen_path(profile).read_text() != stored) == is_replaced


def test_dotenv_is_imported_only_for_a_profile_that_has_the_file(profile):
    code = (
        "import sys, pathlib; from memtend.hosts import secrets, find;"
        "secrets.secrets_of(find.locate(pathlib.Path(sys.argv[1]), may_be_empty=True));"
        "sys.exit('dotenv' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, profile.home], check=False).returncode == 0
