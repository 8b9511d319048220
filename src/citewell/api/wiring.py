"""The one place where the real parts are put together."""

import os
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from citewell.checking.checker import Checker
from citewell.domain.errors import UsageError
from citewell.domain.options import Filters, Options
from citewell.evidence.models import LocalModels
from citewell.evidence.ranking import Ranker
from citewell.llm import names
from citewell.llm.roles import Roles
from citewell.net.urls import is_web
from citewell.reading.pool import ReaderPool
from citewell.settings import Settings
from citewell.sources.folder import Folder
from citewell.sources.library import Library
from citewell.sources.providers import registry
from citewell.sources.web import Web
from citewell.store.record import Record
from citewell.workflows.context import Context
from citewell.workflows.verifying import Verifier

PathLike = str | os.PathLike[str]


def load_settings() -> Settings:
    return Settings.load(registry.variables())


class Wiring:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # Kept from call to call, because an open index holds its vectors in memory.
        self._folders: dict[str, Folder] = {}

    def sources(
        self, docs: Iterable[str], urls: Iterable[str], search: Iterable[str], filters: Filters
    ) -> Options:
        """Where to look, checked. With nothing named, the search providers that are set up."""
        paths = [str(self._folder(path).path) for path in docs]
        pages = [url.strip() for url in urls]
        for url in pages:
            if not is_web(url):
                raise UsageError(f"{url!r} is not an http or https URL. For files, use --docs.")
        providers = list(search)
        if providers or not (paths or pages):
            providers = registry.choose(providers, self.settings)
        return Options(
            docs=list(dict.fromkeys(paths)),
            urls=pages,
            search=providers,
            filters=filters,
            results_per_query=self.settings.results_per_query,
        )

    def models(self, override: str | None) -> dict[str, str]:
        """The model for each role, checked."""
        chosen = names.roles(override, self.settings)
        for name in chosen.values():
            names.check_usable(name, self.settings)
        return chosen

    def _folder(self, path: str) -> Folder:
        if not path.strip():
            raise UsageError("The path given for documents is empty.")
        if is_web(path):
            raise UsageError(f"{path} is a URL. Give it with --url.")
        if path not in self._folders:
            folder = Folder(Path(path), self.settings.home)
            self._folders[path] = self._folders.setdefault(str(folder.path), folder)
        return self._folders[path]

    @asynccontextmanager
    async def open(self, options: Options, record: Record) -> AsyncIterator[Context]:
        async with AsyncExitStack() as stack:
            pool = await stack.enter_async_context(ReaderPool())
            web = Web(options, self.settings, pool, record)
            stack.push_async_callback(web.aclose)
            models = LocalModels(self.settings, record.progress("setup"))
            ranker = Ranker(models)
            folders = [self._folder(path) for path in options.docs]
            library = Library(options, folders, web, ranker, pool, record)
            stack.push_async_callback(library.aclose)
            roles = Roles(options.models, self.settings, record)
            stack.push_async_callback(roles.aclose)
            verifier = Verifier(Checker(models), roles, record)
            stack.push_async_callback(verifier.aclose)
            yield Context(options, record, library, roles, verifier)
