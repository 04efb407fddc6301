"""Each provider's request, reply and error shapes, against loopback."""

import json
from dataclasses import dataclass

import pytest

from orchestrator.planner.replies import Plan, Review
from skills.recipe import Layout, Place, Reading, Recipe, Records
from workers.agent.steps import Step
from workers.llm.chat import Chat, ChatSettings, ChatUnavailable
from workers.llm.chat_settings import KEY_VARIABLES

KEY = "secret-key-0123"


TURN = Step(
    action="try",
    recipe=Recipe(
        start=("https://peaks.example/",),
        layouts=(
            Layout(
                records=Records(kind="page"), readings=(Reading(column="peak", place=Place(kind="address")),)
            ),
        ),
    ),
)
DEFAULT = Step(action="finish")


@dataclass
class OpenAI:
    model: str = "openai:gpt-4.1-mini"
    cap: str = "max_completion_tokens"
    strict: bool = True
    path = "/v1/chat/completions"
    base = "/v1"
    endings = ("stop", "length", "content_filter")

    def read(self, body):
        return body[self.cap], body["response_format"]["json_schema"]["schema"]

    def reply(self, text, ending):
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": ending}
        usage = {"prompt_tokens": 700, "completion_tokens": 30, "total_tokens": 730}
        return {
            "id": "1",
            "object": "chat.completion",
            "created": 1,
            "model": "m",
            "provider": "P",
            "choices": [choice],
            "usage": usage,
        }

    def error(self, fault):
        status, code, message = {
            "key": (401, "invalid_api_key", f"Incorrect API key provided:\n{KEY}"),
            "model": (404, "model_not_found", "The model does not exist"),
            "rate": (429, "rate_limit_exceeded", "Rate limit reached"),
            "busy": (503, None, "The engine is currently overloaded"),
            "long": (400, "context_length_exceeded", "This model's maximum context length is 8192 tokens."),
        }[fault]
        return {"error": {"message": message, "code": status if "router" in self.model else code}}, status


class Anthropic:
    model = "anthropic:claude-haiku-4-5"
    strict = True
    path = "/v1/messages"
    base = ""
    endings = ("end_turn", "max_tokens", "refusal")

    def read(self, body):
        return body["max_tokens"], body["output_config"]["format"]["schema"]

    def reply(self, text, ending):
        return {
            "id": "1",
            "type": "message",
            "role": "assistant",
            "model": "m",
            "stop_reason": ending,
            "content": [{"type": "text", "text": text}],
            "usage": {"input_tokens": 700, "output_tokens": 30},
        }

    def error(self, fault):
        status, kind, message = {
            "key": (401, "authentication_error", f"invalid x-api-key {KEY}"),
            "model": (404, "not_found_error", "model: m"),
            "rate": (429, "rate_limit_error", "Rate limited"),
            "busy": (529, "overloaded_error", "Overloaded"),
            "long": (400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"),
        }[fault]
        return {"type": "error", "error": {"type": kind, "message": message}}, status


class Gemini:
    model = "gemini:gemini-3.5-flash"
    strict = True
    path = "/v1beta/models/gemini-3.5-flash:generateContent"
    base = ""
    endings = ("STOP", "MAX_TOKENS", "SAFETY")

    def read(self, body):
        return body["generationConfig"]["maxOutputTokens"], body["generationConfig"]["responseJsonSchema"]

    def reply(self, text, ending):
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": ending}
        usage = {"promptTokenCount": 700, "candidatesTokenCount": 20, "thoughtsTokenCount": 10}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "m"}

    def error(self, fault):
        status, kind, message = {
            "key": (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
            "model": (404, "NOT_FOUND", "models/m is not found for API version v1beta"),
            "rate": (429, "RESOURCE_EXHAUSTED", "Resource has been exhausted"),
            "busy": (503, "UNAVAILABLE", "The model is overloaded."),
            "long": (
                400,
                "INVALID_ARGUMENT",
                "The input token count (9) exceeds the maximum number of tokens allowed (8).",
            ),
        }[fault]
        details = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}]
        return {
            "error": {
                "code": status,
                "status": kind,
                "message": message,
                "details": details if fault == "key" else [],
            }
        }, status


@pytest.fixture(autouse=True)
def every_schema_is_sent(monkeypatch):
    """As to a model that has missed the format before."""
    monkeypatch.setattr("workers.llm.endpoint.LONG_SCHEMA", float("inf"))


@pytest.fixture(
    params=[
        OpenAI(),
        OpenAI("openrouter:openai/gpt-4.1-mini", "max_tokens"),
        OpenAI("ollama:tiny:360m", "max_tokens", strict=False),
        Anthropic(),
        Gemini(),
    ],
    ids=lambda dialect: dialect.model,
)
def dialect(request, monkeypatch):
    monkeypatch.setattr("workers.llm.endpoint.FIRST_PAUSE", 0.01)
    monkeypatch.setenv(KEY_VARIABLES[request.param.model.partition(":")[0]][0], f"{KEY}\n")
    return request.param


