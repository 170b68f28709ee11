"""A scripted model server on loopback that speaks OpenAI's and Bedrock's protocols."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _tool_call(answer):
    """A (tool, arguments) pair, or just the arguments of the tool named answer."""
    return answer if isinstance(answer, tuple) else ("answer", answer)


def _is_cut(answer):
    return isinstance(answer, str) and answer.endswith("…")


def _openai(answer):
    name, arguments = _tool_call(answer)
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": text}}
    message = {"content": answer} if isinstance(answer, str) else {"tool_calls": [call]}
    choice = {
        "index": 0,
        "finish_reason": "length" if _is_cut(answer) else "stop",
        "message": {"role": "assistant", **message},
    }
    usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
    fields = {"id": "1", "object": "chat.completion", "created": 1, "model": "m"}
    return fields | {"choices": [choice], "usage": usage}


def _bedrock(answer):
    name, arguments = _tool_call(answer)
    call = {"toolUse": {"toolUseId": "c1", "name": name, "input": arguments}}
    content = [{"text": answer} if isinstance(answer, str) else call]
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": "max_tokens"
        if _is_cut(answer)
        else "end_turn"
        if isinstance(answer, str)
        else "tool_use",
        "usage": {"inputTokens": 7, "outputTokens": 3, "totalTokens": 10},
    }


@contextmanager
def model_server(*answers, tls=None):
    """An answer is a tool call, text, or an HTTP status. The last one repeats."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            answer = answers[min(len(requests), len(answers) - 1)]
            requests.append(
                {"path": self.path, "auth": self.headers["Authorization"], "body": body}
            )
            wrap = _bedrock if self.path.endswith("/converse") else _openai
            payload = json.dumps({} if isinstance(answer, int) else wrap(answer)).encode()
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(payload)))
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(payload)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield (
                f"{'https://localhost' if tls else 'http://127.0.0.1'}:{server.server_port}",
                requests,
            )
        finally:
            server.shutdown()
