"""What a run was asked to use. It is stored with the run, so it never holds a key."""

from citewell.domain.documents import Frozen


class Options(Frozen):
    docs: list[str] = []
    urls: list[str] = []
    search: list[str] = []
    models: dict[str, str] = {}  # by role
    results_per_query: int = 5
