import json
import re
from contextlib import closing
from pathlib import Path

from citewell.domain.options import Options
from citewell.store.runs import Store
from citewell.store.shares import Shares
from citewell.store.tables import runs


def test_the_first_key_tells_of_earlier_runs_which_can_be_handed_over_and_shared(cli):
    with closing(Store(Path("home"))) as store:
        run = store.create("Why?", Options())
        store.database.change(runs.update().values(status="done"))
        made = cli("keys", "create", "ada", "--searches", 50)
        command = re.search(r"runs \(1\).*citewell (keys hand-over (\w+))", made.stderr, re.S)
        key = command[2]
        assert "runs (1)" in cli(*command[1].split()).stderr
        assert store.keys.identify(cli("keys", "replace", key).stdout.strip()) == key
        assert [each.id for each in store.summaries(key)] == [run]
        cli("keys", "limit", key, "--search-cost", 0)
        limits = store.keys.get(key).limits
        assert (limits.searches, limits.search_cost) == (50, 0)

        link = cli("share", run[:6], "--link").stdout.strip()
        secret = link.removeprefix(f"http://127.0.0.1:8000/#/shared/{run}/")
        assert Shares(store.database).open_link(secret) == (run, key)
        [listed] = json.loads(cli("share", "--json").stdout)
        cli("share", run, "--revoke", listed["id"])
        assert Shares(store.database).open_link(secret) is None
