"""Calling a language model: budgeted, journalled, counted and retried."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_ai import direct, messages
from pydantic_ai.exceptions import AgentRunError, UserError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.native_tools import WebSearchTool
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from citewell.domain.errors import UsageError
from citewell.domain.report import Usage
from citewell.llm import failures, replies
from citewell.llm.budget import Price
from citewell.llm.clients import Client
from citewell.llm.errors import (
    BudgetSpentError,
    PromptTooLongError,
    RequestRejectedError,
    UnusableReplyError,
)
from citewell.llm.prompts import Prompt, clip, tokens
from citewell.llm.roles import Shared
from citewell.net.retry import with_retries

T = TypeVar("T", bound=BaseModel)

# Reasoning models spend output tokens before their first visible word.
THINKING_TOKENS = 4000
# Kept free in every prompt, for a JSON schema and for asking again.
SPARE_TOKENS = 450
# What a provider's own search is assumed to add to the prompt, for the budget.
SEARCH_TOKENS = 15_000


class Reply(NamedTuple):
    text: str
    cut_off: bool
    urls: list[str]  # of the pages that the provider's own search found


@dataclass(frozen=True)
class _Call:
    prompt: Prompt
    max_tokens: int
    shape: type[BaseModel] | None = None
    on_text: Callable[[str], None] | None = None
    searches: bool = False

    @property
    def input_tokens(self) -> int:
        schema = tokens(json.dumps(self.shape.model_json_schema())) if self.shape else 0
        return self.prompt.tokens + schema + SEARCH_TOKENS * self.searches


class LanguageModel:
    def __init__(self, name: str, client: Client, shared: Shared) -> None:
        self.name = name
        self.window = client.window
        self.small = client.small
        self.prompt = shared.prompts.render
        self._client = client
        self._shared = shared
        self._record = shared.record
        self._takes_schema = bool(client.model.profile.get("supports_json_schema_output"))
        self._model = client.model
        self._ceiling: int | None = None  # the longest reply, once the server has named it
        self._notice = client.notice

    async def aclose(self) -> None:
        await self._client.http.aclose()

    def room(self, task: str, reply_tokens: int, **variables: object) -> int:
        """The tokens that are left for more material in this task's prompt."""
        return self.window - self.prompt(task, **variables).tokens - reply_tokens - SPARE_TOKENS

    @cached_property
    def price(self) -> Price | None:
        """None if it is unknown."""
        model, sample = self._client.model, 10_000

        def each(usage: RequestUsage) -> float | None:
            response = messages.ModelResponse(
                [],
                usage=usage,
                model_name=model.model_name,
                provider_name=model.system,
                provider_url=model.base_url,
            )
            cost = self._cost(response)
            return None if cost is None else cost / sample

        read, written = (
            each(RequestUsage(input_tokens=sample)),
            each(RequestUsage(output_tokens=sample)),
        )
        return None if read is None or written is None else Price(read, written)

    async def fill(self, prompt: Prompt, shape: type[T], max_tokens: int) -> T:
        """A reply of the given shape. The model gets one chance to correct a malformed one."""
        for _ in range(1 if self.small else 2):
            reply = await self._journalled(_Call(prompt, max_tokens, shape))
            try:
                return replies.typed(reply.text, shape)
            except ValueError as error:
                fault = "it was cut off; be briefer" if reply.cut_off else _fault(error)[:200]
            prompt = prompt.then(
                clip(replies.without_thinking(reply.text), 100) or "(nothing)",
                f"That could not be used: {fault}. Send the JSON object alone, corrected.",
            )
        raise UnusableReplyError(f"{self.name} did not send the JSON that was asked for ({fault}).")

    async def write(self, prompt: Prompt, max_tokens: int, on_text: Callable[[str], None]) -> Reply:
        """Markdown. `on_text` is given all of it so far, each time a line is complete."""
        reply = await self._journalled(_Call(prompt, max_tokens, on_text=on_text))
        return reply._replace(text=replies.prose(reply.text))

    async def search_web(self, question: str) -> list[str]:
        """The pages that the provider's own search finds. Its words about them are not used."""
        prompt = self.prompt("web_search", question=question)
        return (await self._journalled(_Call(prompt, 500, searches=True))).urls

    async def _journalled(self, call: _Call) -> Reply:
        budget, prompt = self._shared.budget, call.prompt
        if budget.caps_cost and self.price is None:
            raise UsageError(f"The price of {self.name} is not known. Use --max-tokens instead.")
        room = self.window - prompt.tokens
        most = min(call.max_tokens + (0 if self.small else THINKING_TOKENS), room)
        if most < min(call.max_tokens, 100):
            raise PromptTooLongError(f"The prompt is too long for the window of {self.name}.")
        price = (self.price if budget.caps_cost else None) or Price()

        async def pay() -> tuple[Any, Usage]:
            least = min(call.max_tokens, most)
            reserving = budget.reserve(price, call.input_tokens, least, most)
            async with reserving as allowance, self._record.paying() as refusal:
                if refusal:
                    raise BudgetSpentError(refusal)
                if notice := self._notice:
                    self._notice = None
                    self._record.say("model", notice)
                with self._shared.tracing.model_call(self.name, prompt) as traced:
                    response = await self._retried(lambda: self._attempt(call, allowance))
                    reply = Reply(
                        # Half of a surrogate pair is valid in JSON, but cannot be stored.
                        (response.text or "").encode(errors="replace").decode(),
                        failures.cut_off(response),
                        _found_urls(response) if call.searches else [],
                    )
                    usage = self._usage(call, reply.text, response)
                    counts = usage.model_dump(include={"input_tokens", "output_tokens"})
                    traced |= {"role": "assistant", "content": reply.text, "usage_metadata": counts}
            declined = failures.refusal(response, self.name, self._shared.settings)
            return reply._asdict() | ({"declined": declined} if declined else {}), usage

        request = ["model", self.name, prompt.instructions, *prompt.turns]
        stored = await self._record.once(request, pay)
        if "declined" in stored:  # raised only now, so that the call is counted
            raise UnusableReplyError(stored["declined"])
        return Reply(**stored)

    async def _retried(
        self, attempt: Callable[[], Awaitable[messages.ModelResponse]]
    ) -> messages.ModelResponse:
        seconds = self._shared.settings.retry_seconds
        return await with_retries(attempt, seconds, lambda why: self._record.say("model", why))

    async def _attempt(self, call: _Call, allowance: int) -> messages.ModelResponse:
        if call.shape is None or not self._takes_schema:
            return await self._request(call, allowance, native=False)
        try:
            return await self._request(call, allowance, native=True)
        except RequestRejectedError:
            response = await self._request(call, allowance, native=False)
        self._record.say("model", f"{self.name} takes no JSON schema, so it is asked in words.")
        self._takes_schema = False
        return response

    async def _request(self, call: _Call, allowance: int, native: bool) -> messages.ModelResponse:
        """A server that objects to the size or the name of the limit is asked in its own terms."""
        while True:
            model, most = self._model, min(allowance, self._ceiling or allowance)
            try:
                response = await self._send(model, call, most, native)
            except failures.CeilingError as error:
                if error.most >= most:
                    raise
                self._ceiling = error.most
            except failures.LimitNameError:
                if self._client.renamed is None or model is self._client.renamed:
                    raise
                self._model = self._client.renamed
            else:
                failures.raise_if_broken(response, self.name)
                return response

    async def _send(
        self, model: Model, call: _Call, allowance: int, native: bool
    ) -> messages.ModelResponse:
        model = (call.searches and self._client.searcher) or model
        limits = ModelSettings(max_tokens=allowance, max_retries=0)
        options: dict[str, Any] = {
            "model_settings": self._client.settings | limits,
            "model_request_parameters": _parameters(call, native),
            "instrument": self._shared.tracing.instrument,
        }
        history = _messages(call.prompt)
        try:
            if call.on_text is None:
                return await direct.model_request(model, history, **options)
            async with direct.model_request_stream(model, history, **options) as stream:
                async for event in stream:
                    if _ends_a_line(event):
                        call.on_text(replies.prose(stream.get().text or ""))
            return stream.get()
        except UserError as error:
            raise RequestRejectedError(f"{self.name} cannot do that: {error.message}") from None
        except AgentRunError as error:
            raise failures.explain(error, self.name, self._shared.settings) from None

    def _cost(self, response: messages.ModelResponse) -> float | None:
        try:
            return 0.0 if self._client.free else float(response.cost().total_price)
        except (LookupError, ValueError):  # an unknown model, or usage that is incomplete
            return None

    def _usage(self, call: _Call, text: str, response: messages.ModelResponse) -> Usage:
        # Some compatible servers report no usage; an estimate is nearer the truth than zero.
        counted = response.usage
        if not (counted.input_tokens and counted.output_tokens):
            counted = response.usage = RequestUsage(
                input_tokens=counted.input_tokens or call.prompt.tokens,
                output_tokens=counted.output_tokens or tokens(text),
            )
        cost = self._cost(response)
        if cost is None and self.price:  # the server answered under another name
            cost = (
                counted.input_tokens * self.price.input + counted.output_tokens * self.price.output
            )
        return Usage(
            model_calls=1,
            input_tokens=counted.input_tokens,
            output_tokens=counted.output_tokens,
            cost_usd=cost,
            searches=int(call.searches),
        )


