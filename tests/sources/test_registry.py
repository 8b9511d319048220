import subprocess
import sys

import pytest

from citewell import UsageError
from citewell.settings import Settings
from citewell.sources.providers import registry

KEYLESS = ["wikipedia", "arxiv", "semantic-scholar", "pubmed", "openalex"]
PLUG_IN = """
from citewell import Provider

class Acme(Provider):
    key_variable = "ACME_API_KEY"

    async def search(self, query, http):
        return []
"""


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, KEYLESS),
        ({"NCBI_API_KEY": "k"}, KEYLESS),
        ({"CITEWELL_DDGS_URL": "http://localhost:1"}, ["ddgs", *KEYLESS]),
        ({"BRAVE_SEARCH_API_KEY": "k", "S2_API_KEY": "k"}, ["brave", "semantic-scholar"]),
        ({"CITEWELL_SEARXNG_URL": "http://localhost:1"}, ["searxng"]),
    ],
)
def test_the_default_is_those_with_keys_or_else_the_keyless(variables, expected):
    assert registry.choose([], Settings.of(variables)) == expected


def test_names_are_forgiving_and_errors_give_the_fix():
    spellings = ["Semantic_Scholar", "semanticscholar", "arXiv"]
    assert registry.choose(spellings, Settings.of({})) == ["semantic-scholar", "arxiv"]
    for name, fix in [("searxng", "CITEWELL_SEARXNG_URL"), ("ddgs", r"citewell\[ddgs\]")]:
        with pytest.raises(UsageError, match=fix):
            registry.choose([name], Settings.of({}))
    with pytest.raises(UsageError, match="CITEWELL_ARXIV_URL must be"):
        registry.choose(["arxiv"], Settings.of({"CITEWELL_ARXIV_URL": "arxiv"}))


def test_plug_ins_join_and_a_broken_one_harms_no_other(tmp_path, monkeypatch, caplog, request):
    (tmp_path / "acme_search.py").write_text(PLUG_IN)
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[citewell.providers]\nacme = acme_search:Acme\nbroken = not_installed:Thing\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    registry._entries.cache_clear()
    request.addfinalizer(registry._entries.cache_clear)
    assert registry.choose([], Settings.of({"ACME_API_KEY": "k"})) == ["acme"]
    assert "broken" in caplog.text
    with pytest.raises(UsageError, match=r"broken .* cannot be loaded"):
        registry.choose(["broken"], Settings.of({}))


def test_listing_imports_no_provider_and_no_http_client():
    code = (
        "import sys; from citewell.sources.providers import registry; registry.variables(); "
        "assert not {'httpx2', 'citewell.sources.providers.tavily'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
