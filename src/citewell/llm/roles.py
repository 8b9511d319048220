"""The language models of one run, by role. Each is connected when it is first needed."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING

from citewell.llm.names import NONE
from citewell.settings import Settings
from citewell.store.record import Record

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel


class Roles:
    def __init__(self, names: Mapping[str, str], settings: Settings, record: Record) -> None:
        self._names = names
        self._settings = settings
        self._record = record
        self._models: dict[str, LanguageModel] = {}
        self._connecting = asyncio.Lock()

    async def get(self, role: str) -> "LanguageModel | None":
        name = self._names.get(role) or self._names.get("research", NONE)
        if name == NONE:
            return None
        async with self._connecting:
            if name not in self._models:
                self._models[name] = await asyncio.to_thread(self._connect, name)
        return self._models[name]

    def _connect(self, name: str) -> "LanguageModel":
        # Pydantic AI takes a second to import, which a run without a model should not pay.
        from citewell.llm.clients import connect
        from citewell.llm.model import LanguageModel

        return LanguageModel(name, connect(name, self._settings), self._settings, self._record)

    async def aclose(self) -> None:
        for model in self._models.values():
            await model.aclose()
