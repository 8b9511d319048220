"""What a revision takes over from the one before, whose sources may have had other numbers."""

from collections.abc import Sequence

from citewell.domain.body import Rule, Section
from citewell.domain.report import Quote, Report, Statement
from citewell.jobs.research.shaping import doubt_of
from citewell.report.building import titled
from citewell.report.citations import numbered


def carried(new: Report, old: Report) -> Report:
    assert new.body and old.body
    now = {source.url: source.number for source in reversed(new.sources)}
    numbers = {source.number: now.get(source.url) for source in old.sources}
    by_id = {statement.id: statement for statement in new.statements}
    # A finding that only repeated a statement must not outlive that statement's wording.
    gone = {s.text for s in old.statements} - {s.text for s in new.statements}

    def moved(quotes: Sequence[Quote]) -> list[Quote]:
        return [q.model_copy(update={"source": n}) for q in quotes if (n := numbers[q.source])]

    def restated(statement: Statement | None) -> Statement | None:
        if statement is None:
            return None
        calculation = numbered(statement.calculation, lambda operand: now.get(operand.url))
        update = {"quotes": moved(statement.quotes), "calculation": calculation}
        return statement.model_copy(update=update)

    findings = [f.model_copy(update={"quotes": moved(f.quotes)}) for f in old.findings]
    update: dict[str, object] = {
        "findings": [each for each in findings if each.quotes and each.claim not in gone],
        "contradictions": [
            clash.model_copy(update={"quotes": quotes})
            for clash in old.contradictions
            if len(quotes := moved(clash.quotes)) == len(clash.quotes)
        ],
        "changes": [c.model_copy(update={"after": restated(c.after)}) for c in old.changes],
    }
    if old.answer:
        fields = [
            field.model_copy(update={"statement": own, "doubt": doubt_of(field.value, own)})
            for field in old.answer.fields
            for own in [by_id.get(field.statement.id) if field.statement else None]
        ]
        update["answer"] = old.answer.model_copy(update={"fields": fields})
    changes = [b for b in old.body.blocks if isinstance(b, Section) and b.role == "changes"]
    blocks = [*changes, *[Rule()] * bool(changes), *new.body.blocks]
    return titled(new.model_copy(update=update), blocks)
