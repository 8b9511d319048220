"""Editing the result of a check. The file that was checked is left alone."""

from collections.abc import Mapping

from citewell.domain.documents import Document
from citewell.domain.drafts import Part, Sentence
from citewell.domain.report import Report
from citewell.jobs.audit.result import laid_out
from citewell.report.citations import Citations
from citewell.report.premises import with_premises
from citewell.report.redrafting import Redraft


class Checked:
    def __init__(self, report: Report) -> None:
        self._report = report
        sentences = map(Redraft(report, keep_ids=True).sentence, report.statements)
        self.parts = [Part(kind="paragraph", sentences=list(sentences))]

    def reword(self, sentence: Sentence, text: str) -> None:
        sentence.text = text

    def remove(self, sentence: Sentence) -> None:
        [part] = self.parts
        part.sentences = [other for other in part.sentences if other is not sentence]

    def report(self, documents: Mapping[str, Document]) -> Report:
        citations = Citations(documents)
        citations.keep_numbers(self._report.sources)
        stated = [citations.statement(each, each.id) for each in self.parts[0].sentences]
        update = {"statements": with_premises(stated, self.parts)}
        return laid_out(self._report.model_copy(update=update))
