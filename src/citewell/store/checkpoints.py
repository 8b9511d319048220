"""LangGraph's checkpoints: one SQLite file for each run, so that runs never wait on each other."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver


def _path(home: Path, run_id: str) -> Path:
    return home / "checkpoints" / f"{run_id}.db"


@asynccontextmanager
async def open_checkpoints(home: Path, run_id: str) -> AsyncIterator["AsyncSqliteSaver"]:
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    path = _path(home, run_id)
    path.parent.mkdir(exist_ok=True)
    async with AsyncSqliteSaver.from_conn_string(str(path)) as saver:
        yield saver


def delete_checkpoints(home: Path, run_id: str) -> None:
    path = _path(home, run_id)
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink()
