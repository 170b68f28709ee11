"""A scripted model server on loopback that speaks OpenAI's, Anthropic's and Bedrock's protocols."""

import json
import shlex
import struct
import threading
import zlib
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """An answer that is sent as it is."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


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


def _anthropic(answer):
    name, arguments = _tool_call(answer)
    is_text = isinstance(answer, str)
    call = {"type": "tool_use", "id": "c1", "name": name, "input": arguments}
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [{"type": "text", "text": answer} if is_text else call],
        "stop_reason": "end_turn" if is_text else "tool_use",
        "usage": {"input_tokens": 7, "output_tokens": 3},
    }


def _anthropic_stream(message):
    events = [("message_start", {"message": message | {"content": [], "stop_reason": None}})]
    for index, block in enumerate(message["content"]):
        deltas = []
        if block["type"] == "tool_use":
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
            block = block | {"input": {}}
        events.append(("content_block_start", {"index": index, "content_block": block}))
        events += [("content_block_delta", {"index": index, "delta": delta}) for delta in deltas]
        events.append(("content_block_stop", {"index": index}))
    ending = {"delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    events += [("message_delta", ending), ("message_stop", {})]
    return "".join(
        f"event: {name}\ndata: {json.dumps({'type': name} | fields)}\n\n" for name, fields in events
    )


def _bedrock_stream(body):
    yield _frame("messageStart", {"role": "assistant"})
    for index, block in enumerate(body["output"]["message"]["content"]):
        at, deltas = {"contentBlockIndex": index}, [block]
        if call := block.get("toolUse"):
            start = {"toolUse": {"toolUseId": call["toolUseId"], "name": call["name"]}}
            yield _frame("contentBlockStart", at | {"start": start})
            deltas = [{"toolUse": {"input": json.dumps(call["input"])}}]
        elif thought := block.get("reasoningContent", {}).get("reasoningText"):
            deltas = [{"reasoningContent": {name: value}} for name, value in thought.items()]
        yield from (_frame("contentBlockDelta", at | {"delta": delta}) for delta in deltas)
        yield _frame("contentBlockStop", at)
    yield _frame("messageStop", {"stopReason": body["stopReason"]})
    yield _frame("metadata", {"usage": body["usage"]})


def _frame(event, fields):
    """One message of an AWS event stream."""
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH", len(name), name, 7, len(value)) + value
        for name, value in [(b":message-type", b"event"), (b":event-type", event.encode())]
    )
    payload = json.dumps(fields).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))


def _encoded(protocol, asked, reply):
    """Its media type and bytes. Clients ask for a stream when a model can write at length."""
    if reply.status == 200 and protocol == "converse-stream":
        return "application/vnd.amazon.eventstream", b"".join(_bedrock_stream(reply.body))
    if reply.status == 200 and protocol == "messages" and asked.get("stream"):
        return "text/event-stream", _anthropic_stream(reply.body).encode()
    return "application/json", json.dumps(reply.body).encode()


WRAPPERS = {
    "converse-stream": _bedrock,
    "completions": _openai,
    "messages": _anthropic,
    "converse": _bedrock,
}


def _reply(protocol, key, answer):
    """A refusal quotes the key, as some servers do."""
    if isinstance(answer, int):
        return Raw({"error": {"message": f"Refused: {key}"}}, answer)
    return answer if isinstance(answer, Raw) else Raw(WRAPPERS.get(protocol, _openai)(answer))


@contextmanager
def model_server(*answers, tls=None):
    """An answer is a tool call, text, an HTTP status, Raw, or a function from the request to one.

    The last one repeats.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            answer = answers[min(len(requests), len(answers) - 1)]
            key = self.headers["Authorization"] or self.headers["x-api-key"]
            requests.append({"path": self.path, "auth": key, "body": body, "headers": self.headers})
            asked, protocol = json.loads(body), self.path.partition("?")[0].rpartition("/")[2]
            reply = _reply(protocol, key, answer(asked) if callable(answer) else answer)
            media_type, payload = _encoded(protocol, asked, reply)
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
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
