"""What `citewell delete` leaves under the home folder."""

from contextlib import closing

from standins.leftovers import holding
from standins.world import QUESTION

from citewell import Researcher
from citewell.domain.documents import Document
from citewell.domain.options import Options
from citewell.store.runs import Store
from citewell.store.uploads import Uploads


def test_the_caches_lose_a_runs_pages_and_with_the_last_run_its_folder(cli, docs, pages, tmp_path):
    home = tmp_path / "home"
    (secret := docs / "memo.md").write_text("# Lunch\n\nThe canteen's password is zq7marker.")
    first = Researcher(docs=[docs], urls=[f"{pages.url}/bread"], model="none").ask(QUESTION).id
    second = Researcher(docs=[docs], model="none").ask(QUESTION).id
    assert holding("zq7marker", home) and holding("<main>", home / "pages")
    assert list((home / "locks").iterdir()) == []

    secret.unlink()
    assert cli("delete", first).returncode == 0
    assert holding("zq7marker", home) == holding("<main>", home) == []
    assert holding("sourdough", home / "indexes")  # the second run's folder still has it
    assert cli("delete", second).returncode == 0
    assert holding("sourdough", home) == holding("gigawatt", home) == []
    assert "412" in Researcher(docs=[docs], model="none").ask(QUESTION).markdown


def test_an_upload_goes_with_its_last_run_when_asked_while_a_server_has_the_store(cli, tmp_path):
    with closing(Store(home := tmp_path / "home")) as store:
        uploads, read = Uploads(store.database), Document(url="", title="", text="zq7marker")
        sent = uploads.document("", uploads.add("", "memo.md", b"zq7marker", read).id)
        first, second = (store.create("Why?", Options(), [sent]) for _ in range(2))
        assert "memo.md stays. Another run" in cli("delete", first, "--uploads").stderr
        assert "stays" not in cli("delete", second, "--uploads").stderr
        assert uploads.all("") == holding("zq7marker", home) == []
