import pytest

from citewell import UsageError
from citewell.llm import names
from citewell.settings import Settings


@pytest.mark.parametrize(
    ("written", "full"),
    [
        (" None ", "none"),
        ("gpt-4o-mini", "openai:gpt-4o-mini"),
        ("Anthropic/claude-haiku-4-5", "anthropic:claude-haiku-4-5"),
        ("google:gemini-3.8-flash", "gemini:gemini-3.8-flash"),
        ("ollama:qwen3:8b", "ollama:qwen3:8b"),
        ("openai:meta-llama/Llama-3", "openai:meta-llama/Llama-3"),
    ],
)
def test_spellings(written, full):
    assert names.full_name(written) == full


@pytest.mark.parametrize(
    ("written", "nearest"),
    [("opnai:gpt-4o", "'openai'"), ("nonw", "'none'"), ("my.gguf", "'local:my.gguf'")],
)
def test_an_unknown_model_names_the_nearest(written, nearest):
    with pytest.raises(UsageError, match=f"Did you mean {nearest}"):
        names.full_name(written)


def test_the_default_follows_the_key_that_is_set():
    assert set(names.roles(None, Settings.of({})).values()) == {"none"}
    keyed = Settings.of({"ANTHROPIC_API_KEY": "k"})
    assert names.roles(None, keyed)["writer"].startswith("anthropic:")
    with pytest.raises(UsageError, match="Set OPENAI_API_KEY"):
        names.check_usable("openai:gpt-4o", keyed)


def test_a_local_model_must_be_a_gguf_file(tmp_path):
    path = tmp_path / "model.gguf"
    with pytest.raises(UsageError, match="No such file"):
        names.check_usable(f"local:{path}", Settings.of({}))
    path.write_text("<html>Not found</html>")
    with pytest.raises(UsageError, match="not a GGUF"):
        names.check_usable(f"local:{path}", Settings.of({}))
