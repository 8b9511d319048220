"""Starting, listing and stopping watches. An `owner` of None is the operator, who sees them all."""

import asyncio
from datetime import UTC, datetime

from pydantic import Field

from citewell.domain.documents import Frozen
from citewell.domain.errors import ConflictError, NotFoundError
from citewell.domain.options import Options
from citewell.domain.report import ENDED, Usage
from citewell.researcher.arguments import refreshing
from citewell.service.capabilities import Capabilities
from citewell.service.caps import require_room
from citewell.service.requests import Name, RequestBody
from citewell.service.watching.baseline import newest_good
from citewell.service.watching.intervals import parse_interval, written
from citewell.store.runs import Store
from citewell.store.watches import Outcome, StoredWatch, Watches

# In tokens, because a cap in dollars cannot hold for a model whose price is unknown.
DEFAULT_MAX_TOKENS = 100_000


class Watching(RequestBody):
    """A cap that is left out stays as the watch has it, or else as the run has it."""

    every: Name = Field(description="From 1 minute to 366 days.", examples=["7d", "12h", "2 weeks"])
    max_cost: float | None = Field(None, gt=0, le=1e6, description="US dollars for each refresh.")
    max_tokens: int | None = Field(
        None, gt=0, le=10**10, description=f"For each refresh; {DEFAULT_MAX_TOKENS:,} by default."
    )


class Watch(Frozen):
    run: str
    latest: str | None = Field(description="The newest refresh that has ended.")
    refreshing: str | None = Field(description="The refresh that is under way.")
    question: str
    every: str = Field(examples=["7d"])
    next_at: datetime
    last_at: datetime | None
    last_outcome: Outcome | None
    last_problem: str | None = Field(description="What went wrong the last time.")
    failures: int = Field(description="How many times in a row something went wrong.")
    max_cost: float | None
    max_tokens: int


def start(
    capabilities: Capabilities, store: Store, owner: str | None, run_id: str, request: Watching
) -> Watch:
    """Watch the run, or change the watch that its chain has."""
    status, every = store.summary(run_id, owner).status, parse_interval(request.every)
    watches = Watches(store.database)
    current, options = watches.of_run(run_id), store.options(run_id)
    if current is None:
        if status not in ENDED:
            raise ConflictError(f"Run {run_id} is {status}. Watch it once it has a result.")
        refreshing(store.report(run_id), options, [])  # raises for what cannot be refreshed
    asked = request.model_dump(include={"max_cost", "max_tokens"}, exclude_none=True)
    if asked:
        asyncio.run(require_room(capabilities, Options(models=options.models, **asked), Usage()))
    baseline = current.baseline if current else newest_good(store, run_id)
    before = current or store.options(baseline)
    max_tokens = request.max_tokens or before.max_tokens or DEFAULT_MAX_TOKENS
    watches.put(run_id, baseline, every, request.max_cost or before.max_cost, max_tokens)
    return _shown(_named(store, owner, run_id))


def stop(store: Store, owner: str | None, run_id: str) -> Watch:
    """The watch as it was. Its runs stay, and a refresh that is under way goes on unannounced."""
    watch = _named(store, owner, run_id)
    Watches(store.database).remove(watch)
    return _shown(watch)


def listed(store: Store, owner: str | None) -> list[Watch]:
    return [_shown(watch) for watch in Watches(store.database).all(owner)]


def of_run(store: Store, run_id: str) -> Watch | None:
    """The watch on its chain, for a caller who is known to own the run."""
    watch = Watches(store.database).of_run(run_id)
    return _shown(watch) if watch else None


def _named(store: Store, owner: str | None, run_id: str) -> StoredWatch:
    store.summary(run_id, owner)
    if (watch := Watches(store.database).of_run(run_id)) is None:
        raise NotFoundError(f"Run {run_id} is not being watched.")
    return watch


def _shown(watch: StoredWatch) -> Watch:
    def moment(seconds: float) -> datetime:
        return datetime.fromtimestamp(round(seconds, 3), UTC)

    converted = {
        "refreshing": watch.pending,
        "every": written(watch.every),
        "next_at": moment(watch.next_at),
        "last_at": None if watch.last_at is None else moment(watch.last_at),
    }
    return Watch.model_validate(watch.model_dump(include=set(Watch.model_fields)) | converted)
