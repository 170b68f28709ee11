"""Servers of reasoning models, which refuse a conversation in which their turns have changed."""

import json
from contextlib import contextmanager
from itertools import count

from tests.models.server import WRAPPERS, Raw, model_server


def _chat(answer, number, **fields):
    body = WRAPPERS["completions"](answer)
    message = body["choices"][0]["message"]
    message |= {"content": message.get("content"), **fields}
    for call in message.get("tool_calls", ()):
        call["id"] = f"call_{number}"
    return body, message


def _deepseek(answer, number):
    """It may have nothing to think, and wants the empty field back all the same."""
    return _chat(answer, number, reasoning_content=" Let me see.\n" if number % 2 else "")


def _gemini(answer, number):
    body, message = _chat(answer, number)
    for signed in message.get("tool_calls", [message]):
        signed["extra_content"] = {"google": {"thought_signature": f"signed{number}"}}
    return body, message


def _gateway(answer, number):
    details = [{"type": "reasoning.encrypted", "data": f"signed{number}"}]
    return _chat(
        answer, number, reasoning="Hm.", reasoning_content="Hm.", reasoning_details=details
    )


def _in_tags(answer, number):
    text = answer if isinstance(answer, str) else ""
    return _chat(answer, number, content=f"<think>Hm. </think>{text}")


def _messages(answer, number, *thoughts):
    body = WRAPPERS["messages"](answer)
    [said] = body["content"]
    if "id" in said:
        said["id"] = f"toolu_{number}"
    body["content"] = [*thoughts, said]
    return body, {"role": "assistant", "content": body["content"]}


def _claude(answer, number):
    thinking = {"type": "thinking", "thinking": " Hm.\n", "signature": f"signed{number}"}
    return _messages(answer, number, thinking, {"type": "redacted_thinking", "data": "hidden"})


def _unsigned(answer, number):
    return _messages(answer, number, {"type": "thinking", "thinking": "Hm.", "signature": ""})


def _bedrock(answer, number):
    body = WRAPPERS["converse"](answer)
    message = body["output"]["message"]
    [said] = message["content"]
    if "toolUse" in said:
        said["toolUse"]["toolUseId"] = f"tooluse_{number}"
    thoughts = [
        {"reasoningText": {"text": " Hm.\n", "signature": f"signed{number}"}},
        {"redactedContent": "aGlkZGVu"},
    ]
    message["content"] = [*({"reasoningContent": thought} for thought in thoughts), said]
    return body, message


_ARN = "arn:aws:bedrock:us-east-1:000000000000:application-inference-profile/a1"
# How it answers, and the profile's settings for it.
REASONERS = {
    "deepseek": (_deepseek, "provider: deepseek, default: deepseek-reasoner, base_url: 'URL'"),
    "gemini": (_gemini, "provider: gemini, default: gemini-3-pro, base_url: 'URL'"),
    "gateway": (_gateway, "provider: kilocode, default: m, base_url: 'URL'"),
    "tags": (_in_tags, "provider: custom, default: m, base_url: 'URL'"),
    "claude": (_claude, "provider: anthropic, default: claude-opus-5, base_url: 'URL'"),
    "minimax": (_claude, "provider: minimax, default: MiniMax-M2, base_url: 'URL/anthropic'"),
    "unsigned": (_unsigned, "default: m, base_url: 'URL', api_mode: anthropic_messages"),
    "bedrock": (_bedrock, "provider: bedrock, default: global.anthropic.claude-opus-5"),
    "bedrock by ARN": (_bedrock, f"provider: bedrock, default: '{_ARN}'"),
}


@contextmanager
def agents_server(home, name, *answers):
    """Serve the answers as the profile's model, with that reasoner's settings."""
    with model_server(*answers) as (url, requests):
        settings = REASONERS[name][1].replace("URL", url)
        home.put("config.yaml", f"model: {{{settings}, api_key: dummy-key}}")
        aws = f"AWS_ENDPOINT_URL={url}\nAWS_ACCESS_KEY_ID=dummy\nAWS_SECRET_ACCESS_KEY=dummy\n"
        home.put(".env", aws)
        yield requests


@contextmanager
def reasoner(home, name, *answers):
    """Gives the answers in turn, each with reasoning. Nothing may be refused."""
    numbers, given, refused = count(), [], []

    def answer(request):
        returned = [turn for turn in request["messages"] if turn["role"] == "assistant"]
        if returned != given or any(_has_union(schema) for schema in _schemas(request)):
            refused.append((returned, list(given)))
            return 400
        number = next(numbers)
        if isinstance(answers[number], int):
            return answers[number]
        body, turn = REASONERS[name][0](answers[number], number)
        given.append(json.loads(json.dumps(turn)))
        return Raw(body)

    with agents_server(home, name, answer) as requests:
        yield requests
    assert not refused, f"Sent back, and given: {refused[0]}"
    assert len(requests) == len(answers), f"{len(requests)} requests came"


def _schemas(request):
    for tool in request.get("tools", ()):
        yield tool["function"]["parameters"] if "function" in tool else tool["input_schema"]
    for tool in request.get("toolConfig", {}).get("tools", ()):
        yield tool["toolSpec"]["inputSchema"]["json"]


def _has_union(schema):
    return bool({"anyOf", "oneOf", "allOf"} & schema.keys())
