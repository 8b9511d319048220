"""The first run: an empty cache, none of the hub's variables, and files that come through Xet."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from standins.hub import SIGNATURE, Hub
from standins.server import Reply

from citewell.onnx import catalogue, preparation
from citewell.onnx.catalogue import EMBEDDER, RERANKER
from citewell.onnx.models import LocalModels
from citewell.settings import Settings

ROOT = Path(__file__).parents[2]
# The hub's library reads its variables once, on import, so each case needs a process.
LOAD = """
import json
from citewell.onnx.models import LocalModels
from citewell.settings import Settings
progress = []
models = LocalModels(Settings.load(), lambda *step: progress.append(step))
loaded = bool(models.embedder())
print(json.dumps([loaded, " ".join(problem.message for problem in models.problems), progress]))
"""


def load(environment, **variables):
    done = subprocess.run(
        [sys.executable, "-c", LOAD], env=environment | variables, capture_output=True, timeout=120
    )
    assert done.stderr.decode() == ""
    return json.loads(done.stdout)


@pytest.fixture
def embedder(ranker):
    return preparation.location(EMBEDDER, Settings.load().cache)


@pytest.fixture
def hub(serve, embedder):
    return Hub({EMBEDDER.repo: embedder}).start(serve)


def test_the_readmes_first_command_works_from_an_empty_cache(tmp_path, serve, embedder):
    from huggingface_hub import hf_hub_download

    reranker = Settings.load().cache.with_name("citewell-tests") / "reranker"
    for name in (preparation.TOKENIZER, preparation.CHECKPOINT):
        if not (reranker / name).exists():
            hf_hub_download(RERANKER.repo, name, revision=RERANKER.revision, local_dir=reranker)
    hub = Hub({EMBEDDER.repo: embedder, RERANKER.repo: reranker}).start(serve)
    shutil.copytree(ROOT / "examples", "examples")
    line = re.search(r"^\./run (citewell .*)", (ROOT / "README.md").read_text("utf-8"), re.M)[1]
    command = [sys.executable, "-m", *shlex.split(line, comments=True), "--json"]
    done = subprocess.run(
        command, env=hub.environment(tmp_path), capture_output=True, encoding="utf-8", timeout=600
    )
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"], report["problems"]) == (0, "done", [])
    assert "## Best answer" in report["markdown"] and "drought" in report["statements"][0]["text"]
    assert hub.through_xet == {EMBEDDER.repo, RERANKER.repo}
    assert not re.search("Traceback|unauthenticated|B/s", done.stderr)


@pytest.mark.parametrize("xet", [True, False])
def test_progress_rises_to_the_total(tmp_path, hub, xet):
    variables = {} if xet else {"HF_HUB_DISABLE_XET": "1"}
    loaded, problems, progress = load(hub.environment(tmp_path), **variables)
    assert (loaded, problems, bool(hub.through_xet)) == (True, "", xet)
    counts, total = [done for _, done, _ in progress], progress[0][2]
    assert counts == sorted(counts) and counts[-1] == total
    assert any(0 < done < total for done in counts)


def test_the_hubs_variables_may_be_in_dotenv(tmp_path, hub):
    hub.token = "hf_0123456789"
    environment = hub.environment(tmp_path)
    del environment["HF_ENDPOINT"]
    Path(".env").write_text(f"HF_ENDPOINT={hub.url}\n")
    assert "answered 401. Check the name and HF_TOKEN" in load(environment)[1]
    Path(".env").write_text(f"HF_ENDPOINT={hub.url}\nHF_TOKEN={hub.token}\n")
    assert load(environment)[:2] == [True, ""]


@pytest.mark.parametrize(("status", "cause"), [(404, "failed"), (403, "sent nothing for 6 s")])
def test_blocked_storage_names_the_way_round(tmp_path, hub, status, cause):
    hub.storage = lambda reply: Reply("Blocked.", status)
    variables = {"HF_HUB_DOWNLOAD_TIMEOUT": "1" if status == 403 else "10"}
    loaded, problems, _ = load(hub.environment(tmp_path), **variables)
    assert not loaded and "HF_HUB_DISABLE_XET=1" in problems and SIGNATURE not in problems
    assert f"file storage {cause}" in problems
    assert load(hub.environment(tmp_path), HF_HUB_DISABLE_XET="1")[:2] == [True, ""]


def test_a_download_with_a_wrong_checksum_is_not_kept(tmp_path, hub):
    hub.storage = lambda reply: Reply(reply.body[:-1] + b"?", 206, headers=reply.headers)
    loaded, problems, _ = load(hub.environment(tmp_path))
    assert not loaded and "wrong checksum" in problems
    assert not preparation.location(EMBEDDER, tmp_path / "cache").exists()


def test_a_damaged_copy_is_replaced(tmp_path, hub):
    load(hub.environment(tmp_path))
    (preparation.location(EMBEDDER, tmp_path / "cache") / EMBEDDER.graph).write_text("x")
    loaded, problems, _ = load(hub.environment(tmp_path))
    assert loaded and "was damaged" in problems


def models(cache, **settings):
    return LocalModels(Settings.load().model_copy(update={"cache": cache, **settings}), print)


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (MemoryError(), "not enough memory"),
        (Exception("Exception during initialization: std::bad_alloc"), "not enough memory"),
        (ImportError("failed to map segment from shared object"), "not enough memory"),
        (ImportError("DLL load failed"), "DLL load failed). Check the model. Its files are intact"),
    ],
)
def test_a_sound_copy_that_does_not_load_is_kept(tmp_path, hub, monkeypatch, error, advice):
    def fail(*arguments, **options):
        raise error

    load(hub.environment(tmp_path))
    monkeypatch.setattr("onnxruntime.InferenceSession", fail)
    local = models(tmp_path / "cache")
    assert local.embedder() is None
    assert [advice in problem.message for problem in local.problems] == [True]
    assert preparation.is_damaged(preparation.location(EMBEDDER, tmp_path / "cache")) is False


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits a process's address space.")
def test_a_real_lack_of_memory_is_named(tmp_path):
    assert models(Settings.load().cache).checker()
    folder = preparation.location(catalogue.CHECKER, tmp_path)
    shutil.copytree(preparation.location(catalogue.CHECKER, Settings.load().cache), folder)
    limit = """
