"""What a sweep has found so far, and which searches led to each row."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from citewell.domain.drafts import Span
from citewell.domain.report import Coverage
from citewell.jobs.table.estimate import BIAS, LEAST_SEARCHES, estimate
from citewell.jobs.table.merging import groups, merge
from citewell.net.urls import is_web
from citewell.report.tables.rows import DraftRow


class Tally:
    def __init__(self, on_row: Callable[[], None] = lambda: None) -> None:
        self._on_row = on_row
        self.queries: list[str] = []
        self.independent: list[str] = []  # the queries that owe nothing to earlier results
        self.pages: dict[str, set[str]] = defaultdict(set)  # that each query led to
        self.screened: dict[Span, list[str]] = {}  # with the queries that found each
        self.new_rows: list[int] = []
        self.documents = 0
        self._rows: list[DraftRow] = []
        self._passages: list[Sequence[Span]] = []

    def add(self, row: DraftRow, passages: Sequence[Span]) -> None:
        self._rows.append(row)
        self._passages.append(passages)
        self._on_row()

    def rows(self) -> list[DraftRow]:
        return merge(self._rows)

    def end_round(self) -> int:
        self.new_rows.append(max(len(groups(self._rows)) - sum(self.new_rows), 0))
        return self.new_rows[-1]

    def coverage(self, stopped: str, unreadable: int) -> Coverage:
        captures = [
            len({query for at in group for span in self._passages[at] for query in self._led(span)})
            for group in groups(self._rows)
        ]
        found = estimate(captures, len(self.independent))
        none = (
            f"There is no estimate: it takes {LEAST_SEARCHES} independent searches that find rows. "
            "Rows in other words than the question's may be missing."
        )
        return Coverage(
            queries=self.queries,
            documents=self.documents,
            screened=len(self.screened),
            rejected=len(self.screened.keys() - {s for spans in self._passages for s in spans}),
            unreadable=unreadable,
            new_rows=self.new_rows,
            stopped=stopped,
            estimate=found,
            bias=BIAS if found else none,
        )

    def _led(self, span: Span) -> list[str]:
        if is_web(span.url):
            return [query for query in self.independent if span.url in self.pages[query]]
        return [query for query in self.screened.get(span, []) if query in self.independent]
