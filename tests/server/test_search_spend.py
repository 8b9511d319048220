from contextlib import closing

import pytest
from standins.world import QUESTION

from citewell.domain.options import Options
from citewell.domain.report import Usage
from citewell.researcher.wiring import Wiring, load_settings
from citewell.store.keys import Limits
from citewell.store.record import RunRecord
from citewell.store.runs import Served, Store


@pytest.mark.anyio
async def test_a_run_stops_searching_at_its_keys_limit_and_may_still_write(tavily, pages):
    search, settings = tavily(lambda query: [f"{pages.url}/plant"]), load_settings()
    with closing(Store.of(settings)) as store:
        key, options = store.keys.create("ada", Limits(searches=2))[0], Options(search=["tavily"])
        record = RunRecord(store, store.create(QUESTION, options, (), Served(key)), lambda _: None)
        record.spend(Usage(searches=1))
        async with Wiring(settings).open(options, record) as work:
            await work.library.search(QUESTION, 3)
            await work.library.search("salmon", 3)
        assert search.queries == [QUESTION] and store.keys.get(key).today.searches == 2
        assert any("2 searches for today" in problem.message for problem in record.problems)
        async with record.paying() as refusal:
            assert refusal is None
