"""The command that keeps watch on runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from citewell.cli import options
from citewell.cli.opening import open_store
from citewell.cli.runs import shortened
from citewell.domain.errors import UsageError

if TYPE_CHECKING:
    from citewell.service.watching.actions import Watch
    from citewell.store.runs import Store

Run = Annotated[
    str | None, Argument(metavar="[RUN]", help="A run's id, or the start of it. Without: a list.")
]
Every = Annotated[
    str | None,
    Option("--every", metavar="INTERVAL", help="Such as 12h, 7d or 2w; from 1m to 366d."),
]
Stop = Annotated[bool, Option("--stop", help="Stop watching. The runs stay.")]


def watch(
    run: Run = None,
    every: Every = None,
    stop: Stop = False,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    as_json: options.Json = False,
) -> None:
    """Have a worker refresh a run at an interval. The caps are for each refresh."""
    from citewell.cli.output import print_json, tell
    from citewell.service.watching import actions

    caps = {"max_cost": max_cost, "max_tokens": max_tokens}
    terms = every is not None or any(cap is not None for cap in caps.values())
    if run is None and (terms or stop):
        raise UsageError(
            "Say which run: citewell watch RUN --every 7d. `citewell runs` lists them."
        )
    if run is not None and (terms if stop else every is None):
        raise UsageError("Give either --every INTERVAL, with any caps, or --stop.")
    with open_store() as store:
        if run is None:
            watches = actions.listed(store, None)
            _list(watches, as_json)
            if watches:
                _warn(store)
            return
        if every is None:
            watch = actions.stop(store, None, store.find(run))
            tell(f"Stopped watching run {watch.run}")
        else:
            watch = _start(store, store.find(run), every, caps)
            _warn(store)
    if as_json:
        print_json(watch.model_dump(mode="json"))


def _start(store: Store, run_id: str, every: str, caps: dict[str, float | None]) -> Watch:
    from pydantic import ValidationError

    from citewell.cli.output import tell
    from citewell.net.webhook import Webhook
    from citewell.researcher.wiring import Wiring, load_settings
    from citewell.service.capabilities import Capabilities
    from citewell.service.watching import actions
    from citewell.settings import WEBHOOK_URL

    try:
        request = actions.Watching.model_validate({"every": " ".join(every.split()), **caps})
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"--{str(first['loc'][0]).replace('_', '-')}: {first['msg']}.") from None
    settings = load_settings()
    webhook = Webhook.of(settings)
    watch = actions.start(
        Capabilities(Wiring(settings), model="none"), store, None, run_id, request
    )
    dollars = f" and ${watch.max_cost:.12g}" if watch.max_cost else ""
    tell(
        f"Watching run {watch.run} every {watch.every}, for at most {watch.max_tokens:,} tokens"
        f"{dollars} a time. The next refresh is due at {_due(watch)}."
    )
    if webhook is None:
        tell(f"Changes show in `citewell runs`. To be told of them, give workers a {WEBHOOK_URL}.")
    return watch


def _list(watches: list[Watch], as_json: bool) -> None:
    from citewell.cli.output import print_json, tell

    if as_json:
        return print_json([watch.model_dump(mode="json") for watch in watches])
    if not watches:
        tell("Nothing is being watched. To start: citewell watch RUN --every 7d")
    for watch in watches:
        state = "refreshing" if watch.refreshing else watch.last_outcome or "waiting"
        when = f"every {watch.every:4}  next {_due(watch)}"
        print(f"{watch.run}  {when}  {state:11}  {shortened(watch.question)}")
        if watch.latest:
            print(f"  Latest refresh: {watch.latest}")
        if watch.last_problem:
            repeated = f" ({watch.failures} times in a row)" * (watch.failures > 1)
            print(f"  Problem{repeated}: {watch.last_problem}")


def _due(watch: Watch) -> str:
    return f"{watch.next_at.astimezone():%Y-%m-%d %H:%M}"


def _warn(store: Store) -> None:
    from citewell.cli.output import tell
    from citewell.store.outbox import Outbox
    from citewell.store.watches import NO_WORKER, Watches

    if not Watches(store.database).have_worker():
        tell(NO_WORKER)
    if trouble := Outbox(store.database).trouble():
        tell(trouble)
