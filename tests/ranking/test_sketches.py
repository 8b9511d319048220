import sqlite3
from contextlib import closing

import numpy as np
import pytest

from citewell.domain.documents import Document
from citewell.onnx.models import LocalModels
from citewell.ranking import ranker as ranking
from citewell.ranking import sketches
from citewell.ranking.index import PassageIndex
from citewell.settings import Settings

FILLER = {f"Plot {n}": f"Plot {n} yielded {n * 7} kilograms of barley." for n in range(70)}
LIBRARY = FILLER | {"Cars": "An automobile needs its engine repaired.", "Owls": "Owls hunt mice."}
QUERY = "vehicle maintenance"  # which shares no word with any passage


def quiet(*step):
    pass


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(ranking, "SKETCHED_ABOVE", 10)


@pytest.fixture
def key():
    return LocalModels(Settings.load(), quiet).embedder().key


def test_a_sketch_finds_by_meaning_and_only_the_shortlist_is_embedded(ranker, index_of, key):
    index, steps = index_of(LIBRARY), []
    assert ranker.search(QUERY, [index], 1) == []
    for _ in range(2):
        ranker.embed_missing(index, None, lambda *step: steps.append(step[1:]))
    assert steps == [(done, 72) for done in range(1, 73)]
    assert len(index.without_vector(key)) == 72
    assert ranker.search(QUERY, [index], 1)[0].title == "Cars"
    assert len(index.without_vector(key)) == 72 - 40
    assert [p.title for p in ranker.search(QUERY, [index], 3, within=["Owls"])] == ["Owls"]


def test_results_do_not_depend_on_earlier_searches(ranker, index_of):
    index = index_of(LIBRARY)
    ranker.embed_missing(index, None, quiet)
    first = ranker.search(QUERY, [index], 20)
    ranker.search("barley", [index], 40)
    assert ranker.search(QUERY, [index], 20) == first


def test_sketches_follow_documents_that_are_replaced_or_erased(ranker, index_of, key):
    index = index_of(LIBRARY)
    ranker.embed_missing(index, None, quiet)
    index.add(Document(url="Cars", title="Bread", text="Bread needs yeast."))
    assert index.sketches.missing(key) == [range(73, 74)]
    ranker.embed_missing(index, None, quiet)
    assert ranker.search("bakery dough", [index], 1)[0].title == "Bread"
    assert len(index.sketches.nearness(key, np.ones(384, np.float32), None)[0]) == 72
    index.erase(None)
    assert not index.sketches.exist(key)


def test_an_index_from_before_sketches_is_kept_and_long_documents_resume(tmp_path, monkeypatch):
    monkeypatch.setattr(sketches, "BLOCK", 2)
    path = tmp_path / "index.sqlite"
    with closing(PassageIndex(path)) as index:
        index.add(Document(url="a", title="Mill", text=("The wheel turns. " * 55 + "\n\n") * 5))
    with closing(sqlite3.connect(path)) as db:
        db.execute("DROP TABLE sketches")
    with closing(PassageIndex(path)) as index:
        assert (len(index), index.problems) == (5, [])
        index.sketches.add("model", range(1, 3), np.float32([[0.2, 0], [0, 0.2]]))
        assert index.sketches.missing("model") == [range(3, 5), range(5, 6)]
        ids, near = index.sketches.nearness("model", np.float32([1, 0]), ["a"])
        # Without the common direction, (1, 1), the query is (0.5, -0.5).
        assert (ids.tolist(), near.tolist()) == ([1, 2], pytest.approx([0.1, -0.1]))


def test_an_index_with_full_vectors_keeps_to_them(ranker, index_of, key, monkeypatch):
    index = index_of(LIBRARY)
    with monkeypatch.context() as earlier:
        earlier.setattr(ranking, "SKETCHED_ABOVE", 100)
        ranker.embed_missing(index, None, quiet)
    index.add(Document(url="Bread", title="Bread", text="Bread needs yeast."))
    ranker.embed_missing(index, None, quiet)
    assert (index.without_vector(key), index.sketches.exist(key)) == ([], False)
