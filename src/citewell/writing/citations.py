"""Numbering citations in reading order, and rendering a draft with them."""

import re
from collections.abc import Mapping, Sequence

from citewell.domain.documents import Document, Origin, sha256
from citewell.domain.drafts import Part, Sentence, Span
from citewell.domain.report import Quote, Source, Statement
from citewell.writing import markup, places

DOUBTS = {
    "contradicted": "contradicted",
    "unsupported": "unsupported",
    "partial": "partly supported",
    "unchecked": "unchecked",
}

_FINAL_STOP = re.compile(r"[.!?。！？:;]*$")


class Citations:
    """Gives each document its number the first time that it is cited."""

    def __init__(self, documents: Mapping[str, Document], pending: bool = False) -> None:
        """While verdicts are `pending`, sentences cite what their writer named, unmarked."""
        self.pending = pending
        self.sources: list[Source] = []
        self.statements: list[Statement] = []
        self._documents = documents
        self._numbers: dict[str, int] = {}

    def quote(self, span: Span) -> Quote:
        document = self._documents[span.url]
        return Quote(
            source=self._number(document),
            text=document.text[span.start : span.end],
            start=span.start,
            end=span.end,
            page=document.page_at(span.start),
        )

    def _number(self, document: Document) -> int:
        if document.url not in self._numbers:
            number = self._numbers[document.url] = len(self.sources) + 1
            origin = {name: getattr(document, name) for name in Origin.model_fields}
            self.sources.append(Source(number=number, sha256=sha256(document.text), **origin))
        return self._numbers[document.url]

    def render(self, parts: Sequence[Part]) -> str:
        """The parts as Markdown. Their sentences are added to `statements`."""
        return places.untagged(self.render_tagged(parts))

    def render_tagged(self, parts: Sequence[Part]) -> str:
        """Like `render`, for a report that then goes through `places.placed`."""
        pieces = []
        for before, part in zip([None, *parts], parts, strict=False):
            close = part.kind == "row" or (before and before.kind == part.kind == "item")
            pieces += ["\n" if close else "\n\n", self._part(part)]
        return "".join(pieces).strip("\n")

    def _part(self, part: Part) -> str:
        if not part.sentences:
            return part.markdown
        first = len(self.statements)
        if part.kind == "quotation":
            return places.tagged(first, self._quotation(part.sentences[0]))
        texts = [self._sentence(sentence) for sentence in part.sentences]
        if part.kind != "row":
            texts[0] = markup.starting_line(texts[0])
        text = " ".join(places.tagged(index, text) for index, text in enumerate(texts, first))
        return f"| {text} |" if part.kind == "row" else part.markdown + text

    def _sentence(self, sentence: Sentence) -> str:
        numbers = sorted({quote.source for quote in self._state(sentence).quotes})
        text = sentence.markdown
        if numbers:
            stop = _FINAL_STOP.search(text)
            at = (
                stop.start()
                if stop and text[stop.start() - 1 : stop.start()] != "\\"
                else len(text)
            )
            text = f"{text[:at]} {''.join(f'[{number}]' for number in numbers)}{text[at:]}"
        return text + self._mark(sentence)

    def _quotation(self, sentence: Sentence) -> str:
        quote = self._state(sentence).quotes[0]
        citation = f"[{quote.source}]" + (f" p. {quote.page}" if quote.page else "")
        gap = "\n\n" if sentence.markdown.endswith("```") else " "
        lines = f"{sentence.markdown}{gap}{citation}{self._mark(sentence)}".split("\n")
        return "\n".join(f"> {line}".rstrip() for line in lines)

    def _state(self, sentence: Sentence) -> Statement:
        spans = sentence.quotes or (sentence.cites if self.pending else [])
        statement = Statement(
            text=sentence.text,
            verdict=sentence.verdict,
            score=round(sentence.score, 3),
            reason=sentence.reason,
            quotes=[self.quote(span) for span in spans],
        )
        self.statements.append(statement)
        return statement

    def _mark(self, sentence: Sentence) -> str:
        doubtful = sentence.verdict in DOUBTS and not self.pending
        return f" **(⚠ {DOUBTS[sentence.verdict]})**" if doubtful else ""