@pytest.fixture
async def chat(dialect, site):
    async with Chat(ChatSettings(dialect.model, base_url=site.url(dialect.base), max_cost=1), None) as chat:
        yield chat


def script(site, dialect, *replies):
    bodies = []

    def handle(request):
        bodies.append(json.loads(request.body))
        reply = replies[min(len(bodies), len(replies)) - 1]
        body, status = reply if isinstance(reply, tuple) else (reply, 200)
        return json.dumps(body), status, None, "application/json"

    site.route(dialect.path, handle)
    return bodies


def good(dialect):
    return dialect.reply(TURN.model_dump_json(), dialect.endings[0])


def ask(chat):
    return chat.ask("worker", Step, task="Choose.", data="A page.", default=DEFAULT, max_output_tokens=900)


def parts(schema):
    yield schema
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for part in [*named, *schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())]:
        yield from parts(part)


async def test_a_nested_type_goes_out_within_the_rules_and_comes_back(dialect, site, chat):
    bodies = script(site, dialect, good(dialect))

    assert await ask(chat) == TURN

    [body] = bodies
    cap, schema = dialect.read(body)
    assert cap == (25_900 if isinstance(dialect, Gemini) else 900)  # it reasons by default
    assert {KEY, f"Bearer {KEY}"} & set(site.headers[0].values())
    assert json.dumps(body).count("What one record is.") == 1
    assert (chat.usage.input_tokens, chat.usage.output_tokens) == (700, 30)
    assert (chat.usage.cost > 0) == dialect.strict
    objects = [part for part in parts(schema) if part.get("type") == "object"]
    keywords = {keyword for part in parts(schema) for keyword in part}
    assert len(objects) >= 9 and not keywords & {"default", "description"}
    assert keywords & {"$ref", "maxItems"} == ({"$ref"} if dialect.strict else {"maxItems"})
    if dialect.strict and not isinstance(dialect, Gemini):
        assert all(part["additionalProperties"] is False for part in objects)
    if dialect.strict and isinstance(dialect, OpenAI):
        assert all(set(part["required"]) == set(part["properties"]) for part in objects)


@pytest.mark.parametrize("reply_type", [Step, Plan, Review])
def test_no_reply_type_has_an_open_mapping_which_a_strict_decoder_would_leave_empty(reply_type):
    objects = [part for part in parts(reply_type.model_json_schema()) if part.get("type") == "object"]
    assert objects and all("properties" in part for part in objects)


async def test_cut_off_and_refused_replies_are_told_apart(dialect, site, chat):
    _, cut, refused = dialect.endings
    script(site, dialect, dialect.reply('{"act', cut), dialect.reply("I cannot.", refused), good(dialect))
    assert await ask(chat) == TURN
    assert (chat.usage.invalid, chat.usage.input_tokens) == ({"cut_off": 1, "refused": 1}, 2100)


async def test_rate_limits_and_overloads_are_retried_and_counted(dialect, site, chat):
    script(site, dialect, dialect.error("rate"), dialect.error("busy"), good(dialect))
    assert await ask(chat) == TURN
    assert (chat.usage.retries, chat.budget.tokens) == ({"rate_limit": 1, "overloaded": 1}, 730)


async def test_a_request_past_the_context_takes_the_default_at_once(dialect, site, chat):
    bodies = script(site, dialect, dialect.error("long"))
    assert await ask(chat) is DEFAULT
    assert chat.usage.invalid == {"request_too_long": 1}
    assert [dialect.read(body)[0] for body in bodies].count(900) == 1


@pytest.mark.parametrize(("fault", "said"), [("key", r"Check \w+_API_KEY"), ("model", "model's name")])
async def test_a_wrong_key_or_model_is_one_line_without_the_key(fault, said, dialect, site, chat):
    bodies = script(site, dialect, dialect.error(fault))
    with pytest.raises(ChatUnavailable, match=said) as failure:
        await ask(chat)
    assert KEY not in str(failure.value) and "\n" not in str(failure.value)
    assert failure.value.__context__ is None and len(bodies) == 1


async def test_a_web_page_in_place_of_a_reply_is_one_line(dialect, site, chat):
    site.serve(dialect.path, "<html>Welcome</html>")
    with pytest.raises(ChatUnavailable, match="--base-url"):
        await ask(chat)


async def test_foreign_json_in_place_of_a_reply_is_one_line(site):
    site.serve(Anthropic.path, "[]", content_type="application/json")
    async with Chat(ChatSettings(Anthropic.model, base_url=site.url()), None) as chat:
        with pytest.raises(ChatUnavailable, match="--base-url"):
            await ask(chat)
