"""`--model fake`: a script that uses the real tools. It looks for a new path in the docs page."""

import json
import re
from collections.abc import Sequence
from difflib import get_close_matches

from memtend.models.chat import Reply, Tool, ToolCall, ToolResult, Turn

_REQUEST_PATH = re.compile(r"\burl[\"']?:\s*[\"']?(https?://[^/\s]+)(/[\w./-]*\w)")
_DOCUMENTED_PATH = re.compile(r"\bGET\s+(?:https?://[^/\s]+)?(/[\w./-]*\w)")


def scripted_healer(_: str, turns: Sequence[Turn], tools: Sequence[Tool]) -> Reply:
    name = json.loads(str(turns[0]))["skill"]
    results = {t.call.name: t.content for t in turns if isinstance(t, ToolResult)}
    if "skill_load" not in results:
        return _call("skill_load", name=name)
    if "fetch_docs" not in results and any(tool.name == "fetch_docs" for tool in tools):
        return _call("fetch_docs")
    request = _REQUEST_PATH.search(results["skill_load"].replace('\\"', '"'))
    documented = set(_DOCUMENTED_PATH.findall(results.get("fetch_docs", "").replace("\\n", "\n")))
    if request and "skill_patch" not in results:
        for path in get_close_matches(request[2], documented - {request[2]}, 1, 0.3):
            return _call(
                "skill_patch", name=name, find=request[1] + request[2], replace=request[1] + path
            )
    return Reply("The scripted model can only take a new path from the docs page.")


def _call(tool: str, **arguments: str) -> Reply:
    return Reply(calls=(ToolCall(tool, tool, json.dumps(arguments)),))
