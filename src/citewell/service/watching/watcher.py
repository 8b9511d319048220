"""Starting the refreshes that are due, and announcing what they find.

The state is all in the database, and each step is one conditional write. So any number of workers
may do this at once, and may die at any point.
"""

import logging
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

from citewell.domain.errors import NotFoundError, StorageError, explained
from citewell.domain.report import ENDED, Change, Report
from citewell.net.webhook import Webhook
from citewell.service.actions import Service
from citewell.service.requests import Spending
from citewell.service.watching import announced, messages, outcomes
from citewell.service.watching.baseline import left_undone, newest_good
from citewell.service.watching.delivery import deliver
from citewell.service.watching.outcomes import ALERT_AFTER, Turn
from citewell.store.keys import OverLimitError
from citewell.store.outbox import Outbox
from citewell.store.watches import StoredWatch, Watches

logger = logging.getLogger(__name__)


class Watcher:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._store = service.store
        self._settings = service.capabilities.wiring.settings
        self._webhook = Webhook.of(self._settings)
        self._watches = Watches(self._store.database)

    def tick(self) -> None:
        # Results come first, so that the next refresh starts from them.
        for watch, run_id in self._watches.with_results():
            passed = {"pending": None, "seen_until": datetime.now(UTC)}
            self._apart(watch, partial(self._conclude, watch, run_id), **passed)
        for watch in self._watches.due():
            self._apart(watch, partial(self._begin, watch), next_at=_following(watch))
        deliver(Outbox(self._store.database), self._webhook)

    def _apart(self, watch: StoredWatch, step: Callable[[], None], **if_failed: object) -> None:
        """A step that fails is a failure of its own watch, and holds up no other."""
        try:
            step()
        except StorageError:
            raise
        except Exception as error:
            logger.exception("The watch on run %s has failed", watch.run)
            why = self._settings.redact(explained(error))
            self._record(watch, outcomes.failure("failed", why), **if_failed)

    def _begin(self, watch: StoredWatch) -> None:
        baseline = self._baseline(watch)
        caps = Spending.model_validate(watch.model_dump(include={"max_cost", "max_tokens"}))
        try:
            # Workers that get here together, or one after another's death, are given the same run.
            once = f"watch {watch.id} {watch.turn}"
            run_id = self._service.refresh(watch.owner, baseline, caps, once)
        except OverLimitError as error:
            self._wait_for_key(watch, error)
        except NotFoundError:
            if baseline in self._watches.results_in_chain_of(watch.chain):
                raise
            logger.info("Run %s has just been deleted, so its watch will take another", baseline)
        else:
            begun = {"pending": run_id, "baseline": baseline, "next_at": _following(watch)}
            if self._watches.step(watch, (), **begun):
                logger.info("Run %s refreshes the watched run %s", run_id, watch.run)

    def _baseline(self, watch: StoredWatch) -> str:
        if watch.baseline in self._watches.results_in_chain_of(watch.chain):
            return watch.baseline
        return newest_good(self._store, watch.run)  # it has been deleted

    def _wait_for_key(self, watch: StoredWatch, error: OverLimitError) -> None:
        next_at = min(watch.now + error.retry_after, _following(watch))
        if self._store.database.run(partial(self._store.keys.overspent, owner=watch.owner)):
            self._record(watch, outcomes.failure("over_limit", str(error)), next_at=next_at)
        else:  # it only has too many runs under way
            self._watches.step(watch, next_at=next_at)

    def _conclude(self, watch: StoredWatch, run_id: str) -> None:
        store = self._store
        try:
            report, made = store.report(run_id), store.summary(run_id).created_at
            searched = store.options(run_id).docs
        except NotFoundError:
            self._record(watch, Turn("cancelled", remark="The refresh was deleted."), pending=None)
            return
        missing = [path for path in self._folders(watch) if path not in searched]
        # A person may have chosen other folders, but the watch's own refresh has lost them.
        missing = missing if watch.pending else []
        turn = outcomes.turn_of(report, missing)
        news, kept = announced.sift(report.changes, watch.announced)
        changes: dict[str, object] = {"pending": None, "seen_until": made, "announced": kept}
        # A refresh does not pass on a folder that it did not find, so that gets time to come back.
        streaks = turn.streaks(watch.streaks)
        awaited = any(streaks.get(outcomes.cause_of(path), 0) < ALERT_AFTER for path in missing)
        if report.status in ENDED and not left_undone(report) and not awaited:
            changes["baseline"] = run_id
        self._record(watch, turn, report, news, **changes)

    def _folders(self, watch: StoredWatch) -> list[str]:
        try:
            return self._store.options(watch.baseline).docs
        except NotFoundError:  # deleted while the refresh was at work
            return []

    def _record(
        self,
        watch: StoredWatch,
        turn: Turn,
        report: Report | None = None,
        news: Sequence[Change] = (),
        /,
        **changes: object,
    ) -> None:
        bodies = [messages.changed(watch, report, news)] if report and news else []
        if alerts := turn.alerts(watch.streaks):
            bodies.append(messages.failing(watch, report.id if report else None, alerts))
        outcome = "changed" if news else turn.outcome
        failures = watch.failures + 1 if turn.troubles else 0
        if self._watches.step(
            watch,
            bodies if self._webhook else [],
            last_at=watch.now,
            last_outcome=outcome,
            last_problem=turn.problem,
            failures=watch.failures if outcome == "cancelled" else failures,
            streaks=turn.streaks(watch.streaks),
            **changes,
        ):
            level = logging.WARNING if turn.troubles else logging.INFO
            logger.log(level, "The watch on run %s: %s. %s", watch.run, outcome, turn.problem or "")


def _following(watch: StoredWatch) -> float:
    """It keeps its time of day, unless it is far behind. Turns that were missed are not made up."""
    on_time = watch.now - watch.next_at < watch.every / 4
    return (watch.next_at if on_time else watch.now) + watch.every
