"""What a client may ask for. It can name no path, base URL or command."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from citewell.domain.options import Depth
from citewell.researcher.arguments import MAX_QUESTION_CHARACTERS

MAX_PASTED_CHARACTERS = 500_000

Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Names = Annotated[list[Name], Field(max_length=100)]
Columns = Annotated[list[Annotated[str, Field(max_length=1000)]], Field(max_length=100)]
Rows = Annotated[list[Name], Field(max_length=2000)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)]


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Spending(RequestBody):
    model: Name | None = Field(None, description="One of the models in `GET /api/options`.")
    max_cost: float | None = Field(None, gt=0, le=1e6, description="US dollars.")
    max_tokens: int | None = Field(None, gt=0, le=10**10)
    timeout: float | None = Field(None, gt=0, le=10**6, description="Seconds.")


class Searching(Spending):
    topic: Text
    sources: Names | None = Field(
        None,
        description="Some of those in `GET /api/options`. By default all of them, or none if "
        "`uploads`, `collections` or `urls` are given.",
    )
    uploads: Names = Field([], description="Ids from `POST /api/documents`.")
    collections: Names = Field([], description="Ids or names from `GET /api/collections`.")
    urls: list[Annotated[str, Field(max_length=4000)]] = Field([], max_length=100)
    since: Name | None = Field(None, description="A year, month or day.")
    until: Name | None = None
    sites: Names = []
    exclude_sites: Names = []
    results_per_query: int | None = Field(None, ge=1, le=20, description="5 by default.")


class Research(Searching):
    max_iterations: int | None = Field(None, ge=1, le=10, description="Rounds; 3 by default.")
    enable_human_review: bool = False
    depth: Depth | None = None
    clarify: bool = Field(False, description="Pause with questions if the topic is vague.")
    strict: bool = Field(False, description="Remove statements that fail their check.")
    follow: Name | None = Field(None, description="The run that this is a follow-up to.")
    keep: Annotated[list[Name], Field(max_length=2000)] | None = Field(
        None,
        description="What a follow-up keeps of what that run read: ids of its uploads, "
        '"pages" for its web pages, and "others" for its sources that are not on offer here. '
        "By default its uploads, pages, dates and sites.",
    )
    tools: Names | None = Field(None, description="Some of the MCP servers. By default all.")


class Tabling(Searching):
    columns: Columns = Field([], description="Each is NAME, NAME:TYPE or NAME = FORMULA.")
    per_document: bool = Field(False, description="A row for each document.")
    rows: Rows = Field([], description="The subjects, each of which gets a row.")


class Extending(Spending):
    columns: Columns = []
    rows: Rows = []


class Refreshing(Spending):
    uploads: Names = Field(
        [],
        description="Ids from `POST /api/documents`: new versions of the run's uploads, under the "
        "same names. By default, your newest upload of each name, if it is newer.",
    )


class Checking(Spending):
    """Give either `text` or `upload`."""

    text: str | None = Field(None, min_length=1, max_length=MAX_PASTED_CHARACTERS)
    upload: Name | None = None
    offline: bool = False


class PauseReply(RequestBody):
    pause: Name | None = Field(
        None,
        description="The `id` of the pause. With it, an answer that comes too late is refused.",
    )


class Verdict(PauseReply):
    approved: bool = True
    feedback: str | None = Field(None, max_length=MAX_QUESTION_CHARACTERS)


class Answer(PauseReply):
    answer: str = Field("", max_length=MAX_QUESTION_CHARACTERS, description="Empty to skip.")


class Revising(RequestBody):
    revision: int | None = Field(
        None, ge=1, le=10**9, description="The one that you saw. If there is a later one: 409."
    )


class Editing(Revising):
    """Give one of `text`, `remove` and `accept`."""

    statement: Name = Field(description='The id of a statement or a cell, or "title".')
    text: Text | None = Field(None, description="New words, or a cell's new value.")
    remove: bool = False
    accept: Text | None = Field(None, description="A note that says why you stand by it.")
