"""Tying each written sentence to the words of the evidence that it names."""

import re
from collections.abc import Mapping, Sequence

from citewell.domain.documents import Document, Passage
from citewell.domain.drafts import Part, Sentence, Span
from citewell.reading.sentences import spans

# Small models often cite nothing. A sentence is tied to evidence with this share of its words.
SHARED_WORDS = 0.8


def attach_quotes(
    parts: Sequence[Part], evidence: Sequence[Passage], documents: Mapping[str, Document]
) -> None:
    for part in parts:
        for sentence in part.sentences:
            wanted = set(_words(sentence.text))
            best = max(evidence, key=lambda p: len(wanted.intersection(_words(p.text))))
            shared = len(wanted.intersection(_words(best.text)))
            if not sentence.cites and shared >= max(5, SHARED_WORDS * len(wanted)):
                sentence.cites = [Span.of(best)]
            sentence.quotes = [_closest(sentence, cited, documents) for cited in sentence.cites]
            quoted = [documents[url].text[start:end] for url, start, end in sentence.quotes]
            if any(_words(text) == _words(sentence.text) for text in quoted):
                sentence.verdict, sentence.score = "supported", 1.0
                sentence.reason = "Quoted word for word."
            elif quoted:
                sentence.reason = "Tied to the closest words of its source, but not checked."
            else:
                sentence.verdict = "unsupported"
                sentence.reason = "It cites nothing that was read."


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _closest(sentence: Sentence, cited: Span, documents: Mapping[str, Document]) -> Span:
    text = documents[cited.url].text[cited.start : cited.end]
    wanted = set(_words(sentence.text))
    start, end = max(
        spans(text), key=lambda span: len(wanted.intersection(_words(text[span[0] : span[1]])))
    )
    return Span(cited.url, cited.start + start, cited.start + end)
