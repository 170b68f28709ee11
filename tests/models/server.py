"""A scripted model server on loopback that speaks OpenAI's, Anthropic's and Bedrock's protocols."""

import json
import shlex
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


def _anthropic(text):
    message = {"id": "1", "type": "message", "role": "assistant", "model": "m", "content": []}
    usage = {"input_tokens": 7, "output_tokens": 3}
    events = {
        "message_start": {"message": message | {"usage": usage}},
        "content_block_start": {"index": 0, "content_block": {"type": "text", "text": text}},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": "end_turn"}, "usage": usage},
        "message_stop": {},
    }
    return "".join(
        f"event: {name}\ndata: {json.dumps({'type': name} | fields)}\n\n"
        for name, fields in events.items()
    )


def _reply(path, key, answer):
    """Its media type and text. A refusal quotes the key, as some servers do."""
    if isinstance(answer, int):
        return "application/json", json.dumps({"error": {"message": f"Refused: {key}"}})
    if path.endswith("/messages"):
        return "text/event-stream", _anthropic(answer)
    wrap = _bedrock if path.endswith("/converse") else _openai
    return "application/json", json.dumps(wrap(answer))


@contextmanager
def model_server(*answers, tls=None):
    """An answer is a tool call, text, an HTTP status, or a function from the request to one.

    The last one repeats.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            answer = answers[min(len(requests), len(answers) - 1)]
            key = self.headers["Authorization"] or self.headers["x-api-key"]
            requests.append({"path": self.path, "auth": key, "body": body})
            answer = answer(json.loads(body)) if callable(answer) else answer
            media_type, text = _reply(self.path, key, answer)
            payload = text.encode()
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Content-Type", media_type)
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


@contextmanager
def held_command(home, release):
    """Make the trim's model a command that answers, with nothing useful, once the block ends."""
    wait = 'until [ -e "$0" ]; do sleep 0.02; done; echo "{}"'
    spec = "command:" + shlex.join(["sh", "-c", wait, str(release)])
    home.run("config", "set", "memtend.trim_model", spec)
    try:
        yield
    finally:
        release.touch()