import onnxruntime, resource, tokenizers
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 100 * 2**20,) * 2)
loaded = bool(models.checker())
"""
    code = LOAD.replace("\nloaded = bool(models.embedder())\n", limit)
    variables = os.environ | {"CITEWELL_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True)
    assert "not enough memory" in json.loads(done.stdout)[1]
    assert (folder / "model.onnx").exists()


def test_a_copy_without_checksums_is_used_and_never_deleted(tmp_path, embedder):
    for cache, sound in ((tmp_path / "sound", True), (tmp_path / "damaged", False)):
        folder = cache / "models" / "all-MiniLM-L6-v2-8bc8a522dbee"  # as 0.1.0 named it
        shutil.copytree(embedder, folder, ignore=shutil.ignore_patterns(preparation.MANIFEST))
        if not sound:
            (folder / EMBEDDER.graph).write_text("x")
        local = models(cache)
        assert bool(local.embedder()) == sound and folder.exists()
    assert f"If it is damaged, delete {folder}" in local.problems[0].message


def test_the_commercial_checker_is_prepared_like_the_default(tmp_path, serve):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty" / "README.md").touch()
    name = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0-c"
    hub = Hub({name: tmp_path / "empty"}).start(serve)
    variables = hub.environment(tmp_path) | {"CITEWELL_CHECKER": name}
    code = LOAD.replace("embedder", "checker")
    subprocess.run([sys.executable, "-c", code], env=variables, check=True)
    asked = {r.path.rpartition("/main/")[2] for r in hub.server.requests if name in r.path}
    assert asked == {"tokenizer.json", "model.safetensors", "config.json"}
