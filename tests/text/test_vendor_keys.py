import random
import string

import pytest

from memtend.text.secrets.find import redact
from memtend.text.secrets.shapes import vendor_keys

ALNUM = string.ascii_letters + string.digits
URL_SAFE = ALNUM + "-_"
HEX = "0123456789abcdef"
BEGIN, END = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"


def drawn(alphabet, length, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def found(text):
    return [text[key.start : key.end] for key in vendor_keys(text)]


@pytest.mark.parametrize(
    ("prefix", "alphabet", "length"),
    [
        ("ghp_", ALNUM, 36),
        ("github_pat_", ALNUM + "_", 82),
        ("sk-", ALNUM, 48),
        ("sk-", HEX, 32),
        ("sk-proj-", URL_SAFE, 156),
        ("sk-ant-api03-", URL_SAFE, 95),
        ("sk-or-v1-", HEX, 64),
        ("sk_live_", ALNUM, 32),
        ("hf_", string.ascii_letters, 34),
        ("secret_", ALNUM, 43),
        ("AKIA", string.ascii_uppercase + "234567", 16),
        ("AIza", URL_SAFE, 35),
        ("xoxb-1234567890-1234567890-", ALNUM, 24),
        ("7123456789:AA", URL_SAFE, 33),
    ],
)
def test_a_vendors_key_is_sure(prefix, alphabet, length):
    for seed in range(50):
        key = prefix + drawn(alphabet, length, seed)
        assert found(f"It uses {key}, daily.") == [key]


@pytest.mark.parametrize(
    "text",
    [
        "sk-learn-Pipeline-tuning-2024",
        "sk-proj-Planning-notes-for-2026-q1",
        "sk-run-9f2b7c41d0e8a35b6c7d1e0f",
        "secret_rotation_Runbook_for_2026_q1",
        "hf_DownloadModelsFromTheHubQuickly2",
        "pk_customer_orders_2024_by_region",
        "glpat-rotation-runbook-2026",
        "xoxo-love-letters-2024",
        "pypi-Release-checklist-for-version-2",
        "20261225:nightly-backup-of-the-photo-library",
        "ASIAPACIFICWAREHOUSE",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "postgres://app:rotate-db-creds@db.example/app",
        "sshpass -p deploy-site ssh box",
        "https://hooks.slack.com/services/TEAM/CHANNEL/your-webhook-token",
    ],
)
def test_what_may_be_a_name_is_hidden_but_not_sure(text):
    assert redact(text, ()) != text
    assert found(text) == []


def test_an_aws_key_brings_its_partner_but_not_a_commit():
    key, partner = "AKIA" + "QWERTY234567ASDF", drawn(ALNUM + "/+", 40)
    assert found(f"{key} / {partner}") == [key, partner]
    assert found(f"{key} since {drawn(HEX, 40)}") == [key]


def test_a_webhook_is_sure():
    path = "T01ABCDEF/B02GHIJKL/" + drawn(ALNUM, 24)
    assert found(f"Post to https://hooks.slack.com/services/{path}.") == [path]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", "\n    "])
def test_a_private_key_ends_where_its_lines_end(newline):
    lines = [BEGIN, drawn(ALNUM, 64, 1), drawn(ALNUM, 64, 2)]
    whole, cut_short = newline.join([*lines, "Qw==", END]), newline.join(lines)
    assert found(f"Key: {whole}\nDeploy on Tuesday.") == [whole]
    assert found(f"Key: {cut_short}\nDeploy on Tuesday.") == [cut_short]
