"""Downloads files of a model from the Hugging Face hub, quietly and without long waits."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import httpx2
from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

from citewell.domain.events import OnProgress
from citewell.evidence.catalogue import HubUnreachableError, ModelError

PROBE_SECONDS = 8


def sizes(repo: str, revision: str | None, names: Sequence[str]) -> dict[str, int]:
    """The size of each of `names` that exists. Unlike a download, this is tried only once."""
    found = {}
    with _explained():
        for name in names:
            url = hf_hub_url(repo, name, revision=revision)
            try:
                found[name] = get_hf_file_metadata(url, timeout=PROBE_SECONDS).size or 0
            except errors.EntryNotFoundError:
                continue
    return found


def download(
    repo: str, revision: str | None, files: dict[str, int], folder: Path, on_progress: OnProgress
) -> None:
    """Fetch `files`, as `sizes` gave them, into `folder`."""
    message, total, done = f"Downloading {repo}", sum(files.values()), 0

    class Bar:
        """The part of tqdm that a download uses."""

        def __init__(self, **options: Any) -> None:
            self.total = options.get("total")

        def __enter__(self) -> Self:
            return self

        def __exit__(self, *error: object) -> None:
            pass

        def update(self, count: float = 1) -> None:
            nonlocal done
            done += int(count)
            on_progress(message, min(done, total), total)

        def __getattr__(self, name: str) -> Any:
            return lambda *args, **options: None

    bar: Any = Bar
    on_progress(message, 0, total)
    with _explained():
        for name in files:
            hf_hub_download(repo, name, revision=revision, local_dir=folder, tqdm_class=bar)
    on_progress(message, total, total)


@contextmanager
def _explained() -> Iterator[None]:
    """Keeps the library's warnings off the terminal, and words its errors."""
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    except errors.OfflineModeIsEnabled:
        raise HubUnreachableError(
            "it has not been downloaded, and HF_HUB_OFFLINE is set", "Unset that for one run"
        ) from None
    except errors.HFValidationError:
        raise ModelError("it is neither a folder nor a hub name", "Check the name") from None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        fix = "Check the name and HF_TOKEN" if status in (401, 403, 404) else "Try again later"
        raise ModelError(f"{constants.ENDPOINT} answered {status}", fix) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, errors.LocalEntryNotFoundError) as error:
        raise HubUnreachableError(
            f"{constants.ENDPOINT} cannot be reached ({type(error).__name__})",
            "Check the connection and HF_ENDPOINT",
        ) from None
    finally:
        logger.setLevel(level)
