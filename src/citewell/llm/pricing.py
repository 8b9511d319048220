"""What a model's calls cost."""

from functools import cached_property

from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart
from pydantic_ai.usage import RequestUsage

from citewell.domain.report import Usage
from citewell.llm.budget import Price
from citewell.llm.clients import Client
from citewell.llm.prompts import Prompt, tokens


class Pricing:
    def __init__(self, client: Client) -> None:
        self._client = client

    @cached_property
    def price(self) -> Price | None:
        """None if it is unknown."""
        model, sample = self._client.model, 10_000

        def each(usage: RequestUsage) -> float | None:
            response = ModelResponse(
                [],
                usage=usage,
                model_name=model.model_name,
                provider_name=model.system,
                provider_url=model.base_url,
            )
            cost = self._cost(response)
            return None if cost is None else cost / sample

        read = each(RequestUsage(input_tokens=sample))
        written = each(RequestUsage(output_tokens=sample))
        return self._client.price if read is None or written is None else Price(read, written)

    def usage(self, prompt: Prompt, response: ModelResponse, whole: bool = True) -> Usage:
        """As the server counted it. Where it did not, an estimate is nearer the truth than zero."""
        counted = response.usage
        read, written = (
            count if isinstance(count, int) and count > 0 else 0
            for count in (counted.input_tokens, counted.output_tokens)
        )
        if not (whole and written):  # the count in an unfinished stream is from its first event
            parts = [p.content for p in response.parts if isinstance(p, TextPart | ThinkingPart)]
            written = max(written, tokens("".join(p for p in parts if isinstance(p, str))))
        read = read or prompt.tokens
        if (read, written) != (counted.input_tokens, counted.output_tokens):
            response.usage = RequestUsage(input_tokens=read, output_tokens=written)
            if read == counted.input_tokens:
                response.usage.cache_read_tokens = counted.cache_read_tokens
                response.usage.cache_write_tokens = counted.cache_write_tokens
        cost = self._cost(response)
        if cost is None and (price := self.price):  # the server gave another name, or none
            cost = read * price.input + written * price.output
        return Usage(model_calls=1, input_tokens=read, output_tokens=written, cost_usd=cost)

    def _cost(self, response: ModelResponse) -> float | None:
        if self._client.free:
            return 0.0
        if not isinstance(response.model_name, str):
            return None
        try:
            return float(response.cost().total_price)
        except (LookupError, ValueError):  # an unknown model, or usage that is incomplete
            return None
