"""Tying each written sentence to the words of the evidence that it names."""

import re
from collections.abc import Mapping, Sequence

from citewell.domain.documents import Document
from citewell.domain.drafts import Part, Sentence, Span
from citewell.reading.sentences import spans


def attach_quotes(parts: Sequence[Part], documents: Mapping[str, Document]) -> None:
    for part in parts:
        for sentence in part.sentences:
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
