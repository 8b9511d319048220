import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from PIL import Image
from standins import files, reports, world

from citewell.reading.page_picture import MARKER, Highlight, places
from citewell.store.keys import Limits
from citewell.store.runs import Store


@pytest.fixture(scope="module")
def deployed(launch, new_database, library, tmp_path_factory):
    home, url = tmp_path_factory.mktemp("home"), new_database()
    with closing(Store(home, url or None)) as store:
        arguments = ("serve", "--port", 0, "--docs", library, "--model", "none")
        yield launch(*arguments, CITEWELL_HOME=home, CITEWELL_DATABASE_URL=url), store


@pytest.fixture
def ada(deployed):
    server, store = deployed
    owner, secret = store.keys.create("Ada", Limits())
    with server.client(secret) as client:
        client.run = reports.stored(store, reports.written(), owner=owner).id
        yield client
    assert "Traceback" not in server.log


def test_of_edits_made_at_once_only_one_lands(ada, deployed):
    path = f"/api/research/{ada.run}"

    def accept(number):
        body = {"revision": 1, "statement": "s2", "accept": f"Note {number}."}
        return ada.post(f"{path}/edits", json=body)

    with ThreadPoolExecutor(6) as pool:
        answers = sorted(pool.map(accept, range(6)), key=lambda answer: answer.status_code)
    assert [answer.status_code for answer in answers] == [200] + [409] * 5
    assert ada.state(ada.run) == (new := answers[0].json())
    assert (new["revision"], new["edits"][0]["by"]) == (2, "Ada")
    assert "accepted by a person" in ada.get(f"{path}/export?format=md").text
    assert ada.get(f"{path}/revisions/1").json()["statements"][1]["accepted"] is None
    assert ada.get(f"{path}/revisions/3").status_code == 404
    assert ada.post(f"{path}/undo").json()["statements"][1]["accepted"] is None
    text = {"statement": "s2", "text": "Output rose 12% from the year before."}
    assert ada.post(f"{path}/edits", json=text).json()["statements"][1]["verdict"] == "supported"

    server, store = deployed
    other = server.client(store.keys.create("Bo", Limits())[1])
    refused = [other.post(f"{path}/edits", json=text), other.post(f"{path}/undo")]
    refused += [other.get(f"{path}/revisions/1"), other.get(f"{path}/sources/1/pages/1")]
    assert {answer.status_code for answer in refused} == {404}
    assert ada.delete(path).status_code == 204


def test_a_quotation_is_highlighted_on_its_page(ada):
    pages = [world.BREAD[0], [*files.column(world.FISH[0]), *files.column(world.PLANT[0], y=200)]]
    upload = ada.post("/api/documents?name=plant.pdf", content=files.pdf(pages)).json()["id"]
    report = ada.result(run := ada.start(topic=world.QUESTION, uploads=[upload]))
    quote = next(q for s in report["statements"] for q in s["quotes"] if "412" in q["text"])
    path = f"/api/research/{run}/sources/{quote['source']}/pages"
    at = quote["start"] + quote["text"].index("412")
    answer = ada.get(f"{path}/{quote['page']}", params={"start": at, "end": at + 3})
    top, bottom = map(float, answer.headers["X-Highlight"].split(","))
    assert top < 1 - 203 / 792 < bottom < top + 0.02
    image = Image.open(io.BytesIO(answer.content))
    assert MARKER in {colour for _, colour in image.getcolors(10**6)}
    assert "no page 3" in ada.get(f"{path}/3").json()["detail"]
    ada.delete(f"/api/documents/{upload}")
    assert "upload has been deleted" in ada.get(f"{path}/2").json()["detail"]


def test_words_are_found_where_their_surroundings_are():
    printed = "Sales rose 4%. The ﬁrm’s turn-\r\nover rose 4%. Costs fell."
    wanted = Highlight(page=1, before="The firm's turnover ", words="rose 4%.", after=" Costs")
    assert list(places(printed, wanted)) == [(printed.rindex("rose"), printed.rindex("4"))]
    assert not list(places(printed, Highlight(page=1, words="Nothing of this is printed there.")))
