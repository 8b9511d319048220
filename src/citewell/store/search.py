"""Finding runs by their words.

Each run has one plain row, which is scanned. A full-text index would keep a deleted run's words
in its own pages, would differ between the databases, and would not find a part of a question.
"""

import sqlalchemy as sa

from citewell.domain.errors import UsageError
from citewell.domain.report import Report
from citewell.store.database import Database
from citewell.store.tables import runs, search_texts
from citewell.store.words import folded, in_word_list, word_list, words

LONGEST_SEARCH = 200
# Among other words, a shorter one is more likely a figure than the start of an id.
SHORTEST_ID = 6


def searched(
    question: str, title: str = "", markdown: str = "", previous: str | None = None
) -> dict[str, str]:
    """The columns of a run's row in `search_texts`."""
    # A refresh names the run before it, and that id is to find the run itself.
    text = markdown.replace(previous, " ") if previous else markdown
    return {"heading": folded(f"{question}\n{title}"), "words": word_list(text)}


def index(connection: sa.Connection, report: Report) -> None:
    """Call it in the transaction that stores the report."""
    row = searched(report.question, report.title, report.markdown, report.previous)
    connection.execute(search_texts.update().where(search_texts.c.run_id == report.id).values(row))


def matching(database: Database, having: str) -> sa.ColumnElement[bool]:
    """True of a run if each word is in its question or title, or starts a word of its report."""
    if len(having) > LONGEST_SEARCH:
        raise UsageError(f"A search has at most {LONGEST_SEARCH} characters. Use fewer words.")
    if not having.strip():
        return sa.true()
    # Quicker than LIKE, and nothing in the word needs escaping.
    position = sa.func.strpos if database.shared else sa.func.instr
    wanted, text = words(having), search_texts.c

    def has(word: str) -> sa.ColumnElement[bool]:
        places = [position(text.heading, word) > 0]
        if len(word) >= SHORTEST_ID or len(wanted) == 1:
            places.append(position(text.run_id, word) == 1)
        return sa.or_(*places, position(text.words, in_word_list(word)) > 0)

    # The longest word is likely the rarest, and spares a look for the others.
    found = [has(word) for word in sorted(wanted, key=len, reverse=True)]
    signs_alone = position(text.heading, folded(having).strip()) > 0
    return sa.exists().where(text.run_id == runs.c.id, *(found or [signs_alone]))
