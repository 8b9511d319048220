"""What the graph's nodes work with. Unlike the state, it is made anew each time a run is opened."""

from dataclasses import dataclass

from citewell.domain.documents import Passage
from citewell.domain.options import Options
from citewell.llm.roles import Roles
from citewell.sources.library import Library
from citewell.store.record import Record
from citewell.workflows.state import Reference
from citewell.workflows.verifying import Verifier


@dataclass(frozen=True)
class Context:
    options: Options
    record: Record
    library: Library
    roles: Roles
    verifier: Verifier

    def reference(self, passage: Passage) -> Reference:
        return passage.model_dump(mode="json", exclude={"text", "title"})

    def passage(self, reference: Reference) -> Passage:
        document = self.record.documents[reference["url"]]
        text = document.text[reference["start"] : reference["end"]]
        return Passage(text=text, title=document.title, **reference)
