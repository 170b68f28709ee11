import os

import pytest

from memtend.core.errors import MemtendError
from memtend.hosts.agent_model import open_tool_model
from memtend.hosts.hermes.agent_model import PROVIDERS, agent_endpoint
from tests.models.server import Raw, model_server

KEYS = "OPENAI_API_KEY=openai\nOPENROUTER_API_KEY=router\nMINE=mine\nGROQ_API_KEY=groq\n"
ROUTER = "https://openrouter.ai/api/v1"
EVERY_KEY = "".join(
    f"{name}={name}\n"
    for name in {"CO_API_KEY", "ACME_AI_API_KEY"}.union(
        *(p.key_variables for p in PROVIDERS.values())
    )
)


@pytest.fixture(autouse=True)
def no_keys_of_this_machine(monkeypatch):
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_TOKEN", "_BASE_URL")) or name.startswith("ANTHROPIC_"):
            monkeypatch.delenv(name)


def endpoint(home, settings, env=EVERY_KEY):
    home.put("config.yaml", f"model: {{default: m, {settings}}}")
    home.put(".env", env)
    return agent_endpoint(home.profile)


def ask(home):
    return open_tool_model("hermes", None, lambda: home.profile)("Rules.", ["One?"], [])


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
        (
            "model: {provider: openrouter, default: m}\n"
            "providers: {openrouter: {base_url: 'http://mirror.test'}}",
            "http://mirror.test",
            "router",
        ),
    ],
)
def test_the_model_and_the_key_that_is_for_its_host(home, config, url, key):
    home.put("config.yaml", config)
    home.put(".env", KEYS)
    assert agent_endpoint(home.profile) == ("m", url, key, "openai")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("", "names no model"),
        ("model: {provider: anthropic, default: m}", "ANTHROPIC_API_KEY"),
        ("model: {provider: anthropic, default: m, api_key: sk-ant-oat01-x}", "browser login"),
        ("model: {provider: nous, default: m, base_url: 'https://nous.test/v1'}", "browser login"),
        ("model: {provider: openai-codex, default: m}", "browser login"),
        ("model: {provider: acme, default: m}", "address memtend does not know"),
        ("model: {provider: acme, default: m, base_url: 'https://a.test'}", "finds no key"),
        ("model: {default: m, base_url: 'http://a.test', api_mode: smoke}", "protocol smoke"),
        ("model: {default: m, base_url: 'http://a.test', api_key: '${env:UNSET}'}", "UNSET"),
        ("model: {provider: deepseek, default: m}", "DEEPSEEK_API_KEY"),
        ("model: {provider: custom, default: m, base_url: 'file:///x'}", "address"),
        ("model: {default: m, base_url: 'http://a.test', api_key: '${UNSET}'}", "UNSET"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(home, config, cause):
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


@pytest.mark.parametrize(
    ("provider", "host", "key", "protocol"),
    [
        ("ai-gateway", "ai-gateway.vercel.sh", "AI_GATEWAY_API_KEY", "openai"),
        ("alibaba-cn", "dashscope.aliyuncs.com", "DASHSCOPE_API_KEY", "openai"),
        (
            "alibaba-coding-plan",
            "coding-intl.dashscope.aliyuncs.com",
            "ALIBABA_CODING_PLAN_API_KEY",
            "openai",
        ),
        ("arcee", "api.arcee.ai", "ARCEEAI_API_KEY", "openai"),
        ("gmi", "api.gmi-serving.com", "GMI_API_KEY", "openai"),
        ("kilocode", "api.kilo.ai", "KILOCODE_API_KEY", "openai"),
        ("nebius-token-factory", "api.tokenfactory.nebius.com", "NEBIUS_API_KEY", "openai"),
        ("novita", "api.novita.ai", "NOVITA_API_KEY", "openai"),
        ("stepfun", "api.stepfun.ai", "STEPFUN_API_KEY", "openai"),
        ("upstage", "api.upstage.ai", "UPSTAGE_API_KEY", "openai"),
        ("xiaomi", "api.xiaomimimo.com", "XIAOMI_API_KEY", "openai"),
        ("google", "generativelanguage.googleapis.com/v1beta/openai", "GOOGLE_API_KEY", "openai"),
        ("anthropic", "api.anthropic.com", "ANTHROPIC_API_KEY", "anthropic"),
        ("minimax", "api.minimax.io/anthropic", "MINIMAX_API_KEY", "anthropic"),
    ],
)
def test_a_provider_is_known_by_name(home, provider, host, key, protocol):
    found = endpoint(home, f"provider: {provider}")
    assert found.base_url.startswith(f"https://{host}")
    assert (found.key, found.protocol) == (key, protocol)


@pytest.mark.parametrize(
    ("provider", "url", "key"),
    [
        ("acme-ai", "https://a.test", "ACME_AI_API_KEY"),
        ("deepseek", "https://my-proxy.test", "DEEPSEEK_API_KEY"),
        ("minimax", "https://api.minimaxi.com/anthropic", "MINIMAX_API_KEY"),
        ("deepseek", ROUTER, "OPENROUTER_API_KEY"),
        ("anthropic", "https://api.minimax.io/anthropic", "MINIMAX_API_KEY"),
        ("custom", "https://api.anthropic.com.other.test", None),
        ("custom", "https://anthropic.test/anthropic", None),
        ("custom", "https://models.example.co.uk", None),
    ],
)
def test_a_key_goes_only_where_it_is_meant_to(home, provider, url, key):
    assert endpoint(home, f"provider: {provider}, base_url: '{url}'")[1:3] == (url, key)


def test_an_address_left_over_from_another_provider_does_not_divert_anthropic(home):
    assert endpoint(home, f"provider: anthropic, base_url: '{ROUTER}'") == endpoint(
        home, "provider: anthropic"
    )


def test_a_kimi_code_key_has_its_own_host(home):
    found = endpoint(home, "provider: kimi-coding", "KIMI_API_KEY=sk-kimi-x")
    assert found == ("m", "https://api.kimi.com/coding", "sk-kimi-x", "anthropic")


def test_a_login_that_hermes_can_serve_says_how(home):
    with pytest.raises(MemtendError) as caught:
        endpoint(home, "provider: nous")
    assert "hermes proxy" in caught.value.suggestions[0]


@pytest.mark.parametrize("key", ["mine", None])
def test_a_server_of_anthropics_protocol_gets_no_key_but_its_own(home, monkeypatch, key):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "anothers")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway: anothers\nx-api-key: anothers")
    with model_server("Eins") as (url, requests):
        endpoint(home, f"base_url: '{url}/anthropic/v1', api_key: '{key or ''}'", "")
        assert ask(home).text == "Eins"
    [sent] = requests
    assert sent["path"].startswith("/anthropic/v1/messages")
    assert (sent["auth"], sent["headers"]["x-api-key"]) == (key and f"Bearer {key}", key)
    assert "anothers" not in str(sent["headers"])


