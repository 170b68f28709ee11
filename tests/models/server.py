"""A scripted model server on loopback that speaks OpenAI's and Bedrock's protocols."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _openai(answer):
    call = {
        "id": "c1",
        "type": "function",
        "function": {"name": "answer", "arguments": json.dumps(answer)},
    }
    message = {"content": answer} if isinstance(answer, str) else {"tool_calls": [call]}
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


def _bedrock(answer):
    content = [{"toolUse": {"toolUseId": "c1", "name": "answer", "input": answer}}]
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": "tool_use",
        "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
    }


@contextmanager
def model_server(*answers):
    """An answer is a dict (a tool call), text, or an HTTP status. The last one repeats."""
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
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
