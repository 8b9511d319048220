"""Calling a language model: journalled, counted, retried, and streamed or typed."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_ai import direct, messages
from pydantic_ai.exceptions import AgentRunError
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from citewell.domain.report import Usage
from citewell.llm import replies
from citewell.llm.clients import Client
from citewell.llm.errors import RequestRejectedError, UnusableReplyError
from citewell.llm.failures import explain
from citewell.llm.prompts import Prompt, tokens
from citewell.net.retry import with_retries
from citewell.settings import Settings
from citewell.store.record import Record

T = TypeVar("T", bound=BaseModel)

# Reasoning models spend output tokens before their first visible word.
THINKING_TOKENS = 4000


class Reply(NamedTuple):
    text: str
    cut_off: bool


class LanguageModel:
    def __init__(self, name: str, client: Client, settings: Settings, record: Record) -> None:
        self.name = name
        self.window = client.window
        self.small = client.small
        self._client = client
        self._settings = settings
        self._record = record
        self._takes_schema = bool(client.model.profile.get("supports_json_schema_output"))

    async def aclose(self) -> None:
        await self._client.http.aclose()

    async def fill(self, prompt: Prompt, shape: type[T], max_tokens: int) -> T:
        """A reply of the given shape. The model gets one chance to correct a malformed one."""
        for _ in range(2):
            reply = await self._call(prompt, max_tokens, shape=shape)
            try:
                return replies.typed(reply.text, shape)
            except ValueError as error:
                fault = _fault(error)
            prompt = prompt.then(
                replies.without_thinking(reply.text)[:600] or "(nothing)",
                f"That could not be used: {fault}. Send the JSON object alone, corrected.",
            )
        raise UnusableReplyError(f"{self.name} did not send the JSON that was asked for ({fault}).")

    async def write(self, prompt: Prompt, max_tokens: int, on_text: Callable[[str], None]) -> Reply:
        """Markdown. `on_text` is given all of it so far, each time a line is complete."""
        reply = await self._call(prompt, max_tokens, on_text=on_text)
        return Reply(replies.prose(reply.text), reply.cut_off)

    async def _call(
        self,
        prompt: Prompt,
        max_tokens: int,
        shape: type[BaseModel] | None = None,
        on_text: Callable[[str], None] | None = None,
    ) -> Reply:
        async def attempt() -> messages.ModelResponse:
            with_schema = shape is not None and self._takes_schema
            try:
                return await self._request(prompt, max_tokens, shape, on_text)
            except RequestRejectedError:
                if not with_schema:
                    raise
            self._record.say("model", f"{self.name} takes no JSON schema; asking in words.")
            self._takes_schema = False
            return await self._request(prompt, max_tokens, shape, on_text)

        async def call() -> tuple[Any, Usage]:
            response = await with_retries(
                attempt, self._settings.retry_seconds, lambda why: self._record.say("model", why)
            )
            # Half of a surrogate pair is valid in JSON, but cannot be stored or printed.
            text = (response.text or "").encode(errors="replace").decode()
            cut_off = response.finish_reason in ("length", "content_filter", "error")
            return {"text": text, "cut_off": cut_off}, self._usage(prompt, text, response)

        request = ["model", self.name, prompt.instructions, *prompt.turns]
        return Reply(**await self._record.once(request, call))

    async def _request(
        self,
        prompt: Prompt,
        max_tokens: int,
        shape: type[BaseModel] | None,
        on_text: Callable[[str], None] | None,
    ) -> messages.ModelResponse:
        model = self._client.model
        room = self.window - prompt.tokens
        allowance = max(min(max_tokens + (0 if self.small else THINKING_TOKENS), room), 1)
        options: dict[str, Any] = {
            "model_settings": self._client.settings
            | ModelSettings(max_tokens=allowance, max_retries=0),
            "model_request_parameters": self._parameters(shape),
        }
        try:
            if on_text is None:
                return await direct.model_request(model, _messages(prompt), **options)
            async with direct.model_request_stream(model, _messages(prompt), **options) as stream:
                async for event in stream:
                    if _ends_a_line(event):
                        on_text(replies.prose(stream.get().text or ""))
            return stream.get()
        except AgentRunError as error:
            raise explain(error, self.name, self._settings) from None

    def _parameters(self, shape: type[BaseModel] | None) -> ModelRequestParameters:
        if shape is None:
            return ModelRequestParameters()
        schema = OutputObjectDefinition(shape.model_json_schema(), shape.__name__, strict=True)
        mode: Any = "native" if self._takes_schema else "prompted"
        return ModelRequestParameters(output_mode=mode, output_object=schema)

    def _usage(self, prompt: Prompt, text: str, response: messages.ModelResponse) -> Usage:
        counted = response.usage
        cost: float | None
        try:
            cost = 0.0 if self._client.free else float(response.cost().total_price)
        except LookupError:
            cost = None
        if not counted.input_tokens and not self._client.free:
            cost = None
        # Some compatible servers report no usage; an estimate is nearer the truth than zero.
        return Usage(
            model_calls=1,
            input_tokens=counted.input_tokens or prompt.tokens,
            output_tokens=counted.output_tokens or tokens(text),
            cost_usd=cost,
        )


def _messages(prompt: Prompt) -> list[messages.ModelMessage]:
    return [
        messages.ModelResponse([messages.TextPart(turn)])
        if index % 2
        else messages.ModelRequest.user_text_prompt(turn, instructions=prompt.instructions)
        for index, turn in enumerate(prompt.turns)
    ]


def _ends_a_line(event: object) -> bool:
    delta = getattr(event, "delta", None)
    return isinstance(delta, messages.TextPartDelta) and "\n" in delta.content_delta


def _fault(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
