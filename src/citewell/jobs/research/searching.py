"""One researcher: it searches for a sub-question, notes findings, and chooses what to do next."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from citewell.domain.documents import Passage
from citewell.domain.drafts import Span
from citewell.domain.errors import DiskFullError, ServiceError, StorageError, UsageError, explained
from citewell.jobs.research.actions import PASSAGES_PER_SEARCH, Actions
from citewell.jobs.research.noting import noted, worded
from citewell.jobs.research.planning import announce
from citewell.jobs.research.state import EFFORT, Assignment, Noted, Result, State
from citewell.jobs.table.columns import TYPES, chosen_columns
from citewell.jobs.table.matrix.filling import Given
from citewell.jobs.table.rounds import tabulate
from citewell.llm import tasks
from citewell.llm.budget import RESEARCH_SHARE
from citewell.llm.errors import BudgetSpentError, UnusableReplyError
from citewell.llm.tabling import ProposedColumn
from citewell.report import escaping
from citewell.report.tables.rows import Tabulated
from citewell.session.context import Context, reference

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

FINDINGS_PER_TURN = 10
TURN_TOKENS = 4500  # about what a turn with new passages takes
ROWS_AS_FINDINGS = 20
# After the deadline for research, what has been read may be ranked until this share of the time.
SALVAGE_SHARE = 0.75

logger = logging.getLogger(__name__)


async def search(assignment: Assignment, context: Context) -> State:
    """A researcher that fails keeps what it had, and does not stop the others."""
    researcher = _Researcher(assignment, context)
    failure, spent = None, False
    try:
        async with context.budget.until(RESEARCH_SHARE):
            await researcher.work()
    except (TimeoutError, BudgetSpentError) as error:
        context.went_without("budget", error, "The research was cut short.")
        spent = True
        await researcher.salvage()
    except UsageError:
        raise
    except (ServiceError, DiskFullError) as error:  # the others' replies can still be stored
        failure = str(error)
    except StorageError:
        raise
    except Exception as error:
        logger.debug("A researcher crashed", exc_info=True)
        failure = explained(error)
    topic = researcher.topic
    result = Result(
        question=topic["question"],
        passages=[reference(p) for p in context.passages(researcher.rankings)][
            :PASSAGES_PER_SEARCH
        ],
        findings=researcher.findings,
        failure=failure,
        spent=spent,
        tokens=researcher.tokens,
        disputed=researcher.disputed,
    )
    if researcher.table:
        result["table"] = researcher.table.model_dump(mode="json")
    found = result["passages"] or result["findings"]
    announce(topic, "failed" if failure else "done" if found else "empty", context)
    return State(results={str(topic["number"]): result})


class _Researcher:
    def __init__(self, assignment: Assignment, context: Context) -> None:
        self.topic = assignment["topic"].copy()
        self.rankings: list[list[list[object]]] = []
        self.findings: list[Noted] = []
        self.table: Tabulated | None = None
        self.tokens = 0
        self.disputed = False
        self._assignment = assignment
        self._context = context
        self._shown: dict[str, Passage] = {}  # by label, over all turns
        self._tried: dict[str, str] = {}  # each action, with what came of it
        self._found: dict[str, set[Span]] = {}  # by action

    async def work(self) -> None:
        context, assignment = self._context, self._assignment
        model = await context.roles.get("research")
        if model and (earlier := assignment["earlier"]):
            await self._reword(model, earlier)
        announce(self.topic, "working", context)
        if self.topic.get("rows") and await self._compare():
            return
        if self.topic.get("listing") and await self._tabulate():
            return
        brief, question = assignment["brief"], self.topic["question"]
        actions = Actions(context, brief, question, self.topic["where"], self._shown)
        searches = self.topic.get("searches") or [[question, ""]]
        first = [tasks.Action(action="search", argument=q, document=d) for q, d in searches]
        passages = await self._take(first, actions)
        turns = EFFORT[assignment["depth"]].turns
        if model is None or not turns:
            return
        offered = await actions.offered()
        for remaining in reversed(range(1 if model.small else turns)):
            affordable = (assignment.get("tokens", turns * TURN_TOKENS) - self.tokens) / TURN_TOKENS
            left = max(min(remaining, round(affordable) - 1), 0)
            label = len(self._shown) + 1
            turn = await tasks.step(
                model, brief, question, self._notes(), passages, offered, left, label
            )
            self.tokens += turn.tokens
            self.disputed |= turn.step.disputed
            self._shown |= turn.shown
            await self._note(turn.step.findings[:FINDINGS_PER_TURN], entail=model.small)
            wanted = [
                action
                for action in turn.step.actions
                if action.action.strip().lower() != "finish" and not self._exhausted(action)
            ]
            if not (left and wanted):
                return
            passages = await self._take(wanted[: tasks.MAX_ACTIONS], actions)

    async def _take(self, wanted: Sequence[tasks.Action], actions: Actions) -> list[Passage]:
        """The passages not yet seen: each action's first, then each one's second, and so on."""
        seen = {Span.of(passage) for passage in self._shown.values()}
        new = []
        # One after another, so that a ranking does not depend on which pages arrived first.
        for action in wanted:
            found = await actions.take(action)
            new.append([passage for passage in found.passages if Span.of(passage) not in seen])
            self._tried[_name(action)] = found.remark or ("" if new[-1] else "Nothing new.")
            self._found[_name(action)] = {*map(Span.of, found.passages)}
            if found.ranked:
                self.rankings.append([reference(passage) for passage in found.passages])
        in_turn = filter(None, chain.from_iterable(zip_longest(*new)))
        return list({Span.of(passage): passage for passage in in_turn}.values())

    def _exhausted(self, action: tasks.Action) -> bool:
        """Whether it was taken before, and all that it found has been shown."""
        found = self._found.get(_name(action))
        return found is not None and found <= {*map(Span.of, self._shown.values())}

    async def _tabulate(self) -> bool:
        """False if there are no rows, and the question is better researched like any other."""
        return self._take_table(await tabulate(self.topic["question"], [], self._context))

    async def _compare(self) -> bool:
        """False if no cell could be filled."""
        typed = (name.rpartition(":") for name in self.topic["columns"])
        columns = chosen_columns(
            [
                ProposedColumn(name=name, type=kind.strip())
                if name and kind.strip().lower() in TYPES
                else ProposedColumn(name=name + colon + kind)
                for name, colon, kind in typed
            ]
        )
        given = Given(names=self.topic["rows"])
        table = await tabulate(self.topic["question"], columns, self._context, given=given)
        return self._take_table(table)

    def _take_table(self, table: Tabulated) -> bool:
        """What it states becomes findings: a list's rows, or a matrix's cells."""
        rows = table.rows[:ROWS_AS_FINDINGS]
        stated = [(row.sentence, row.quotes) for row in rows]
        if table.kind != "list":
            cells = (cell for row in rows for own in row.cells.values() for cell in own)
            stated = [(cell.sentence, cell.sentence.quotes) for cell in cells]
        for sentence, spans in stated:
            passages = [[*span, 1.0, []] for span in dict.fromkeys(spans)]
            self.rankings.append(passages)
            if sentence.verdict == "supported":
                quotes, topic = [list(span) for span in sentence.quotes], self.topic["number"]
                self.findings.append(
                    Noted(claim=sentence.text, topic=topic, passages=passages, quotes=quotes)
                )
        self.table = table if stated else None
        return bool(stated)

    async def salvage(self) -> None:
        """Rank whatever was read before the budget ran out."""
        if not self.rankings:
            try:
                async with self._context.budget.until(SALVAGE_SHARE):
                    found = await self._context.library.evidence_so_far(
                        self.topic["question"], PASSAGES_PER_SEARCH
                    )
            except TimeoutError as error:
                self._context.went_without("budget", error, "What was read could not be ranked.")
            else:
                self.rankings.append([reference(passage) for passage in found])

    async def _reword(self, model: LanguageModel, earlier: Result) -> None:
        found = [finding["claim"] for finding in earlier["findings"]] or [
            self._context.passage(passage).text for passage in earlier["passages"][:3]
        ]
        if not found:
            return
        try:
            question = await tasks.reword(model, self.topic["question"], earlier["question"], found)
        except UnusableReplyError as error:
            self._context.went_without("plan_failed", error, "A sub-question was left as it was.")
        else:
            self.topic["question"] = escaping.plain(question, 400) or self.topic["question"]

    def _notes(self) -> str:
        tried = (f"{name}: {result}" if result else name for name, result in self._tried.items())
        labels = {Span.of(passage): label for label, passage in self._shown.items()}
        own = (
            f"{worded(finding)} "
            + "".join(f"[{labels.get(Span(*each[:3]), '')}]" for each in finding["passages"][:4])
            for finding in self.findings
        )
        return (
            f"{tasks.lines('Your notes:', own, 1200)}\n\n{tasks.lines('Done so far:', tried, 2500)}"
        )

    async def _note(self, notes: Sequence[tasks.Note], entail: bool) -> None:
        number = self.topic["number"]
        noting = (noted(note, self._shown, number, entail, self._context) for note in notes)
        self.findings += filter(None, await asyncio.gather(*noting))


def _name(action: tasks.Action) -> str:
    place = f" in {action.document}" if action.document.strip() else ""
    return f"{action.action} {action.argument}{place}".strip()
