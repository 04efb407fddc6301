"""One chat model behind the budget: a completion comes back, or the service's faults end in one line."""

import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from workboard.errors import BadInput, RowcallError
from workers.llm.budget import Budget, OutOfBudget
from workers.llm.chat_settings import KEY_VARIABLES, ChatSettings, target_of
from workers.llm.messages import Completion, Dialect, Fault, Request, Schema
from workers.llm.prompt import Prompt
from workers.llm.services import shown_host
from workers.llm.usage import Tally, Tokens, highest_cost, listed_price, price_of

if TYPE_CHECKING:
    from workers.llm.providers import Provider

Count = Callable[[Tally], None]

FRAMING_TOKENS = 300  # what a chat template and a provider's own preamble may add
# The prompt has the format already, and providers bill a schema as input. So a long one is sent only to a
# model that has failed without it.
LONG_SCHEMA = 2000  # characters
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 20.0
# Providers count reasoning as output, so it gets room on top of the reply's. The first is what OpenAI
# advises; the others are for servers that turn so much down.
REASONING_TOKENS = (25_000, 12_000, 4000, 0)

_RETRIES = {"rate_limit": 100, "overloaded": 100, "timeout": 1, "unreachable": 2, "garbled": 2}
_ADVICE = {
    "wrong_key": "refused access ({detail}). Check {variable}, and that it may use this model.",
    "unknown_model": "was not found ({detail}). Check the model's name and --base-url.",
    "no_credit": "has no credit left ({detail}). Add some, then run the same command again.",
    "rejected": "rejected the request ({detail}). Try another model.",
    "rate_limit": "is still rate limited ({detail}). Run the same command again later.",
    "overloaded": "keeps failing ({detail}). Run the same command again later.",
    "timeout": "gave no reply in {timeout:g} s. Raise the model's timeout, or run the same command again.",
    "unreachable": "cannot be reached ({detail}). Check the address, and that the server is running.",
    "garbled": "does not answer as a chat service ({detail}). Check --base-url.",
}


class ChatUnavailable(RowcallError):
    """The service gives no replies, good or bad."""


