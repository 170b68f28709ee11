"""Load the plugin with Hermes's own loader, and print any error. `plugin_check` starts it.

It runs in Hermes's interpreter, so it imports only the standard library and what Hermes brings.
Its arguments are the folder of Hermes's source, and the profile to load the plugin from.
"""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path


def load(source: str, home: str) -> str:
    sys.path.append(source)
    import hermes_bootstrap  # noqa: F401  (finds Hermes's packages, by the owner's real profile)

    os.environ["HERMES_HOME"] = home
    from hermes_cli.plugins import discover_plugins, get_plugin_manager

    discover_plugins()
    for plugin in get_plugin_manager().list_plugins():
        if plugin["name"] == "memtend" and plugin["error"]:
            return str(plugin["error"])
    heartbeat = Path(home, "plugins/memtend/heartbeat.py").resolve()
    for name, module in list(sys.modules.items()):
        if name.endswith(".heartbeat") and Path(module.__file__ or "").resolve() == heartbeat:
            module.beat()
            return ""
    return "Hermes passed it over"


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):  # Hermes prints as it works
        error = load(*sys.argv[1:])
    print(error)
