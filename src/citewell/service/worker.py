"""A worker: it runs queued attempts, sends heartbeats, and requeues the runs of dead workers.

It also sees to the watches, whenever DBOS's scheduler says so.
"""

import asyncio
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context
from datetime import UTC, datetime, timedelta
from importlib import import_module

from dbos import DBOS, DBOSConfig
from filelock import FileLock, Timeout

from citewell.domain.errors import StorageError, UsageError
from citewell.reading.pool import ReaderPool
from citewell.service.actions import Service
from citewell.service.attempts import Attempts
from citewell.service.capabilities import Capabilities
from citewell.service.dispatch import QUEUE, VERSION, WORKFLOW, Dispatcher, queue_url
from citewell.service.watching.watcher import Watcher
from citewell.store.database import IDLE_SECONDS, DatabaseDownError
from citewell.store.queue import DEAD_SECONDS, Queue
from citewell.store.runs import Store
from citewell.store.watches import SCHEDULER

BEAT_SECONDS = 1.0
POLL_SECONDS = 0.1
TIDY_SECONDS = 3600
STORAGE_RETRY_SECONDS = 2
# One schedule serves all watches, because cron cannot say "every 10 days" or "once, however late".
WATCHES, WATCHES_CRON = "watches", "*/5 * * * * *"  # the first field is seconds

logger = logging.getLogger(__name__)


@contextmanager
def working(capabilities: Capabilities, store: Store, dispatch: Dispatcher) -> Iterator[None]:
    """Work in the background. On leaving, the runs under way are handed over."""
    worker = _Worker(capabilities, store, dispatch)
    lock = FileLock(store.home / "worker.lock")
    try:
        if not store.database.shared:
            lock.acquire(blocking=False)
    except Timeout:
        raise UsageError(
            f"Another worker is using {store.home}, and SQLite allows only one. "
            "Use `serve --no-worker`, or set CITEWELL_DATABASE_URL."
        ) from None
    try:
        worker.start()
        yield
    finally:
        worker.stop()
        lock.release()


class _Worker:
    def __init__(self, capabilities: Capabilities, store: Store, dispatch: Dispatcher) -> None:
        self._id = SCHEDULER + secrets.token_hex(8)
        self._wiring = capabilities.wiring
        self._shared = store.database.shared
        self._queue = Queue(store.database)
        self._dispatch = dispatch
        self._attempts = Attempts(capabilities, store, self._id)
        self._watcher = Watcher(Service(capabilities, store, dispatch))
        self._loop = asyncio.new_event_loop()
        self._stopping = threading.Event()
        self._heart = threading.Thread(target=self._beat, name="citewell-heart", daemon=True)

    def start(self) -> None:
        settings = self._wiring.settings
        self._wiring.pools[self._loop] = ReaderPool()
        threading.Thread(target=self._loop.run_forever, name="citewell-runs", daemon=True).start()
        import_module("citewell.jobs.research.graph")
        self._queue.beat(self._id)
        config = DBOSConfig(
            name="citewell",
            system_database_url=queue_url(settings),
            application_version=VERSION,
            executor_id=self._id,
            sys_db_pool_size=4,
            sys_db_idle_transaction_timeout_sec=IDLE_SECONDS,
            log_level="WARNING",
        )
        DBOS(config=config)
        DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)(self._workflow())
        tick = DBOS.workflow(name=WATCHES, max_recovery_attempts=None)(self._tick())
        DBOS.launch()
        DBOS.apply_schedules(
            [{"schedule_name": WATCHES, "workflow_fn": tick, "schedule": WATCHES_CRON}]
        )
        DBOS.register_queue(
            QUEUE, worker_concurrency=settings.runs_per_worker, polling_interval_sec=POLL_SECONDS
        )
        if not self._shared:  # the lock shows that whoever worked here before is gone
            self._requeue_runs_of(self._queue.others([self._id]))
        self._heart.start()
        logger.info("Worker %s is ready", self._id)

    def stop(self) -> None:
        asyncio.run_coroutine_threadsafe(self._attempts.hand_over(), self._loop).result()
        self._stopping.set()
        if self._heart.is_alive():
            self._heart.join()
        DBOS.destroy()
        self._dispatch()
        self._queue.beat(self._id, alive=False)
        logger.info("Worker %s has handed over its runs", self._id)

    def _workflow(self) -> Callable[[str, int], None]:
        def attempt(run_id: str, number: int) -> None:
            while True:
                work = self._attempts.work(run_id, number)
                try:
                    return asyncio.run_coroutine_threadsafe(work, self._loop).result()
                except StorageError as error:
                    logger.warning("Run %s waits. %s", run_id, error)
                    time.sleep(STORAGE_RETRY_SECONDS)
                except Exception:
                    logger.exception("Run %s broke its worker's loop", run_id)
                    return None

        return attempt

    def _tick(self) -> Callable[[datetime, object], None]:
        busy = threading.Lock()

        def tick(scheduled: datetime, context: object) -> None:
            # While the database or the webhook keeps one waiting, the next ones must not pile up.
            if not busy.acquire(blocking=False):
                return
            try:
                # Outside the workflow's context, in which DBOS would take calls to it for steps.
                Context().run(self._watcher.tick)
            except StorageError as error:
                logger.warning("The watches wait. %s", error)
            except Exception:
                logger.exception("The watches could not be seen to")
            finally:
                busy.release()

        return tick

    def _beat(self) -> None:
        steady_since = last = time.monotonic()
        tidied = -float(TIDY_SECONDS)
        checking = None
        while not self._stopping.wait(BEAT_SECONDS):
            try:
                self._queue.beat(self._id)
                now = time.monotonic()
                # After an outage, or its own freeze, the others need time to show they are alive.
                steady_since, last = now if now - last > 4 * BEAT_SECONDS else steady_since, now
                if now - steady_since > 4 * BEAT_SECONDS:
                    self._requeue_runs_of(self._queue.others(self._queue.alive()))
                self._dispatch()
                if checking is None or checking.done():
                    done = checking
                    checking = asyncio.run_coroutine_threadsafe(
                        self._attempts.reconcile(), self._loop
                    )
                    if done:
                        done.result()
                if now - tidied > TIDY_SECONDS:
                    tidied = now
                    _forget_old_attempts()
            except DatabaseDownError:
                continue  # the database has logged it
            except Exception:
                logger.exception("A heartbeat failed")

    def _requeue_runs_of(self, dead: list[str]) -> None:
        if not dead:
            return
        for run_id in self._queue.take_over(dead):
            logger.warning(
                "Run %s is taken over from a worker silent for %d s", run_id, DEAD_SECONDS
            )
        self._dispatch()
        # DBOS may have given them attempts that they never began.
        DBOS.recover_workflows(dead)
        self._queue.forget(dead)


def _forget_old_attempts() -> None:
    before = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    old = DBOS.list_workflows(status="SUCCESS", end_time=before, limit=10_000, load_input=False)
    DBOS.delete_workflows([workflow.workflow_id for workflow in old])
