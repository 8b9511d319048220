import os
from dataclasses import replace

import pytest
from standins.world import QUESTION, script

from citewell import Researcher
from citewell.llm import clients


@pytest.mark.skipif("TEST_GGUF" not in os.environ, reason="set TEST_GGUF to a small GGUF model")
def test_a_real_small_model_gives_a_short_honest_report(docs):
    report = Researcher(docs=[docs], model=f"local:{os.environ['TEST_GGUF']}").ask(QUESTION)
    assert report.status in ("done", "partial")
    assert report.usage.model_calls >= 2 and report.usage.cost_usd == 0
    assert any(statement.quotes for statement in report.statements)
    marked = [
        s for s in report.statements if s.verdict in ("unsupported", "contradicted", "partial")
    ]
    assert report.markdown.count("⚠") >= len(marked)


def test_a_damaged_model_file_is_named(cli, docs, tmp_path):
    pytest.importorskip("xllamacpp")
    (tmp_path / "half.gguf").write_bytes(b"GGUF" + bytes(40))
    result = cli("ask", QUESTION, "--docs", docs, "--model", "local:half.gguf")
    assert result.returncode == 2
    assert "half.gguf" in result.stderr.splitlines()[-1]


def test_a_small_models_answer_is_followed_by_the_evidence_that_it_left_out(
    docs, model, monkeypatch
):
    connect = clients.connect
    monkeypatch.setattr(clients, "connect", lambda *given: replace(connect(*given), small=True))
    model(script(lambda call: f"A fish pass was added in 2019 [{call.label_of('Salmon')}]."))
    report = Researcher(docs=[docs], model="gpt-4o-mini").ask(QUESTION)
    answer, further = report.markdown.split("## Further evidence")
    assert "fish pass" in answer and "412" not in answer
    assert "412 gigawatt-hours" in further and "fish pass" not in further
