"""A scripted OpenAI-compatible chat service on loopback, for tests."""

import json
import re
from dataclasses import dataclass, field

from pydantic import BaseModel

from tests.site import Site


@dataclass
class Reply:
    """An answer that is more than its text. With a `status` of 400 or more, `text` is the error's message."""

    text: str | dict | BaseModel = ""
    finish: str = "stop"  # "length" is a reply that was cut off
    refusal: str | None = None
    status: int = 200
    code: str | None = None
    headers: dict = field(default_factory=dict)
    tokens: tuple[int, int] | None = None  # input and output; by default a quarter of the characters


def in_turn(*answers):
    """A script that gives these answers in order, and then the last one for ever."""
    waiting = list(answers)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def slot(request, name):
    """What the request holds in its task, guidance, data, format or problem slot."""
    found = re.search(rf"<({name}-[0-9a-f]{{16}})>\n(.*?)\n</\1>", request, re.DOTALL)
    return found[2] if found else ""


class ChatServer:
    """Calls `answer(request_text)`, on a thread for each connection, for a text, dict, model or `Reply`."""

    def __init__(self, answer):
        self.answer = answer
        self.requests = []  # the text of each request's messages
        self.bodies = []  # each request as it was sent
        self._site = Site()
        self._site.route("/v1/chat/completions", self._complete)
        self.headers = self._site.headers
        self.base_url = self._site.url("/v1")

    def _complete(self, request):
        body = json.loads(request.body)
        asked = "\n\n".join(message["content"] or "" for message in body["messages"])
        self.bodies.append(body)
        self.requests.append(asked)
        reply = self.answer(asked)
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if reply.status >= 400:
            sent = {"error": {"message": reply.text, "type": "error", "code": reply.code}}
        else:
            sent = _completion(body, asked, reply)
        return json.dumps(sent), reply.status, reply.headers, "application/json"

    def close(self):
        self._site.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def _completion(body, asked, reply):
    text, finish = reply.text, reply.finish
    if not isinstance(text, str):
        text = text.model_dump_json() if isinstance(text, BaseModel) else json.dumps(text)
    cap = body.get("max_tokens") or body["max_completion_tokens"]
    if len(text) // 4 > cap:
        text, finish = text[: cap * 4], "length"
    read, written = reply.tokens or (len(asked) // 4, len(text) // 4)
    message = {"role": "assistant", "content": None if reply.refusal else text, "refusal": reply.refusal}
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 1,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }
