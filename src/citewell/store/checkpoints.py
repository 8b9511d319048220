"""LangGraph's checkpoint of a run, kept beside the run's other rows.

LangGraph's own savers cannot check, in the transaction of a write, that the writer still owns the
run. Without that, a frozen worker that wakes can replace a checkpoint with an older one.
"""

import asyncio
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

from citewell.store.database import insert_if_absent
from citewell.store.record import RunRecord
from citewell.store.tables import checkpoints, runs

_STATE = ""  # the name of a checkpoint's own row; the others hold what its tasks wrote


class Saver(BaseCheckpointSaver[int]):
    """Only the latest checkpoint is kept."""

    def __init__(self, record: RunRecord) -> None:
        super().__init__()
        self._record = record
        self._own = checkpoints.c.run_id == record.run_id

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        rows = await asyncio.to_thread(self._record.rows, checkpoints)
        latest = max((row.checkpoint for row in rows if row.name == _STATE), default=None)
        if latest is None:
            return None
        own = sorted((row for row in rows if row.checkpoint == latest), key=lambda row: row.name)
        (checkpoint, metadata), *writes = (self.serde.loads_typed((r.kind, r.data)) for r in own)
        pending = [(task, channel, value) for task, channel, value in writes]
        return CheckpointTuple(self._config(latest), checkpoint, metadata, None, pending)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        row = self._row(checkpoint["id"], _STATE, [checkpoint, metadata])

        def put(connection: sa.Connection) -> None:
            older = checkpoints.c.checkpoint < checkpoint["id"]
            connection.execute(checkpoints.delete().where(self._own, older))
            insert_if_absent(connection, checkpoints, **row)
            # A person's answer has been taken in, and must not also answer the next pause.
            connection.execute(runs.update().where(runs.c.id == row["run_id"]).values(answer=None))

        await asyncio.to_thread(self._record.write, put)
        return self._config(checkpoint["id"])

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        checkpoint = config["configurable"]["checkpoint_id"]
        rows = [
            self._row(
                checkpoint,
                f"{task_id} {WRITES_IDX_MAP.get(channel, place):04}",
                [task_id, channel, value],
            )
            for place, (channel, value) in enumerate(writes)
        ]

        def put(connection: sa.Connection) -> None:
            same = checkpoints.c.name.in_([row["name"] for row in rows])
            connection.execute(
                checkpoints.delete().where(self._own, checkpoints.c.checkpoint == checkpoint, same)
            )
            for row in reversed(rows):
                insert_if_absent(connection, checkpoints, **row)

        await asyncio.to_thread(self._record.write, put)

    def _row(self, checkpoint: str, name: str, value: object) -> dict[str, Any]:
        kind, data = self.serde.dumps_typed(value)
        place = {"run_id": self._record.run_id, "checkpoint": checkpoint, "name": name}
        return place | {"kind": kind, "data": data}

    def _config(self, checkpoint: str) -> RunnableConfig:
        thread = {"thread_id": self._record.run_id, "checkpoint_ns": ""}
        return {"configurable": thread | {"checkpoint_id": checkpoint}}
