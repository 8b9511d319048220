"""Traces of a run and its model calls, for LangSmith or OpenTelemetry. Off until set up."""

import asyncio
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from importlib.util import find_spec
from typing import Any

from citewell.domain.errors import UsageError
from citewell.llm.prompts import Prompt
from citewell.settings import Settings

OTLP_ENDPOINT = "OTEL_EXPORTER_OTLP_ENDPOINT"


def check_tracing(settings: Settings) -> None:
    if settings.variable(OTLP_ENDPOINT) and not find_spec("opentelemetry.sdk"):
        raise UsageError(f'{OTLP_ENDPOINT} needs the extra `otel`: pip install ".[otel]"')


class Tracing:
    def __init__(self, settings: Settings) -> None:
        self.instrument: Any = False  # for Pydantic AI, which then makes a span of each call
        self._settings = settings

    def _langsmith(self, name: str) -> str | None:
        variable = self._settings.variable
        return variable(f"LANGSMITH_{name}") or variable(f"LANGCHAIN_{name}")

    @property
    def is_on(self) -> bool:
        return bool(self._langsmith("API_KEY") or self._settings.variable(OTLP_ENDPOINT))

    @asynccontextmanager
    async def run(self, run_id: str) -> AsyncIterator[None]:
        import langsmith

        async with AsyncExitStack() as stack:
            client = None
            if (key := self._langsmith("API_KEY")) and self._langsmith("TRACING") != "false":
                client = langsmith.Client(self._langsmith("ENDPOINT"), api_key=key)
                stack.push_async_callback(asyncio.to_thread, client.flush, 10)
            project = self._langsmith("PROJECT") or "citewell"
            stack.enter_context(
                langsmith.tracing_context(enabled=bool(client), client=client, project_name=project)
            )
            if endpoint := self._settings.variable(OTLP_ENDPOINT):
                self._open_telemetry(endpoint, run_id, stack)
            yield

    def _open_telemetry(self, endpoint: str, run_id: str, stack: AsyncExitStack) -> None:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from pydantic_ai.models.instrumented import InstrumentationSettings

        provider = TracerProvider(resource=Resource.create({"service.name": "citewell"}))
        exporter = OTLPSpanExporter(f"{endpoint.rstrip('/')}/v1/traces")
        provider.add_span_processor(BatchSpanProcessor(exporter))
        stack.push_async_callback(asyncio.to_thread, provider.shutdown)
        self.instrument = InstrumentationSettings(tracer_provider=provider)
        tracer = provider.get_tracer("citewell")
        stack.enter_context(tracer.start_as_current_span("research", attributes={"run": run_id}))

    @contextmanager
    def model_call(self, name: str, prompt: Prompt) -> Iterator[dict[str, Any]]:
        """A LangSmith run under the current node. What is put in the dict becomes its output."""
        if not (self.is_on or "langgraph" in sys.modules):  # a host's graph may be traced
            yield {}
            return
        import langsmith

        turns = [
            {"role": "assistant" if index % 2 else "user", "content": turn}
            for index, turn in enumerate(prompt.turns)
        ]
        inputs = {"messages": [{"role": "system", "content": prompt.instructions}, *turns]}
        outputs: dict[str, Any] = {}
        with langsmith.trace(name, "llm", inputs=inputs) as run:
            yield outputs
            run.end(outputs=outputs)
