"""Making a table: rounds of searching and reading, until a round finds no new row."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from citewell.domain.documents import Document, Passage
from citewell.domain.drafts import Span
from citewell.domain.errors import ServiceError
from citewell.domain.report import Column, Problem, TableKind, Usage
from citewell.jobs.table.asked import parse
from citewell.jobs.table.columns import chosen_columns
from citewell.jobs.table.extracting import Extraction
from citewell.jobs.table.listing import list_subjects
from citewell.jobs.table.matrix import filling, subjects
from citewell.jobs.table.matrix.filling import TIME_SHARE, Given
from citewell.jobs.table.preview import Preview
from citewell.jobs.table.requests import LONGEST_ROW
from citewell.jobs.table.sweep import Candidate, Sweep
from citewell.jobs.table.tally import Tally
from citewell.llm import tabling
from citewell.llm.errors import AVOIDABLE, BudgetSpentError
from citewell.reading.passages import cut
from citewell.report.escaping import plain
from citewell.report.tables.calculated import calculate
from citewell.report.tables.rows import Tabulated
from citewell.session.context import Context

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

MOST_ROUNDS = 6
PASSAGES_PER_ROUND = 240  # for a language model
PASSAGES_PER_CITED_PAGE = 3
NAMES_PER_ROUND = 3
NEEDS_MODEL = Problem(
    kind="needs_model",
    message="Filling columns needs a language model. Without one, only subjects are listed.",
)
NO_ROWS = Problem(
    kind="needs_model",
    message="Without a language model, only rows in much the question's own words are found.",
)


async def tabulate(
    question: str,
    columns: Sequence[Column],
    context: Context,
    skip: Callable[[Document], bool] = lambda document: False,
    like: Tabulated | None = None,
    given: Given | None = None,
) -> Tabulated:
    """The rows that answer `question`. With no `columns`, a language model chooses some.

    Documents for which `skip` is true give no rows and cost no model call; it may be called from
    any thread. Every document that a model is shown, or a row quotes, is kept in the record. A cap
    ends the sweep with a `budget` problem, and a model's outage raises `ServiceError`.
    The conditions and searches of the table that this one is `like` are used again.
    Rows that are `given`, or that the question itself names, make a matrix instead of a sweep.
    """
    options = context.options
    preview = Preview(context.record, on=options.kind == "table")

    async def matrix(given: Given, columns: Sequence[Column]) -> Tabulated:
        kind: TableKind = "documents" if given.per_document else "subjects"
        empty = Tabulated(kind=kind, columns=list(columns), searches=like.searches if like else {})
        return await filling.fill(empty, question, given, context, skip, preview)

    if like and like.kind != "list":
        named = options.rows if like.kind == "documents" else [row.subject for row in like.rows]
        given = Given(like.kind == "documents", named)
    if given:
        return await matrix(given, columns)
    table = _Table(question, columns, context, skip, preview)
    try:
        async with context.budget.until(TIME_SHARE * context.budget.share):
            stopped = await table.fill(like)
    except (TimeoutError, BudgetSpentError) as error:
        context.went_without("budget", error, "The table holds the rows that were found by then.")
        table.tally.end_round()
        stopped = "The budget ran out."
    if table.given:
        return await matrix(table.given, columns)
    rows = table.tally.rows()
    if not (rows or like or await context.roles.get("summary")):
        context.record.note(NO_ROWS)
    for fault in (f for r in rows for f in calculate(r, table.columns, context.record.documents)):
        context.record.note(Problem(kind="removed", message=fault))
    unreadable = sum(problem.kind == "unreadable" for problem in context.record.problems)
    return Tabulated(
        conditions=table.conditions,
        columns=table.columns,
        rows=rows,
        coverage=table.tally.coverage(stopped, unreadable),
    )


class _Table:
    def __init__(
        self,
        question: str,
        columns: Sequence[Column],
        context: Context,
        skip: Callable[[Document], bool],
        preview: Preview,
    ) -> None:
        self._question = question
        self._asked = parse(question)
        self._context = context
        self._skip = skip
        self._extraction: Extraction | None = None
        self.columns = list(columns)
        self.conditions = self._asked.conditions
        self.tally: Tally = Tally(lambda: preview.show(self.columns, self.tally.rows))
        self.given: Given | None = None  # if the question turns out to name its rows

    async def fill(self, like: Tabulated | None) -> str:
        """Returns why it stopped."""
        context, tally = self._context, self.tally
        context.library.open()
        context.verifier.warm_up()
        online = bool(context.options.search or context.options.model_search)
        paging = tally.independent = await self._design(online, like)
        if self.given:
            return "The question names its rows."
        cited = await self._cited_by_records()
        by_name: list[str] = []
        left = 0
        for number in range(1, MOST_ROUNDS + 1):
            context.record.say("search", f"Round {number}")
            tally.queries += [q for q in (*paging, *by_name) if q not in tally.queries]
            if online:
                fruitful = await asyncio.gather(
                    *(self._search(query, number) for query in paging),
                    *(self._search(query, 1) for query in by_name),
                )
                paging = [query for query, more in zip(paging, fruitful, strict=False) if more]
            left = await self._read(number, cited)
            new = tally.end_round()
            context.record.say("search", f"Round {number} found {new} new rows")
            if not online and not left:
                return "Every document was considered."
            if not new:
                stopped = "The last round found no new rows."
                break
            by_name = self._by_name() if online else []
        else:
            stopped = f"It reached the limit of {MOST_ROUNDS} rounds while still finding rows."
            context.record.note(Problem(kind="cut_off", message=f"The sweep is cut off. {stopped}"))
        return f"{stopped} {left} less likely passages were not read." if left else stopped

    async def _design(self, online: bool, like: Tabulated | None) -> list[str]:
        """Settle the conditions and columns. Returns the queries."""
        context, asked = self._context, self._asked
        queries = [self._question]
        reader = await context.roles.get("summary")
        if reader is None:
            if (
                self.columns
                and not like
                and (named := await subjects.listed_in(self._question, context))
            ):
                self.given = Given(names=named)
                return []
            context.record.note(*[NEEDS_MODEL] * bool(self.columns))
            queries = [asked.predicate]
            if online:
                topic = f"{asked.qualifier} {asked.kind} {asked.predicate}".strip()
                queries += [self._question, f"list of {topic}", f"{topic} announcement"]
            return list(dict.fromkeys(queries))
        if like:
            self.conditions = like.conditions
            queries += like.coverage.queries[: tabling.MOST_QUERIES + 1]
        else:
            queries += await self._ask_for_design(await context.roles.get("research") or reader)
        read = [column for column in self.columns if not column.formula]
        extractor = tabling.Extractor(reader, self._question, self.conditions, read)
        self._extraction = Extraction(extractor, read, self.tally, context)
        return list({query.casefold(): query for query in queries}.values())

    async def _ask_for_design(self, model: "LanguageModel") -> list[str]:
        context = self._context
        context.record.say("planner", "Working out the conditions, columns and searches")
        try:
            today = context.record.today().isoformat()
            design = await tabling.design(model, self._question, self.columns, today)
        except BudgetSpentError:
            raise
        except AVOIDABLE as error:
            context.went_without("plan_failed", error, "The question itself was searched for.")
            return []
        options = context.options
        named = [name for each in design.subjects if (name := plain(each, LONGEST_ROW))]
        if len(named) > 1 and not model.small:
            self.given = Given(names=list(dict.fromkeys(named)))
        elif design.per_document and not model.small and (options.has_files or options.urls):
            self.given = Given(per_document=True)
        self.conditions = _lines(design.conditions, 8) or self.conditions
        self.columns = self.columns or chosen_columns(design.columns)
        return _lines(design.queries, tabling.MOST_QUERIES)

    async def _cited_by_records(self) -> list[tuple[str, Document]]:
        """The pages behind CatchAll's records, each with the title of its record."""
        if (catchall := self._context.online.catchall) is None:
            return []
        records = await catchall.records(
            self._question, " ".join(self.conditions), self.conditions, self.columns
        )
        if unread := sum(not pages for _, pages in records):
            message = (
                f"CatchAll records left out because no page of theirs could be read: {unread}."
            )
            self._context.record.note(Problem(kind="removed", message=message))
        return [(found.title, page) for found, pages in records for page in pages]

    async def _search(self, query: str, page: int) -> bool:
        """Whether this page of results had anything that the query's earlier ones lacked."""
        context = self._context
        urls = await context.online.pages(query, page)
        model = await context.roles.get("research") if context.options.model_search else None
        if model and page == 1:
            try:
                named = await model.search_web(query)
            except BudgetSpentError:
                raise
            except ServiceError as error:
                context.went_without("search_failed", error, "Its web search was left out.")
            else:
                read = await context.online.add_urls(named, context.options.results_per_query)
                urls += [document.url for document in read]
        new = set(urls) - self.tally.pages[query]
        self.tally.pages[query] |= new
        return bool(new)

    def _by_name(self) -> list[str]:
        """A page that names one row often names others."""
        queries = (f"{row.subject} {self._question}"[:300] for row in self.tally.rows())
        return [query for query in queries if query not in self.tally.queries][:NAMES_PER_ROUND]

    async def _read(self, number: int, cited: Sequence[tuple[str, Document]]) -> int:
        """Take rows from the passages that are new. Returns how many wait for another round."""
        context, tally = self._context, self.tally
        sweep = Sweep(await context.library.indexes(), context.ranker, context.record, self._skip)
        tally.documents = sweep.document_count()
        seen = set(tally.screened)
        behind = await self._behind(cited) if number == 1 else []

        def candidates() -> list[Candidate]:
            own = {Span.of(passage): Candidate(passage, [], True) for passage in behind}
            found = {Span.of(c.passage): c for c in sweep.candidates(tally.independent, seen)}
            return [
                *(found.get(s, c)._replace(close=True) for s, c in own.items()),
                *(c for s, c in found.items() if s not in own),
            ]

        if self._extraction is None:
            found = await asyncio.to_thread(candidates)
            tally.screened |= {Span.of(each.passage): each.queries for each in found}
            await list_subjects(found, self._asked, sweep, tally, context)
            return 0

        async def choose() -> tuple[Any, Usage]:
            found = await asyncio.to_thread(candidates)
            now_ = found[: max(PASSAGES_PER_ROUND, len(behind))]
            passed = [each.passage for each in await asyncio.to_thread(sweep.screened, now_)]
            for passage in passed:
                context.record.keep(sweep.document(passage.url))
            return {
                "screened": [[*Span.of(each.passage), each.queries] for each in now_],
                "passed": [passage.model_dump(mode="json") for passage in passed],
                "left": len(found) - len(now_),
            }, Usage()

        # After an outage there are other pages, and the empty choice must not be replayed.
        pages = sorted({url for urls in tally.pages.values() for url in urls})
        request = ["sweep", self._question, number, pages, len(behind), bool(tally.documents)]
        chosen = await context.record.once(request, choose)
        tally.screened |= {Span(*span): queries for *span, queries in chosen["screened"]}
        await self._extraction.read([Passage.model_validate(p) for p in chosen["passed"]])
        return int(chosen["left"])

    async def _behind(self, cited: Sequence[tuple[str, Document]]) -> list[Passage]:
        """The passages of each cited page that bear most on its record."""
        passages = []
        for title, page in cited:
            if self._skip(page):
                continue
            whole = cut(page)
            if len(whole) > PASSAGES_PER_CITED_PAGE:
                whole = await self._context.library.within(page, title, PASSAGES_PER_CITED_PAGE, ())
            passages += whole
        return passages


def _lines(texts: Sequence[str], most: int) -> list[str]:
    return [line for text in texts[:most] if (line := plain(text, 300))]
