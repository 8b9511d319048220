"""One attempt at a call, in the form that its server takes. What is lost on the way is counted."""

import asyncio
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

from pydantic import BaseModel
from pydantic_ai import direct, messages
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.native_tools import WebSearchTool
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from citewell.llm import failures, replies
from citewell.llm.clients import Client
from citewell.llm.errors import RequestRejectedError
from citewell.llm.pricing import Pricing
from citewell.llm.prompts import Prompt, tokens
from citewell.llm.shared import Shared
from citewell.llm.thinking import Effort
from citewell.store.record import SupersededError

# What a provider's own search is assumed to add to the prompt, for the budget.
SEARCH_TOKENS = 15_000


@dataclass(frozen=True)
class Call:
    prompt: Prompt
    max_tokens: int  # of the answer, without any thinking
    shape: type[BaseModel] | None = None
    on_text: Callable[[str], None] | None = None
    searches: bool = False

    @property
    def input_tokens(self) -> int:
        schema = tokens(json.dumps(self.shape.model_json_schema())) if self.shape else 0
        return self.prompt.tokens + schema + SEARCH_TOKENS * self.searches


class Sender:
    def __init__(self, name: str, client: Client, pricing: Pricing, shared: Shared) -> None:
        self.ceiling: int | None = None  # the longest reply, once the server has named it
        self.takes_effort = True
        self._takes_schema = bool(client.model.profile.get("supports_json_schema_output"))
        self._name = name
        self._client = client
        self._pricing = pricing
        self._shared = shared
        self._model = client.model

    async def send(self, call: Call, limit: int, effort: Effort | None) -> messages.ModelResponse:
        """Servers word their objections freely, so a rejected request is tried in plainer forms."""
        efforts = [effort, None] if effort is not None and self.takes_effort else [None]
        schemas = [True, False] if call.shape and self._takes_schema else [False]
        forms = list(product(efforts, schemas))
        while True:
            asked, native = forms.pop(0)
            try:
                response = await self._limited(call, limit, asked, native)
                break
            except RequestRejectedError:
                if not forms:
                    raise
        say = self._shared.record.say
        if native != schemas[0] and self._takes_schema:
            self._takes_schema = False
            say("model", f"{self._name} takes no JSON schema, so it is asked in words.")
        if asked != efforts[0] and self.takes_effort:
            self.takes_effort = False
            say("model", f"{self._name} takes no setting for effort, so it thinks as it likes.")
        return response

    async def _limited(
        self, call: Call, limit: int, effort: Effort | None, native: bool
    ) -> messages.ModelResponse:
        """A server that objects to the size or the name of the limit is asked in its own terms."""
        while True:
            model, most = self._model, min(limit, self.ceiling or limit)
            settings = self._client.settings | ModelSettings(max_tokens=most)
            if effort is not None:
                settings["thinking"] = effort
            try:
                return await self._request(model, call, settings, native)
            except failures.CeilingError as error:
                if error.most >= most:
                    raise
                self.ceiling = error.most
            except failures.LimitNameError:
                if self._client.renamed is None or model is self._client.renamed:
                    raise
                self._model = self._client.renamed

    async def _request(
        self, model: Model, call: Call, settings: ModelSettings, native: bool
    ) -> messages.ModelResponse:
        model = (call.searches and self._client.searcher) or model
        options: dict[str, Any] = {
            "model_settings": settings,
            "model_request_parameters": _parameters(call, native),
            "instrument": self._shared.tracing.instrument,
        }
        history = _messages(call.prompt, "cache" in settings)
        response = messages.ModelResponse([])
        stream: StreamedResponse | None = None
        began = in_callback = False

        def count_as_lost() -> None:
            received = response
            with suppress(TypeError):  # a malformed stream cannot be put together
                received = stream.get() if stream else response
            self._shared.record.spend(self._pricing.usage(call.prompt, received, whole=False))

        try:
            if call.on_text is None:
                response = await direct.model_request(model, history, **options)
            else:
                async with direct.model_request_stream(model, history, **options) as stream:
                    async for event in stream:
                        began = True
                        if _ends_a_line(event):
                            text, in_callback = stream.get().text or "", True
                            call.on_text(replies.prose(text))
                            in_callback = False
                response = stream.get()
            failures.raise_if_broken(response, self._name, streamed=stream is not None)
        except asyncio.CancelledError:
            with suppress(SupersededError):  # the journal of a run that was taken over is closed
                count_as_lost()
            raise
        except Exception as error:
            if in_callback:
                raise
            failure = failures.explain(error, self._name, self._shared.settings)
            if isinstance(failure, failures.LostReplyError) or began:
                count_as_lost()
            raise failure from None
        return response


def _parameters(call: Call, native: bool) -> ModelRequestParameters:
    if call.searches:
        return ModelRequestParameters(native_tools=[WebSearchTool()])
    if call.shape is None or not native:
        # Each prompt shows the JSON that it wants, so nothing more need be asked of the server.
        return ModelRequestParameters()
    schema = OutputObjectDefinition(replies.schema(call.shape), call.shape.__name__, strict=True)
    return ModelRequestParameters(output_mode="native", output_object=schema)


def _messages(prompt: Prompt, marks_cache: bool) -> list[messages.ModelMessage]:
    history: list[messages.ModelMessage] = []
    for index, turn in enumerate(prompt.turns):
        if index % 2:
            history.append(messages.ModelResponse([messages.TextPart(turn)]))
            continue
        is_marked = marks_cache and prompt.repeated and not index
        part = messages.UserPromptPart(_marked(turn, prompt.repeated) if is_marked else turn)
        history.append(messages.ModelRequest([part], instructions=prompt.instructions))
    return history


def _marked(turn: str, repeated: int) -> list[messages.UserContent]:
    """A cache is looked up only where a block ends, so each section is a block of its own."""
    sections = filter(None, re.split(r"(?=\n\n## )", turn[:repeated]))
    return [*sections, messages.CachePoint(), *filter(str.strip, [turn[repeated:]])]


def _ends_a_line(event: object) -> bool:
    delta = getattr(event, "delta", None)
    return isinstance(delta, messages.TextPartDelta) and "\n" in (delta.content_delta or "")