class Endpoint:
    def __init__(self, model: str, settings: ChatSettings, budget: Budget) -> None:
        self.target = target_of(model, settings)
        self.price = price_of(self.target, settings)
        if self.price is None and budget.max_cost is not None:
            raise BadInput(f"--max-cost needs the price of {model}. Give its price, or use --max-tokens.")
        self.needs_schemas = False
        self._settings = settings
        self._budget = budget
        self._dialects = self._possible_dialects()
        self._provider: Provider | None = None
        self._rejected_shapes: list[Schema] = []
        self._seen_reasoning = False

    async def close(self) -> None:
        if self._provider is not None:
            provider, self._provider = self._provider, None
            await provider.close()

    async def complete(self, prompt: Prompt, schema: Schema, reply_tokens: int, count: Count) -> Completion:
        """`reply_tokens` is the room for the reply itself."""
        reasons = self._seen_reasoning or self._connected().reasons_by_default(self._dialects[0])
        caps = [reply_tokens + extra for extra in (REASONING_TOKENS if reasons else [0])]
        completion = await self._negotiate(prompt, schema, caps, count)
        if not reasons and (completion.reasoned or completion.all_reasoning):
            self._seen_reasoning = True
            if completion.cut_off:
                count(Tally(invalid=Counter(cut_off=1)))
                return await self.complete(prompt, schema, reply_tokens, count)
        return completion

    def _possible_dialects(self) -> list[Dialect]:
        """The likeliest first."""
        if self.target.provider == "ollama":
            return ["compatible"]
        # One of OpenAI's own models at another address is behind a gateway, and keeps OpenAI's rules.
        if self.target.provider != "openai" or not self.target.base_url or listed_price(self.target):
            return ["hosted"]
        # Any other name is a local model's, or an alias for one of OpenAI's, as Azure's deployments are.
        return ["compatible", "hosted"]

    async def _negotiate(self, prompt: Prompt, schema: Schema, caps: list[int], count: Count) -> Completion:
        """Sends the request in each form until one is accepted, and remembers which. Rejections are free."""
        rejections = []
        for dialect in self._dialects:
            shape = self._shape(schema, dialect)
            # Not every server takes every schema. The prompt describes the type too.
            for sent in [shape, None] if shape else [None]:
                outcome = await self._send_with_most_room(Request(prompt, dialect, sent, 0), caps, count)
                if isinstance(outcome, Completion):
                    self._dialects = [dialect]
                    if shape and not sent:
                        self._rejected_shapes.append(shape)
                    return outcome
                if outcome.kind != "rejected":
                    return Completion(refused=outcome.kind == "refused", too_long=outcome.kind == "too_long")
                rejections.append(outcome)
                count(Tally(retries=Counter(["schema_rejected" if sent else "parameters_rejected"])))
        raise self._unavailable(rejections[-1])

    def _shape(self, schema: Schema, dialect: Dialect) -> Schema | None:
        from workers.llm.decoder_schema import decoder_schema  # pydantic-ai is slow to import

        shape = decoder_schema(schema, dialect)
        if not self.needs_schemas and len(json.dumps(shape)) > LONG_SCHEMA:
            return None
        return None if shape in self._rejected_shapes else shape

    async def _send_with_most_room(
        self, request: Request, caps: list[int], count: Count
    ) -> Completion | Fault:
        for cap in caps:
            outcome = await self._send_patiently(replace(request, max_output_tokens=cap), count)
            if isinstance(outcome, Completion) or outcome.kind == "refused":
                break
        return outcome

    async def _send_patiently(self, request: Request, count: Count) -> Completion | Fault:
        """Waits out the service's own faults. A fault that comes back is the request's."""
        faults: Counter[str] = Counter()
        deadline = None
        while isinstance(outcome := await self._send_within_budget(request, count), Fault):
            if outcome.kind in ("refused", "too_long", "rejected"):
                break
            deadline = deadline or time.monotonic() + self._settings.patience
            backoff = min(FIRST_PAUSE * 2 ** faults.total(), LONGEST_PAUSE) * random.uniform(0.5, 1)
            pause = max(backoff, outcome.retry_after)
            faults[outcome.kind] += 1
            if faults[outcome.kind] > _RETRIES.get(outcome.kind, 0) or time.monotonic() + pause > deadline:
                raise self._unavailable(outcome)
            count(Tally(retries=Counter([outcome.kind])))
            await asyncio.sleep(pause)
        return outcome

    async def _send_within_budget(self, request: Request, count: Count) -> Completion | Fault:
        # No tokenizer makes more than one token of a byte.
        most_input = request.prompt.size + len(json.dumps(request.schema)) + FRAMING_TOKENS
        worst_case = partial(highest_cost, self.price or (lambda _: 0.0))
        room = await self._budget.reserve(most_input, request.max_output_tokens, worst_case)
        # A request that is abandoned may be billed all the same.
        tokens, cost = room.tokens, room.cost
        try:
            outcome = await self._send(replace(request, max_output_tokens=room.output_tokens))
            if isinstance(outcome, Fault):
                if outcome.kind not in ("timeout", "garbled"):
                    tokens, cost = 0, 0.0
                return outcome
            used = outcome.tokens
            if not used.input_tokens:  # the server reports no usage
                written = room.output_tokens if outcome.cut_off else len(outcome.text.encode())
                used = Tokens(most_input, min(written, room.output_tokens))
            known_cost = self._cost(used, outcome.billed)
            tokens, cost = used.input_tokens + used.output_tokens, known_cost or 0.0
        finally:
            self._budget.settle(room, tokens, cost)
        count(
            Tally(calls=1, input_tokens=used.input_tokens, output_tokens=used.output_tokens, cost=known_cost)
        )
        if outcome.cut_off and room.output_tokens < request.max_output_tokens:
            raise OutOfBudget(
                "The budget ran out in the middle of a reply. Run again with a higher limit to go on."
            )
        return outcome

    def _cost(self, used: Tokens, billed: float | None) -> float | None:
        if billed is not None and str(self.target) not in self._settings.prices:
            return billed
        return self.price(used) if self.price else None

    async def _send(self, request: Request) -> Completion | Fault:
        try:
            # The HTTP client's timeout is for silence only, and some services send spaces while they work.
            async with asyncio.timeout(self._settings.timeout):
                return await self._connected().send(request)
        except TimeoutError:
            return Fault("timeout")

    def _connected(self) -> "Provider":
        if self._provider is None:
            from workers.llm.providers import Provider

            self._provider = Provider(self.target, timeout=self._settings.timeout)
        return self._provider

    def _unavailable(self, fault: Fault) -> ChatUnavailable:
        where = f" at {shown_host(self.target.base_url)}" if self.target.base_url else ""
        advice = _ADVICE[fault.kind].format(
            detail=fault.detail,
            variable=KEY_VARIABLES[self.target.provider][0],
            timeout=self._settings.timeout,
        )
        return ChatUnavailable(f"The model {self.target}{where} {advice}")
