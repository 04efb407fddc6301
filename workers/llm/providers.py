"""One request to one provider, through pydantic-ai. Slow to import: do so only when a request is due."""

from functools import cache, partial

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from workers.fetch.outbound import client_options
from workers.llm.chat_settings import Target
from workers.llm.messages import Completion, Dialect, Fault, FaultKind, Request
from workers.llm.prompt import Prompt, encodable
from workers.llm.services import safe_detail
from workers.llm.usage import Tokens

# Error codes and types that pydantic-ai gives no category.
_BY_CODE: dict[str | None, FaultKind] = {
    "exceed_context_size_error": "too_long",  # llama.cpp
    "content_filter": "refused",  # Azure
    "content_policy_violation": "refused",  # OpenAI
    "invalid_prompt": "refused",
}
# The first that fits counts.
_FAULTS: tuple[tuple[type[Exception], FaultKind], ...] = (
    (errors.ContentFilterError, "refused"),
    (errors.ModelContextWindowExceededError, "too_long"),
    (errors.ModelAuthenticationError, "wrong_key"),
    (errors.ModelNotFoundError, "unknown_model"),
    (errors.ModelQuotaExceededError, "no_credit"),
    (errors.ModelRateLimitError, "rate_limit"),
    (errors.ModelUnavailableError, "overloaded"),
    (errors.ModelServerError, "overloaded"),
    (errors.ModelTimeoutError, "timeout"),
    (errors.ModelConnectionError, "unreachable"),
)
_BY_STATUS: dict[int, FaultKind] = {
    401: "wrong_key",
    402: "no_credit",
    403: "wrong_key",
    404: "unknown_model",
    413: "too_long",
}


class Provider:
    def __init__(self, target: Target, *, timeout: float) -> None:
        self._target = target
        self._timeout = timeout
        self._http = httpx2.AsyncClient(timeout=timeout, **client_options(target.address, target.proxy))
        self._model = cache(partial(_model, target, self._http))

    async def close(self) -> None:
        await self._http.aclose()

    def reasons_by_default(self, dialect: Dialect) -> bool:
        profile = self._model(dialect).profile
        return bool(profile.get("thinking_enabled_by_default") or profile.get("thinking_always_enabled"))

    async def send(self, request: Request) -> Completion | Fault:
        model = self._model(request.dialect)
        settings = ModelSettings(max_tokens=request.max_output_tokens, timeout=self._timeout)
        if self._target.provider != "gemini":
            settings["max_retries"] = 0  # the SDKs' own retries would escape the budget and the deadline
        if request.dialect == "compatible":
            settings["temperature"] = 0
        parameters = ModelRequestParameters()
        if request.schema is not None and model.profile.get("supports_json_schema_output"):
            shape = OutputObjectDefinition(request.schema, name="reply", strict=request.dialect == "hosted")
            parameters = ModelRequestParameters(
                output_mode="native", output_object=shape, prompted_output_template=False
            )
        try:
            response = await model_request(
                model, _messages(request.prompt), model_settings=settings, model_request_parameters=parameters
            )
        except (errors.ModelAPIError, errors.UnexpectedModelBehavior) as error:
            return self._fault(error)
        except AttributeError as error:  # the SDKs take any JSON for a reply, and then trip over it
            return Fault("garbled", self._safe(str(error)))
        return _completion(response)

    def _safe(self, text: str) -> str:
        return safe_detail(text, self._target.key, self._target.base_url, self._target.proxy)

    def _fault(self, error: errors.ModelAPIError | errors.UnexpectedModelBehavior) -> Fault:
        status = getattr(error, "status_code", 0)
        detail = self._safe(f"HTTP {status}: {_words(error.body)}" if status else error.message)
        return Fault(_kind(error, status), detail, getattr(error, "retry_after", None) or 0.0)


def _completion(response: ModelResponse) -> Completion:
    usage = response.usage
    calls = [call.args_as_json_str() for call in response.tool_calls]
    return Completion(
        text=encodable(response.text or "".join(calls)),
        cut_off=response.finish_reason == "length",
        refused=response.finish_reason == "content_filter",
        reasoned=bool(response.thinking or usage.output_reasoning_tokens),
        tokens=Tokens(
            usage.input_tokens, usage.output_tokens, usage.cache_write_tokens, usage.cache_read_tokens
        ),
        billed=None if usage.cost is None else float(usage.cost),
    )


def _kind(error: Exception, status: int) -> FaultKind:
    if isinstance(error, errors.ModelAPIError):
        for code in (error.provider_error_code, error.provider_error_type):
            if code in _BY_CODE:
                return _BY_CODE[code]
    for cause, kind in _FAULTS:
        if isinstance(error, cause):
            return kind
    rejected = isinstance(error, errors.ModelRequestRejectedError)
    if rejected and status == 403:  # but not for its key: OpenRouter's moderation flagged it
        return "refused"
    if status >= 400:
        return _BY_STATUS.get(status, "overloaded" if status >= 500 else "rejected")
    return "rejected" if rejected else "garbled"


def _words(body: object) -> str:
    match body:
        case {"error": inner} | {"message": inner}:
            return _words(inner)
    return str(body)


def _messages(prompt: Prompt) -> list[ModelMessage]:
    first, *rest = prompt.turns
    messages: list[ModelMessage] = [ModelRequest([SystemPromptPart(prompt.system), UserPromptPart(first)])]
    for reply, answer in zip(rest[::2], rest[1::2], strict=True):
        messages += [ModelResponse([TextPart(reply)]), ModelRequest([UserPromptPart(answer)])]
    return messages


def _model(target: Target, http: httpx2.AsyncClient, dialect: Dialect) -> Model:
    # Given no key, an SDK would look for one of its own.
    name, url, key = target.name, target.base_url, target.key or "none"
    if target.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(api_key=key, base_url=url, http_client=http))
    if target.provider == "gemini":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=url, http_client=http))
    if target.provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(name, provider=OpenRouterProvider(api_key=key, base_url=url, http_client=http))

    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    if dialect == "hosted" or not url:
        return OpenAIChatModel(name, provider=OpenAIProvider(api_key=key, base_url=url, http_client=http))
    # Ollama ignores max_completion_tokens, which would leave the output without a cap.
    profile = OpenAIModelProfile(
        supports_json_schema_output=True, openai_chat_supports_max_completion_tokens=False
    )
    server = OpenAICompatibleProvider(
        "compatible", base_url=url, api_key=key, http_client=http, profile=profile
    )
    return OpenAIChatModel(name, provider=server)
