import json
import subprocess
import sys

import pytest

from tests.harness import DETAIL
from tests.models.server import model_server

KEEP = {"entries": ["MEMORY §1"], "verdict": "KEEP", "reason": "Needed."}


def decided_by(home, model):
    return home.write(DETAIL).propose("--model", model)["entries"][0]["decidedBy"]


def test_an_openai_compatible_server_is_retried_after_a_429(home, monkeypatch):
    with model_server(429, KEEP) as (url, requests):
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1/")
        monkeypatch.setenv("OPENAI_API_KEY", "dummy")
        assert decided_by(home, "openai:llama3:8b") == "model"
    assert (requests[1]["path"], requests[1]["auth"]) == ("/v1/chat/completions", "Bearer dummy")
    assert json.loads(requests[1]["body"])["model"] == "llama3:8b"


@pytest.mark.parametrize(
    ("variables", "name", "auth"),
    [
        ({}, "bedrock/m", None),
        ({"MODEL_PREFIX": "NONE", "API_KEY": "dummy"}, "m", "Bearer dummy"),
        ({"MODEL_PREFIX": "x/", "MODEL_MAP": "a=b, m=mapped"}, "mapped", None),
    ],
)
def test_a_proxy_follows_memhtmls_variables_and_never_gets_the_openai_key(
    home, monkeypatch, variables, name, auth
):
    with model_server(KEEP) as (url, requests):
        monkeypatch.setenv("OPENAI_API_KEY", "not-for-the-proxy")
        for variable, value in {"BASE_URL": url, **variables}.items():
            monkeypatch.setenv(f"MEMHTML_LLM_{variable}", value)
        assert decided_by(home, "proxy:m") == "model"
    assert (json.loads(requests[0]["body"])["model"], requests[0]["auth"]) == (name, auth)


def test_bedrock(home, monkeypatch):
    with model_server(KEEP) as (url, requests):
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
        assert decided_by(home, "bedrock:amazon.nova-lite-v1:0") == "model"
    assert "/us-east-1/bedrock/" in requests[0]["auth"]


def test_bedrock_with_a_bearer_token(home, monkeypatch, certificate):
    with model_server(KEEP, tls=certificate[1]) as (url, requests):
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate[0]))
        monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "dummy")
        assert decided_by(home, "bedrock:amazon.nova-lite-v1:0") == "model"
    assert requests[0]["auth"] == "Bearer dummy"


@pytest.mark.parametrize("spec", ["gpt", "openai:", "proxy:m", "openai:m", ""])
def test_a_model_that_cannot_be_reached_as_named_is_a_wrong_call(home, spec):
    assert home.run("trim", f"--model={spec}").status == 2


def test_a_missing_extra_gives_the_line_that_installs_it(home, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1")
    monkeypatch.setitem(sys.modules, "openai", None)
    monkeypatch.delitem(sys.modules, "memtend.models.protocols.openai_chat", raising=False)
    assert "[models]" in home.run("trim", "--model", "openai:m").envelope["suggestions"][0]


@pytest.mark.parametrize(
    ("module", "library"),
    [("openai_chat", "openai"), ("anthropic_messages", "anthropic"), ("bedrock_converse", "boto3")],
)
def test_a_protocol_imports_no_other_ones_library(module, library):
    code = (
        f"import sys, memtend.models.protocols.{module}\n"
        "print(*{'openai', 'anthropic', 'boto3'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [library]
