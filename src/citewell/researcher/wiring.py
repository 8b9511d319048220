"""The one place where the real parts are put together."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path

from citewell.checking.checker import Checker
from citewell.domain.errors import UsageError
from citewell.domain.options import Filters, Options
from citewell.llm import names
from citewell.llm.budget import Budget
from citewell.llm.prompts import Prompts
from citewell.llm.roles import Roles
from citewell.llm.shared import Shared
from citewell.llm.tracing import Tracing, check_tracing
from citewell.net.urls import is_web
from citewell.onnx.models import LocalModels
from citewell.ranking.ranker import Ranker
from citewell.reading.pool import ReaderPool
from citewell.session.context import Context
from citewell.session.verifier import Verifier
from citewell.settings import Settings
from citewell.sources import catchall_api
from citewell.sources.catchall import CatchAll
from citewell.sources.catchall_records import CatchAllRecords
from citewell.sources.collection import CollectionIndex, CollectionIndexes
from citewell.sources.folder import Folder
from citewell.sources.library import Library
from citewell.sources.online import Online
from citewell.sources.providers import registry
from citewell.sources.run_indexes import RunIndexes
from citewell.sources.tools import Toolbox, read_servers
from citewell.sources.web import Web
from citewell.store.database import Database
from citewell.store.record import Record

MODEL_SEARCH = "model"
PathLike = str | os.PathLike[str]


def load_settings() -> Settings:
    return Settings.load(registry.variables())


class Wiring:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # A worker's runs share the parsers, which belong to its event loop.
        self.pools: dict[asyncio.AbstractEventLoop, ReaderPool] = {}
        # Kept from call to call, because an open index holds its vectors in memory.
        self._folders: dict[str, Folder] = {}
        self._collections: CollectionIndexes | None = None
        self._connecting = threading.Lock()

    def sources(
        self, docs: Iterable[str], urls: Iterable[str], search: Iterable[str], filters: Filters
    ) -> Options:
        """Where to look, checked. With nothing named, the search providers that are set up."""
        paths = [str(self._folder(path).path) for path in docs]
        pages = [url.strip() for url in urls]
        for url in pages:
            if not is_web(url):
                raise UsageError(f"{url!r} is not an http or https URL. For files, use --docs.")
        named = [name.strip() for names in search for name in names.split(",")]
        providers = [n for n in named if n.lower() != MODEL_SEARCH and not registry.is_catchall(n)]
        if catchall := any(map(registry.is_catchall, named)):
            catchall_api.check_usable(self.settings)
        if providers or not (paths or pages or named):
            providers = registry.choose(providers, self.settings)
        return Options(
            docs=list(dict.fromkeys(paths)),
            urls=pages,
            search=providers,
            model_search=any(name.lower() == MODEL_SEARCH for name in named),
            catchall=catchall,
            filters=filters,
            results_per_query=self.settings.results_per_query,
        )

    def models(self, override: str | None) -> dict[str, str]:
        """The model for each role, checked."""
        chosen = names.roles(override, self.settings)
        for name in chosen.values():
            names.check_usable(name, self.settings)
        return chosen

    def checked(self, options: Options) -> Options:
        """Raise now what would otherwise stop the run after money was spent."""
        for name in options.models.values():
            names.check_usable(name, self.settings)
        if options.search:
            registry.choose(options.search, self.settings)
        if options.catchall:
            catchall_api.check_usable(self.settings)
        for path in options.docs:
            self._folder(path)
        given = options.has_files or options.urls or options.refreshes
        if options.per_document and not given:
            raise UsageError("--per-document needs documents. Give them with --docs or --url.")
        if options.model_search:
            names.check_searches(options.models.get("research", names.NONE))
        if options.answer_schema is not None and options.models.get("summary") == names.NONE:
            raise UsageError("A schema is filled by a language model. Name one with --model.")
        Prompts(self.settings.prompts)
        read_servers(self.settings.mcp_config)
        check_tracing(self.settings)
        return options

    def _folder(self, path: str) -> Folder:
        if not path.strip():
            raise UsageError("The path given for documents is empty.")
        if is_web(path):
            raise UsageError(f"{path} is a URL. Give it with --url.")
        if path not in self._folders:
            folder = Folder(Path(path), self.settings.home)
            self._folders[path] = self._folders.setdefault(str(folder.path), folder)
        return self._folders[path]

    def collections(self, database: Database | None = None) -> CollectionIndexes:
        """Unless a server has given its `database`, one is opened for the first collection."""
        with self._connecting:
            if self._collections is None:
                home, url = self.settings.home, self.settings.database_url
                self._collections = CollectionIndexes(home, database or Database(home, url))
            return self._collections

    def _indexed(self, options: Options) -> list[Folder | CollectionIndex]:
        held = (self.collections().open(own) for own in options.collections)
        return [*map(self._folder, options.docs), *held]

    @asynccontextmanager
    async def open(self, options: Options, record: Record) -> AsyncIterator[Context]:
        async with AsyncExitStack() as stack:
            pool = self.pools.get(asyncio.get_running_loop()) or await stack.enter_async_context(
                ReaderPool()
            )
            models = LocalModels(self.settings, record.progress("setup"))
            ranker = Ranker(models)
            online = self._online(options, record, pool, ranker)
            stack.push_async_callback(online.aclose)
            folders = self._indexed(options)
            library = Library(options, folders, online, ranker, pool, record)
            stack.push_async_callback(library.aclose)
            budget, tracing = Budget(options, record), Tracing(self.settings)
            shared = Shared(self.settings, record, budget, Prompts(self.settings.prompts), tracing)
            roles = Roles(options.models, shared)
            stack.push_async_callback(roles.aclose)
            verifier = Verifier(Checker(models), roles, record, budget)
            stack.push_async_callback(verifier.aclose)
            tools = Toolbox(self.settings, pool, record, options.tools)
            stack.push_async_callback(tools.aclose)
            yield Context(
                options, record, library, online, ranker, roles, verifier, budget, tools, tracing
            )

    def open_judge(
        self, models: Mapping[str, str], record: Record
    ) -> AbstractAsyncContextManager[Context]:
        """For checking alone, which needs no sources, and of the models only the judge."""
        judge = models.get("judge", names.NONE)
        return self.open(self.checked(Options(models=self.models(judge))), record)

    def _online(self, options: Options, record: Record, pool: ReaderPool, ranker: Ranker) -> Online:
        web = Web(options, self.settings, pool, record)
        indexes, catchall = RunIndexes(web, record), None
        if options.catchall:
            client = CatchAll(options, self.settings, record)
            catchall = CatchAllRecords(client, options.filters, indexes, record)
        return Online(web, options.filters, indexes, ranker.embed, record, catchall)