def _parameters(call: _Call, native: bool) -> ModelRequestParameters:
    if call.searches:
        return ModelRequestParameters(native_tools=[WebSearchTool()])
    if call.shape is None:
        return ModelRequestParameters()
    schema = OutputObjectDefinition(replies.schema(call.shape), call.shape.__name__, strict=True)
    if native:
        return ModelRequestParameters(output_mode="native", output_object=schema)
    # Each prompt shows the JSON that it wants, so nothing more need be asked of the server.
    return ModelRequestParameters()


def _messages(prompt: Prompt) -> list[messages.ModelMessage]:
    return [
        messages.ModelResponse([messages.TextPart(turn)])
        if index % 2
        else messages.ModelRequest.user_text_prompt(turn, instructions=prompt.instructions)
        for index, turn in enumerate(prompt.turns)
    ]


def _found_urls(response: messages.ModelResponse) -> list[str]:
    """What the reply cites, then whatever else its search returned."""
    cited: list[object] = []
    returned: list[object] = []
    for part in response.parts:
        if isinstance(part, messages.TextPart):
            cited += [getattr(s, "url", None) for c in part.citations or [] for s in c.sources]
        elif isinstance(part, messages.NativeToolReturnPart):
            results = (
                part.content.get("sources") if isinstance(part.content, dict) else part.content
            )
            if isinstance(results, list):
                returned += [r.get("url") or r.get("uri") for r in results if isinstance(r, dict)]
    return list(dict.fromkeys(url for url in [*cited, *returned] if isinstance(url, str)))


def _ends_a_line(event: object) -> bool:
    delta = getattr(event, "delta", None)
    return isinstance(delta, messages.TextPartDelta) and "\n" in (delta.content_delta or "")


def _fault(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
