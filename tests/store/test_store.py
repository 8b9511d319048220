import asyncio
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from citewell import CitewellError, Document, UsageError
from citewell.domain.options import Options
from citewell.domain.report import Problem, Usage
from citewell.store import tables
from citewell.store.record import RunRecord
from citewell.store.runs import Store


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "home")) as store:
        yield store


def test_the_migrations_build_the_declared_schema(store):
    with store.engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, tables.metadata) == []
        assert context.get_current_revision() == tables.REVISION


@pytest.mark.anyio
async def test_a_paid_call_is_made_once_even_across_restarts(store):
    run_id, calls = store.create("Why?", Options()), []

    async def call():
        calls.append(1)
        await asyncio.sleep(0)
        return {"answer": 42}, Usage(searches=1)

    record = RunRecord(store, run_id, lambda event: None)
    await asyncio.gather(record.once(["q"], call), record.once(["q"], call))
    record.note(Problem(kind="k", message="m"))
    record.keep(Document(url="u", title="t", text="first"))

    again = RunRecord(store, run_id, lambda event: None)
    assert await again.once(["q"], call) == {"answer": 42}
    assert (calls, again.usage.searches, again.problems) == ([1], 1, record.problems)
    assert again.keep(Document(url="u", title="t", text="second")).text == "first"


def test_deleting_a_run_removes_all_of_it_but_not_while_it_works(store):
    run_id = store.create("Why?", Options())
    record = RunRecord(store, run_id, lambda event: None)
    record.keep(Document(url="u", title="t", text="private"))
    record.say("search", "looking")
    with store.claim(run_id), pytest.raises(UsageError, match="still working"):
        store.delete(run_id)
    store.delete(run_id)
    with store.engine.connect() as connection:
        assert not any(connection.execute(t.select()).all() for t in tables.metadata.sorted_tables)


def test_a_store_from_a_newer_release_is_left_alone(store):
    with store.engine.begin() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UsageError, match="newer citewell"):
        Store(store.home)


def test_a_damaged_store_is_named(tmp_path):
    (tmp_path / "citewell.db").write_text("not a database, " * 100)
    with pytest.raises(CitewellError, match=r"citewell\.db"):
        Store(tmp_path)
