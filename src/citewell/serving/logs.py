"""The log of a server or worker: one JSON object a line, on stderr."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

from citewell.settings import Settings

RUN: ContextVar[str | None] = ContextVar("run", default=None)


class _Lines(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._redact = settings.redact

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "run": RUN.get(),
            "message": self._redact(super().format(record)),
            **getattr(record, "fields", {}),
        }
        return json.dumps({name: value for name, value in line.items() if value is not None})


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(settings))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("citewell").setLevel(logging.INFO)
    # DBOS adds a handler of its own unless it finds one.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False
    logging.getLogger("dbos").setLevel(logging.WARNING)
