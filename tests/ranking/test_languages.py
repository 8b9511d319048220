import pytest
from standins import world

from citewell.domain.documents import Document
from citewell.ranking import embedding_order, multilingual
from citewell.ranking.index import PassageIndex
from citewell.ranking.language import is_english, may_be_foreign

ENGLISH = {title: " ".join(paragraphs) for title, paragraphs in world.PAGES.values()}
PLANT = "Marlow Point tidal plant"
FILLER = {f"Plot {n}": f"Plot {n} yielded {n * 7} kilograms of barley." for n in range(70)}
CJK = {
    "潮汐电站": "马洛角潮汐电站在2024年发电4.12亿千瓦时，比上一年增长了百分之十二。",
    "面包": "酸面包发酵很慢，因为野生酵母在低温下工作。",
    "図書館": "市立図書館は毎週月曜日が休館日で、本は二週間借りられます。",
    "김치": "김치는 배추를 소금에 절인 뒤 고춧가루와 함께 발효시켜 만듭니다.",
}


def titles(passages):
    return [passage.title for passage in passages]


@pytest.mark.parametrize(
    "text",
    [
        world.QUESTION,
        "",
        "asyncio cancel task",
        "What is the Tour de France?",
        "Who wrote Für Elise?",
        "Is Los Angeles in the south of California?",
        "os.path vs os module",
        "die casting per unit cost",
        "How do I print `你好，世界` in a café menu?",
        "The angle θ depends on μ.",
    ],
)
def test_names_code_and_borrowed_words_are_english(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "Wer gründete Microsoft?",
        "¿Qué es un decorador?",
        "Comment annuler une tâche ?",
        "Что такое GIL?",
        "什么是GIL？",
        "“潮汐电站的发电量是多少？”",
        "Liều metformin là bao nhiêu?",
        "Apa itu energi pasang surut?",
        *CJK.values(),
    ],
)
def test_other_languages_are_not(text):
    assert not is_english(text) and may_be_foreign(text)


@pytest.mark.parametrize("query", [world.OFF_TOPIC, "insulin resistance", "Who wrote Für Elise?"])
def test_plain_english_with_no_evidence_needs_no_other_model(ranker_with, index_of, query):
    ranker = ranker_with(multilingual_embedder="/missing", multilingual_reranker="/missing")
    assert ranker.evidence(query, [index_of(ENGLISH)], 3) == []
    assert ranker.problems == []


@pytest.mark.parametrize("more", [{}, FILLER], ids=["few", "many"])
@pytest.mark.parametrize(
    ("question", "title"),
    [
        ("马洛角潮汐电站的发电量是多少？", PLANT),
        ("Wie viel Strom erzeugt das Gezeitenkraftwerk Marlow Point?", PLANT),
        ("Nhà máy điện thủy triều sản xuất bao nhiêu điện?", PLANT),
        ("面包要烤多长时间？", "Baking sourdough"),
        ("Wie lange muss das Brot backen?", "Baking sourdough"),
        ("Bánh mì cần nướng trong bao lâu?", "Baking sourdough"),
        # These are too short to be told from English.
        ("Was produziert Strom?", PLANT),
        ("Stromerzeugung Gezeitenkraftwerk", PLANT),
    ],
)
def test_a_question_finds_english_evidence(ranker, index_of, question, title, more):
    assert titles(ranker.evidence(question, [index_of(ENGLISH | more)], 3))[:1] == [title]


@pytest.mark.parametrize("more", [{}, FILLER], ids=["few", "many"])
@pytest.mark.parametrize(
    "question",
    [
        "治疗2型糖尿病的二甲双胍推荐剂量是多少？",
        "Wie hoch ist die empfohlene Dosis von Metformin bei Typ-2-Diabetes?",
        "Liều metformin khuyến cáo cho bệnh tiểu đường loại 2 là bao nhiêu?",
        "谁赢得了滑铁卢战役？",
        "Wer hat die Schlacht bei Waterloo gewonnen?",
        "Ai đã thắng trận Waterloo?",
        "Was kostet Insulin?",
    ],
)
def test_an_off_topic_question_finds_none(ranker, index_of, question, more):
    assert ranker.evidence(question, [index_of(ENGLISH | more)], 3) == []


@pytest.mark.parametrize(
    "request_",
    [
        "总结这些文件",
        "Fasse die Dokumente zusammen",
        "Tóm tắt các tài liệu này",
        "Was sind die wichtigsten Punkte?",
    ],
)
def test_a_request_with_no_subject_gets_every_document(ranker, index_of, request_):
    assert set(titles(ranker.evidence(request_, [index_of(ENGLISH)], 5))) == set(ENGLISH)


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("潮汐电站发电多少？", "潮汐电站"),
        ("酵母", "面包"),
        ("酵", "面包"),
        ("図書館の休館日はいつですか", "図書館"),
        ("김치는 어떻게 만드나요?", "김치"),
    ],
)
def test_chinese_japanese_and_korean_are_searchable(any_ranker, index_of, query, title):
    assert titles(any_ranker.evidence(query, [index_of(CJK)], 3))[:1] == [title]


def test_a_chinese_question_follows_a_name_to_its_second_fact(ranker, index_of):
    facts = {
        "Salt Harvest": "Salt Harvest is a 1994 film about salt workers, directed by Ines Varga.",
        "Ines Varga": "Ines Varga was born in Szeged and studied painting there.",
    }
    index = index_of(facts | ENGLISH | FILLER)
    found = ranker.search("1994年那部关于盐场工人的电影的导演出生在哪里？", [index], 2)
    assert set(titles(found)) == set(facts)


def test_an_english_question_reads_a_mixed_folder(ranker, index_of):
    index = index_of(ENGLISH | CJK)
    assert titles(ranker.evidence("On which day is the library closed?", [index], 1)) == ["図書館"]
    assert set(titles(ranker.evidence(world.QUESTION, [index], 3))) >= {PLANT, "潮汐电站"}
    assert ranker.evidence(world.OFF_TOPIC, [index], 3) == []


def test_a_missing_model_is_named_as_the_cause(ranker_with, index_of):
    ranker = ranker_with(multilingual_embedder="/missing", multilingual_reranker="none")
    assert ranker.evidence("面包要烤多长时间？", [index_of(ENGLISH)], 3) == []
    assert "CITEWELL_MULTILINGUAL_EMBEDDER" in ranker.problems[0].message


@pytest.mark.parametrize("outlined", [10, 1000])
def test_a_large_index_is_entered_by_its_titles(ranker_with, index_of, monkeypatch, outlined):
    monkeypatch.setattr(embedding_order, "OUTLINED_WHOLE", outlined)
    monkeypatch.setattr(multilingual, "EMBEDDED_WHOLE", 10)
    monkeypatch.setattr(multilingual, "CHOSEN", 5)
    steps = []
    ranker = ranker_with(lambda *step: steps.append(step))
    found = ranker.evidence("面包要烤多长时间？", [index_of(FILLER | ENGLISH)], 3)
    assert titles(found)[:1] == ["Baking sourdough"]
    assert steps[-1] == ("Embedding passages", 5, 5)


def test_vectors_follow_a_replaced_document(ranker):
    index = PassageIndex(None)
    for text in (ENGLISH[PLANT], ENGLISH["Baking sourdough"]):
        index.add(Document(url="a", title="Notes", text=text))
        found = ranker.evidence("面包要烤多长时间？", [index], 3)
    assert [passage.text for passage in found] == [text]
