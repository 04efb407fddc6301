"""What particular services do: reasoning that counts as output, cache prices, and errors of their own."""

import json

import pytest
from pydantic import BaseModel

from tests.workers.llm.test_chat_providers import OpenAI, script
from workboard.errors import BadInput
from workers.llm.chat import Chat, ChatSettings, ChatUnavailable, OutOfBudget


class Answer(BaseModel):
    text: str = ""


GOOD, DEFAULT = Answer(text="yes"), Answer()


def open_chat(site, model, **settings):
    return Chat(ChatSettings(model, base_url=site.url("/v1"), **settings), None)


def ask(chat):
    return chat.ask("worker", Answer, task="Answer.", default=DEFAULT, max_output_tokens=2000)


def completion(text='{"text": "yes"}', ending="stop", **usage):
    reply = OpenAI().reply(text, ending)
    reply["usage"] |= usage
    return reply


def error(status, **fields):
    return {"error": {"message": "No.", **fields}}, status


def cap_of(body):
    return body.get("max_tokens") or body["max_completion_tokens"]


def serve(site, answer):
    bodies = []

    def handle(request):
        bodies.append(json.loads(request.body))
        reply = answer(bodies[-1])
        body, status = reply if isinstance(reply, tuple) else (reply, 200)
        return json.dumps(body), status, None, "application/json"

    site.route(OpenAI.path, handle)
    return bodies


def reasoner(needs, unfinished=""):
    """A model that reasons for so many tokens before it answers. They count towards the cap."""

    def answer(body):
        spent = min(needs, cap_of(body))
        details = {} if unfinished else {"completion_tokens_details": {"reasoning_tokens": spent}}
        if cap_of(body) <= needs:
            return completion(unfinished, "length", completion_tokens=spent, **details)
        return completion(completion_tokens=spent + 5, **details)

    return answer


async def test_a_model_known_to_reason_has_room_for_it_at_once(site):
    bodies = serve(site, reasoner(9000))
    async with open_chat(site, "openai:gpt-5.6") as chat:
        assert await ask(chat) == GOOD
    assert len(bodies) == 1


@pytest.mark.parametrize("unfinished", ["", "<think>The user wants {"])
async def test_any_other_model_gets_the_room_once_it_is_seen_to_reason(site, unfinished):
    bodies = serve(site, reasoner(9000, unfinished))
    async with open_chat(site, "ollama:new") as chat:
        assert [await ask(chat), await ask(chat)] == [GOOD, GOOD]
    assert [cap_of(body) for body in bodies] == [2000, 27_000, 27_000]
    assert bodies[0]["messages"] == bodies[1]["messages"]
    assert chat.usage.output_tokens == 2000 + 2 * 9005


async def test_reasoning_without_end_is_paid_for_once(site):
    bodies = serve(site, reasoner(10**6))
    async with open_chat(site, "openai:gpt-5.6") as chat:
        assert await ask(chat) is DEFAULT
    assert (len(bodies), chat.usage.invalid) == (1, {"cut_off": 1})


async def test_the_room_for_reasoning_stays_within_the_budget(site):
    serve(site, reasoner(10**6))
    async with open_chat(site, "ollama:new", max_tokens=8000) as chat:
        with pytest.raises(OutOfBudget):
            await ask(chat)
    assert chat.usage.input_tokens + chat.usage.output_tokens <= 8000


@pytest.mark.parametrize("code", ["context_length_exceeded", "invalid_request_error"])
async def test_the_room_for_reasoning_shrinks_to_what_the_server_has(site, code):
    bodies = serve(site, lambda body: error(400, code=code) if cap_of(body) > 8192 else reasoner(3000)(body))
    async with open_chat(site, "openai:new") as chat:
        assert await ask(chat) == GOOD
    assert "response_format" in bodies[-1]


@pytest.mark.parametrize(
    ("model", "prices", "usage", "dollars"),
    [
        # $5 a million in, $6.25 written to the cache, $0.50 read from it, and $30 out.
        ("openai:gpt-5.6", {}, {"prompt_tokens_details": {"cache_write_tokens": 600}}, 0.00515),
        ("openai:gpt-5.6", {}, {"prompt_tokens_details": {"cached_tokens": 600}}, 0.0017),
        (
            "openai:gpt-5.6",
            {"openai:gpt-5.6": (1, 2)},
            {"prompt_tokens_details": {"cache_write_tokens": 600}},
            0.00091,
        ),
        ("openrouter:openai/gpt-4.1-mini", {}, {"cost": 0.25}, 0.25),
    ],
)
async def test_a_call_costs_what_the_service_bills(site, model, prices, usage, dollars):
    script(site, OpenAI, completion(**usage))
    async with open_chat(site, model, prices=prices) as chat:
        await ask(chat)
    assert chat.usage.cost == chat.budget.cost == pytest.approx(dollars)


async def test_cache_writes_cannot_pass_the_cost_limit(site):
    def answer(body):
        size = sum(len(message["content"].encode()) for message in body["messages"])
        return completion(prompt_tokens=size, prompt_tokens_details={"cache_write_tokens": size})

    bodies = serve(site, answer)
    # At the plain price for input, $0.50, the request would fit.
    async with open_chat(site, "openai:gpt-5.6", max_cost=0.6) as chat:
        with pytest.raises(OutOfBudget):
            await chat.ask("worker", Answer, task="Answer.", data="x" * 100_000, default=DEFAULT)
    assert bodies == []


async def test_a_deployment_that_keeps_openais_rules_is_asked_by_them(site):
    def azure(body):
        for name, code in (("max_tokens", "unsupported_parameter"), ("temperature", "unsupported_value")):
            if name in body:
                return error(400, type="invalid_request_error", param=name, code=code)
        return reasoner(500)(body)

    bodies = serve(site, azure)
    async with open_chat(site, "openai:my-deployment") as chat:
        assert await ask(chat) == GOOD
        bodies.clear()
        assert await ask(chat) == GOOD
    [body] = bodies
    assert body["max_completion_tokens"] == 27_000 and body["response_format"]["json_schema"]["strict"]


@pytest.mark.parametrize(
    ("model", "reply", "kind"),
    [
        (
            "openai:llama",
            error(400, code=400, type="exceed_context_size_error", n_ctx=4096),
            "request_too_long",
        ),
        ("openai:llama", error(413), "request_too_long"),
        (
            "openrouter:a/b",
            error(403, code=403, metadata={"reasons": ["x"], "flagged_input": "y"}),
            "refused",
        ),
        ("openai:my-deployment", error(400, code="content_filter", param="prompt"), "refused"),
        ("openai:gpt-5.6", error(400, code="invalid_prompt"), "refused"),
    ],
)
async def test_a_request_that_is_too_long_or_flagged_costs_only_its_step(site, model, reply, kind):
    script(site, OpenAI, reply)
    async with open_chat(site, model) as chat:
        assert await ask(chat) is DEFAULT
        script(site, OpenAI, completion())
        assert await ask(chat) == GOOD
    assert set(chat.usage.invalid) == {kind}


async def test_a_request_that_no_form_makes_acceptable_ends_with_the_servers_words(site):
    script(site, OpenAI, error(400, message="This model does not chat"))
    async with open_chat(site, "openai:embedder") as chat:
        with pytest.raises(ChatUnavailable, match="This model does not chat"):
            await ask(chat)


def test_an_openrouter_model_without_its_maker_is_refused_at_once():
    with pytest.raises(BadInput, match="openrouter:MAKER/NAME"):
        ChatSettings("openrouter:gpt-5")
