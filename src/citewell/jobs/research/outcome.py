"""The report that a run's state amounts to, however far it got."""

from collections.abc import Mapping, Sequence
from typing import Any

from citewell.domain.body import Run, bullets, label
from citewell.domain.documents import Document
from citewell.domain.drafts import Part, Sentence, Span, fixed, heading
from citewell.domain.report import Contradiction, Finding, Pause, Problem, Report, Status
from citewell.jobs.research.confidence import confidence
from citewell.jobs.research.shaping import shaped
from citewell.jobs.research.state import Noted, State, results
from citewell.report.building import NO_REPORT, with_body, with_notice
from citewell.report.citations import Citations
from citewell.report.excerpts import quotation
from citewell.session.attempt import Attempt
from citewell.session.context import Context


class Outcome:
    def __init__(self, state: State, attempt: Attempt) -> None:
        self._state = state
        self._attempt = attempt
        self._documents: Mapping[str, Document] = attempt.record.documents

    def blank(self, status: Status, *more: Problem) -> Report:
        state, record = self._state, self._attempt.record
        failures = [
            Problem(
                kind="researcher_failed",
                message=f"“{r['question']}” was not finished. {r['failure']}",
            )
            for r in results(state)
            if r["failure"]
        ]
        record.withdraw(p for p in record.problems if p.message in state.get("forgiven", []))
        report = self._attempt.report(status, *failures, *more)
        return report.model_copy(update={"scope": state.get("brief", ""), "gaps": self._gaps()})

    async def answered(self, context: Context) -> Report:
        """The finished report, with its answer in the caller's shape if there is a schema."""
        if context.options.answer_schema is None:
            return self.finished()
        answer = await shaped(self.finished(), context)
        # Built again, for the usage and any problem of that step.
        return self.finished().model_copy(update={"answer": answer})

    def finished(self) -> Report:
        state = self._state
        problems = self.blank("done").problems
        if not state["draft"]:
            spent = next((problem for problem in problems if problem.kind == "budget"), None)
            return self._out_of_budget(spent) if spent else self._no_evidence()
        parts = [Part.model_validate(part) for part in state["draft"]]
        return self.written(parts, state["critique"]["findings"])

    def written(self, parts: list[Part], findings: Sequence[Noted] = ()) -> Report:
        if not parts:
            return self._no_evidence()
        return self._reported(self.blank("done"), parts, findings or _supported(parts))

    def paused(self, payload: Mapping[str, Any]) -> Report:
        pause = Pause.model_validate(payload)
        report = self.blank("paused").model_copy(update={"pause": pause})
        if pause.kind == "clarification":
            return with_notice(report, f"Before starting: {' '.join(pause.questions)}")
        return self._so_far(report, f"Paused for your review. {pause.critique}")

    def stopped(self, status: Status, cause: Problem) -> Report:
        if earlier := self._state.get("draft"):  # it was going on from a partial report
            parts = [Part.model_validate(part) for part in earlier]
            return self._reported(self.blank(status, cause), parts, _supported(parts))
        return self._so_far(self.blank(status, cause), NO_REPORT)

    def _out_of_budget(self, spent: Problem) -> Report:
        message = f"{spent.message} No evidence had been found yet."
        return self.stopped("failed", Problem(kind="failed", message=message, cap=spent.cap))

    def _no_evidence(self) -> Report:
        options = self._attempt.options
        through = ["the model's web search"] * options.model_search + [
            "catchall"
        ] * options.catchall
        places = ", ".join(
            [
                *options.docs,
                *options.uploads,
                *options.collections.values(),
                *options.urls,
                *options.search,
                *through,
            ]
        )
        asked = [result["question"] for result in results(self._state)] or options.queries
        queries = "; ".join(f"“{question}”" for question in asked)
        notice = f"No evidence: nothing that was read bears on the question. Searched {places} for "
        return with_notice(self.blank("no_evidence"), f"{notice}{queries}.")

    def _so_far(self, report: Report, notice: str) -> Report:
        state = self._state
        noted = [finding for result in results(state) for finding in result["findings"]]
        current = "critique" in state and state["reviewed"] >= len(results(state))
        findings = (state["critique"]["findings"] if current else []) or noted
        if not findings:
            return with_notice(report, notice)
        items = [Part(kind="item", depth=1, sentences=[_sentence(f)]) for f in findings]
        parts = [fixed(label(notice)), heading("Findings so far"), *items]
        return self._reported(report, parts, findings, pending=True)

    def _reported(
        self, report: Report, parts: list[Part], findings: Sequence[Noted], pending: bool = False
    ) -> Report:
        clashes = self._state["critique"]["contradictions"] if "critique" in self._state else []
        citations = Citations(self._documents, pending)
        whole = [*parts, *self._disputes(), *self._limits()]
        report = with_body(report, whole, citations, self._state.get("title", ""))
        # A quote refers to its source by number, and only a cited source has one.
        cited = {source.url for source in report.sources}
        disputed = [quote for clash in clashes for quote in clash["quotes"]]
        listed = [
            Finding(
                claim=finding["claim"],
                quotes=[citations.quote(Span(*quote)) for quote in quotes],
                confidence=confidence(
                    (self._documents[quote[0]] for quote in finding["quotes"]),
                    disputed="doubt" in finding or any(q in disputed for q in finding["quotes"]),
                ),
                doubt=finding.get("doubt", ""),
            )
            for finding in findings
            if (quotes := [quote for quote in finding["quotes"] if quote[0] in cited])
        ]
        contradictions = [
            Contradiction(
                description=clash["description"],
                quotes=[citations.quote(Span(*quote)) for quote in clash["quotes"]],
            )
            for clash in clashes
        ]
        return report.model_copy(update={"findings": listed, "contradictions": contradictions})

    def _disputes(self) -> list[Part]:
        """Both quotations, and not the critic's words about them, which nothing has checked."""
        parts = []
        critique = self._state.get("critique")
        for clash in critique["contradictions"] if critique else []:
            for side, (url, start, end) in enumerate(clash["quotes"], 1):
                lead = {"side": side, "runs": [Run("One says:" if side == 1 else "Against that:")]}
                quoted = quotation(Span(url, start, end), self._documents[url])
                parts.append(quoted.model_copy(update=lead))
        return [heading("Where the sources disagree"), *parts] if parts else []

    def _gaps(self) -> list[str]:
        """The writer has the last word, because it may have found in a passage what none noted."""
        if (unanswered := self._state.get("unanswered")) is not None:
            return unanswered
        return self._state["critique"]["gaps"] if "critique" in self._state else []

    def _limits(self) -> list[Part]:
        state = self._state
        lines = [
            *(label(f"Assumed: {text}") for text in state.get("assumptions", [])),
            *(label(f"Not found: {text}") for text in self._gaps()),
        ]
        return [heading("Assumptions and gaps"), fixed(bullets(lines))] if lines else []


def _sentence(finding: Noted) -> Sentence:
    return Sentence(
        text=finding["claim"],
        quotes=[Span(*quote) for quote in finding["quotes"]],
        reason=finding.get("doubt") or "A researcher's note, not yet part of a checked report.",
    )


def _supported(parts: Sequence[Part]) -> list[Noted]:
    """Where no researcher noted findings, the report's supported statements are its findings."""
    return [
        Noted(claim=sentence.text, topic=0, passages=[], quotes=[[*q] for q in sentence.quotes])
        for part in parts
        for sentence in part.sentences
        if sentence.verdict == "supported"
    ]