@pytest.mark.parametrize("mode", ["anthropic_messages", "chat_completions"])
def test_a_redirect_takes_no_key_elsewhere(home, mode):
    with (
        model_server(401) as (elsewhere, arrived),
        model_server(Raw({}, 307, {"Location": f"{elsewhere}/v1/messages"})) as (url, requests),
    ):
        endpoint(home, f"base_url: '{url}', api_mode: {mode}, api_key: mine")
        with pytest.raises(MemtendError):
            ask(home)
    assert requests[0]["auth"] == "Bearer mine"
    assert not any("mine" in str(request["headers"]) for request in arrived)


def test_bedrock_has_the_profiles_region_and_credentials(home):
    with model_server("Eins") as (url, requests):
        home.put(
            "config.yaml", "model: {provider: bedrock, default: m}\nbedrock: {region: eu-west-3}"
        )
        home.put(
            ".env",
            f"AWS_ENDPOINT_URL={url}\nAWS_REGION=us-west-2\n"
            "AWS_ACCESS_KEY_ID=mine\nAWS_SECRET_ACCESS_KEY=dummy\n",
        )
        assert ask(home).text == "Eins"
    assert "Credential=mine/" in requests[0]["auth"]
    assert "/eu-west-3/bedrock/" in requests[0]["auth"]
