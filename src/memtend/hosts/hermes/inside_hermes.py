"""Answer with Hermes's own model, one JSON request a line. `own_model` starts this script.

It runs in Hermes's interpreter, so it imports only the standard library and what Hermes brings.
Its arguments are folders that may hold Hermes's source.
"""

import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


class NoModelError(Exception):
    """The profile names no model."""


def main() -> None:
    sys.path += sys.argv[1:]
    with redirect_stdout(sys.stderr):
        import hermes_bootstrap  # finds Hermes's packages, and may start this script anew

    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Hermes prints as it works
    llm = None
    for line in sys.stdin:
        try:
            llm = llm or _open_llm(Path(hermes_bootstrap.__file__).parent)
            reply = _complete(llm, json.loads(line))
        except Exception as error:
            # Its text may quote a key, so only its kind leaves this process.
            status = getattr(error, "status_code", None)
            reply = {"error": f"HTTP {status}" if isinstance(status, int) else type(error).__name__}
        print(json.dumps(reply), file=replies, flush=True)


def _open_llm(source: Path) -> Any:
    """Open what a plugin gets as `ctx.llm`, set up as at the start of the agent's turn."""
    from hermes_cli.env_loader import load_hermes_dotenv

    load_hermes_dotenv(project_env=source / ".env")  # before the imports that read variables

    from agent import auxiliary_client
    from agent.plugin_llm import PluginLlm
    from hermes_cli.config import load_config
    from hermes_cli.runtime_provider import resolve_runtime_provider

    named = load_config().get("model")
    if isinstance(named, dict):
        named = named.get("default") or named.get("model")
    runtime = resolve_runtime_provider(target_model=named or None)
    if not (model := named or runtime.get("model")):
        raise NoModelError
    access = {key: runtime.get(key) or "" for key in ("base_url", "api_key", "api_mode")}
    auxiliary_client.set_runtime_main(runtime["provider"], model, **access)
    # When the model fails, Hermes 0.19 tries every provider that it finds a key for. Memory goes
    # only to those that the owner chose: this one, and `fallback_providers`.
    auxiliary_client._get_provider_chain = list
    # For some providers it also overlooks an address of the owner's, and calls the usual one.
    client, _ = auxiliary_client.get_text_auxiliary_client()
    meant, used = urlsplit(access["base_url"]), urlsplit(str(getattr(client, "base_url", "")))
    if meant.scheme in ("http", "https") and used.hostname != meant.hostname:
        auxiliary_client.set_runtime_main("custom", model, **access)
    return PluginLlm(plugin_id="memtend")


def _complete(llm: Any, request: dict[str, Any]) -> dict[str, Any]:
    """Call the model. An empty request only checks that it opens."""
    if not request:
        return {}
    done = llm.complete(**request, purpose="memtend")
    return {
        "text": done.text.encode(errors="replace").decode(),
        "input_tokens": done.usage.input_tokens,
        "output_tokens": done.usage.output_tokens,
    }


if __name__ == "__main__":
    main()
