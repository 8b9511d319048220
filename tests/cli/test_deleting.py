"""What `citewell delete` leaves under the home folder."""

from standins.leftovers import holding
from standins.world import QUESTION

from citewell import Researcher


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
