"""One chat model behind the budget: a completion comes back, or the service's faults end in one line."""

import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from workboard.errors import BadInput, RowcallError
from workers.models.budget import Budget, OutOfBudget
from workers.models.chat_settings import KEY_VARIABLES, ChatSettings, target_of
from workers.models.prompt import Prompt
from workers.models.reply_format import NotConstrainable, Schema, constraint
from workers.models.services import shown_host
from workers.models.usage import Tally, listed_price, price_of

if TYPE_CHECKING:
    from workers.models.providers import Provider

FRAMING_TOKENS = 300  # what a chat template and a provider's own preamble may add
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 20.0

FaultKind = Literal[
    "refused", "too_long", "wrong_key", "unknown_model", "no_credit", "rejected",
    "rate_limit", "overloaded", "timeout", "unreachable", "garbled",
]  # fmt: skip
_RETRIES = {"rate_limit": 100, "overloaded": 100, "timeout": 1, "unreachable": 2, "garbled": 2}
_ADVICE = {
    "wrong_key": "refused the key ({detail}). Check {variable}.",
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


@dataclass(frozen=True)
class Completion:
    text: str = ""
    cut_off: bool = False
    refused: bool = False
    too_long: bool = False  # the request does not fit the model's context
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    detail: str = ""
    retry_after: float = 0.0


class Endpoint:
    def __init__(self, model: str, settings: ChatSettings, budget: Budget) -> None:
        self.target = target_of(model, settings)
        self.price = price_of(self.target, settings)
        if self.price is None and budget.max_cost is not None:
            raise BadInput(f"--max-cost needs the price of {model}. Give its price, or use --max-tokens.")
        self._settings = settings
        self._budget = budget
        # One of OpenAI's own models at another address is behind a gateway, and keeps OpenAI's rules.
        self._local = self.target.provider == "ollama" or (
            self.target.provider == "openai" and bool(self.target.base_url) and not listed_price(self.target)
        )
        self._provider: Provider | None = None
        self._rejected_shapes: list[Schema] = []

    async def close(self) -> None:
        if self._provider is not None:
            provider, self._provider = self._provider, None
            await provider.close()

    async def complete(
        self, prompt: Prompt, schema: Schema, max_output_tokens: int, count: Callable[[Tally], None]
    ) -> Completion:
        shape = self._shape(schema)
        rejected: list[Schema] = []
        faults: Counter[str] = Counter()
        deadline = None
        while isinstance(outcome := await self._send(prompt, shape, max_output_tokens, count), Fault):
            if outcome.kind in ("refused", "too_long"):
                return Completion(refused=outcome.kind == "refused", too_long=outcome.kind == "too_long")
            if outcome.kind == "rejected" and shape is not None:
                # Not every server takes every schema. The prompt describes the type too.
                rejected, shape = [shape], None
                count(Tally(retries=Counter(schema_rejected=1)))
                continue
            deadline = deadline or time.monotonic() + self._settings.patience
            backoff = min(FIRST_PAUSE * 2 ** faults.total(), LONGEST_PAUSE) * random.uniform(0.5, 1)
            pause = max(backoff, outcome.retry_after)
            faults[outcome.kind] += 1
            if faults[outcome.kind] > _RETRIES.get(outcome.kind, 0) or time.monotonic() + pause > deadline:
                raise self._unavailable(outcome)
            count(Tally(retries=Counter([outcome.kind])))
            await asyncio.sleep(pause)
        self._rejected_shapes += rejected
        return outcome

    def _shape(self, schema: Schema) -> Schema | None:
        try:
            shape = constraint(schema, strict=not self._local)
        except NotConstrainable:
            return None
        return None if shape in self._rejected_shapes else shape

    async def _send(
        self, prompt: Prompt, shape: Schema | None, max_output_tokens: int, count: Callable[[Tally], None]
    ) -> Completion | Fault:
        price = self.price or (lambda read, written: 0.0)
        # No tokenizer makes more than one token of a byte.
        most_input = prompt.size + len(json.dumps(shape)) + FRAMING_TOKENS
        room = await self._budget.reserve(most_input, max_output_tokens, price)
        # A request that is abandoned may be billed all the same.
        tokens, cost = room.tokens, room.cost
        try:
            outcome = await self._request(prompt, shape, room.output_tokens)
            if isinstance(outcome, Fault):
                if outcome.kind not in ("timeout", "garbled"):
                    tokens, cost = 0, 0.0
                return outcome
            read, written = outcome.input_tokens, outcome.output_tokens
            if not read:  # the server reports no usage
                read, written = most_input, min(len(outcome.text.encode()), room.output_tokens)
            tokens, cost = read + written, price(read, written)
        finally:
            self._budget.settle(room, tokens, cost)
        count(Tally(calls=1, input_tokens=read, output_tokens=written, cost=cost if self.price else None))
        if outcome.cut_off and room.output_tokens < max_output_tokens:
            raise OutOfBudget(
                "The budget ran out in the middle of a reply. Run again with a higher limit to go on."
            )
        return outcome

    async def _request(
        self, prompt: Prompt, shape: Schema | None, max_output_tokens: int
    ) -> Completion | Fault:
        if self._provider is None:
            from workers.models.providers import Provider

            self._provider = Provider(self.target, local=self._local, timeout=self._settings.timeout)
        try:
            # The HTTP client's timeout is for silence only, and some services send spaces while they work.
            async with asyncio.timeout(self._settings.timeout):
                return await self._provider.send(prompt, shape, max_output_tokens)
        except TimeoutError:
            return Fault("timeout")

    def _unavailable(self, fault: Fault) -> ChatUnavailable:
        where = f" at {shown_host(self.target.base_url)}" if self.target.base_url else ""
        advice = _ADVICE[fault.kind].format(
            detail=fault.detail,
            variable=KEY_VARIABLES[self.target.provider][0],
            timeout=self._settings.timeout,
        )
        return ChatUnavailable(f"The model {self.target}{where} {advice}")
