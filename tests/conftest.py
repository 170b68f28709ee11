import os
import shutil
import ssl
import subprocess

import pytest
from hypothesis import HealthCheck, settings

from tests.corpus.repo import Repo
from tests.harness import Home, memtend

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SETTINGS = (
    *("HERMES_", "CLAUDE", "CODEX_", "OPENCLAW_", "MEMHTML_"),
    *("OPENAI_", "ANTHROPIC_", "AWS_", "GIT_", "BB_"),
)


@pytest.fixture(autouse=True)
def _away_from_real_data(tmp_path, monkeypatch):
    """No test can reach the user's profile, keys, proxies or a cloud metadata address."""
    for name in list(os.environ):
        names_a_peer = name == "HERMES_PYTHON" or name.endswith("_ORACLE")
        if (name.startswith(SETTINGS) and not names_a_peer) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
        is_of_an_agent = name.startswith(("CLAUDE", "ANTHROPIC_", "CODEX_", "OPENCLAW_"))
        if is_of_an_agent and not name.endswith("_ORACLE"):
            monkeypatch.delenv(name, raising=False)
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("MEMTEND_CLAUDE_MANAGED", str(tmp_path / "managed"))
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("MEMTEND_HERMES_PYTHON", "none")  # or this machine's might be found
    monkeypatch.setenv("MEMTEND_STATE", str(tmp_path / "state"))
    monkeypatch.setenv("MEMTEND_DEBUG", "1")
    monkeypatch.setenv("MEMTEND_MODELS", str(tmp_path / "models"))
    monkeypatch.delenv("MEMTEND_JUDGE", raising=False)
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "my profilé")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "my corpüs")


@pytest.fixture
def fetch_toys(tmp_path):
    """Install models that say the same of every pair."""
    from tests.toy_models import toy_models

    def fetch(says):
        ran = memtend("models", "fetch", "--from", toy_models(tmp_path / says, says), "--json")
        assert ran.status == 0, ran.out
        return tmp_path / "models"

    return fetch


@pytest.fixture
def certificate(tmp_path):
    """For localhost: its file, and a server's context."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    pem = tmp_path / "both.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=x -addext subjectAltName=DNS:localhost"
    subprocess.run(["openssl", *options.split(), "-keyout", pem, "-out", pem], capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    return pem, context
