import pytest

from memtend.core.errors import MemtendError
from memtend.profile.agent_model import agent_endpoint
from tests.models.server import model_server

KEYS = "OPENAI_API_KEY=openai\nOPENROUTER_API_KEY=router\nMINE=mine\nGROQ_API_KEY=groq\n"
ROUTER = "https://openrouter.ai/api/v1"


@pytest.mark.parametrize(
    ("config", "url", "key"),
    [
        ("model: m", ROUTER, "router"),
        ("model: {provider: openrouter, default: m}", ROUTER, "router"),
        (f"model: {{default: m, base_url: '{ROUTER}/'}}", ROUTER, "router"),
        ("model: {provider: openai-api, model: m}", "https://api.openai.com/v1", "openai"),
        ("model: {default: m, base_url: 'https://api.groq.com'}", "https://api.groq.com", "groq"),
        ("model: {default: m, base_url: 'https://openai.test'}", "https://openai.test", None),
        (
            "model: {default: m, base_url: 'http://a.test', api_key: '${MINE}'}",
            "http://a.test",
            "mine",
        ),
        (
            "model: {provider: 'custom:my-box', default: m}\n"
            "custom_providers: [{name: My Box, base_url: 'http://box.test', key_env: MINE}]",
            "http://box.test",
            "mine",
        ),
        (
            "model: {provider: box}\nproviders: {box: {api: 'http://box.test', default_model: m}}",
            "http://box.test",
            None,
        ),
    ],
)
def test_the_model_and_the_key_that_is_for_its_host(home, config, url, key):
    home.put("config.yaml", config)
    home.put(".env", KEYS)
    assert agent_endpoint(home.profile) == ("m", url, key)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("", "names no model"),
        ("model: {provider: anthropic, default: m}", "anthropic"),
        ("model: {provider: deepseek, default: m}", "DEEPSEEK_API_KEY"),
        ("model: {provider: custom, default: m, base_url: 'file:///x'}", "address"),
        ("model: {default: m, base_url: 'http://a.test', api_key: '${UNSET}'}", "UNSET"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(home, monkeypatch, config, cause):
    monkeypatch.delenv("DEEPSEEK_API_KEY", raising=False)
    home.put("config.yaml", config)
    with pytest.raises(MemtendError, match=cause):
        agent_endpoint(home.profile)


@pytest.mark.parametrize("workflow", ["trim", "heal", "curate"])
def test_each_workflow_calls_it(home, tmp_path, workflow):
    pytest.importorskip("pydantic_ai")
    home.write("The migration of the billing tables is in progress and waits for a review.")
    home.skill("deploy", "Run make image.")
    home.run("skills", "report", "deploy", "--error", "no such target")
    repo = ["--repo", tmp_path / "corpus"]
    if workflow == "curate":
        home.run("corpus", "init", *repo)
        home.run("corpus", "write", *repo, "--title", "Port", "--claim", "The port is 5433.")
    words = {
        "trim": ["trim", "--force"],
        "heal": ["skills", "heal", "deploy", "--max-steps", "1"],
        "curate": ["curate", "run", *repo, "--max-steps", "1"],
    }
    with model_server("Nothing to do.") as (url, requests):
        home.put("config.yaml", f"model: {{provider: custom, default: own, base_url: '{url}/v1'}}")
        home.put(".env", "OPENAI_API_KEY=from-the-profile")
        ran = home.run(*words[workflow], "--model", "hermes")
    assert requests, ran.out
    assert requests[0]["auth"] == "Bearer from-the-profile"
    assert '"model":"own"' in requests[0]["body"].replace(" ", "")
