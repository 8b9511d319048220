"""The papers that a run knows to be retracted, under all of their names."""

import re

from citewell.domain.documents import Origin
from citewell.domain.report import Problem
from citewell.sources.fusion import identities
from citewell.sources.providers.base import Hit
from citewell.store.record import Record

_MARK = re.compile(
    r"^\W*(RETRACTED|WITHDRAWN)\b|(?i:^\W*(retracted|withdrawn)( article| paper)?\s*[:\]])"
    r"|(?i:[(\[]retracted( article[^)\]]*)?[)\]]\W*$)"
)
_FOUND_AT = " Found at "


def marked_retracted(title: str) -> bool:
    """Whether a publisher has stamped the title. A notice or a study of retractions is not."""
    return bool(_MARK.search(title))


class Retractions:
    def __init__(self, record: Record) -> None:
        self._record = record
        # The problems are stored with the run, so a resumed one knows what was flagged before.
        self._names = {
            name
            for problem in record.problems
            if problem.kind == "retracted"
            for url in problem.message.rpartition(_FOUND_AT)[2].split()
            for name in identities(Hit(url=url))
        }

    def screen(self, hit: Hit) -> bool:
        """Whether the hit is retracted, by its own flag or an earlier one. Noted once."""
        names = identities(hit)
        known = not self._names.isdisjoint(names)
        if hit.retracted and not known:
            addresses = [hit.url]
            addresses += [f"https://doi.org/{hit.doi}"] if hit.doi else []
            addresses += [f"https://arxiv.org/abs/{hit.arxiv_id}"] if hit.arxiv_id else []
            message = (
                f"“{hit.title or hit.url}” was retracted or withdrawn, and is not used as evidence."
                f"{_FOUND_AT}{' '.join(dict.fromkeys(addresses))}"
            )
            self._record.note(Problem(kind="retracted", message=message))
        if hit.retracted or known:
            self._names.update(names)
        return hit.retracted or known

    def cover(self, origin: Origin) -> bool:
        """Whether something already read is retracted. The flag may have come after it."""
        names = identities(Hit(url=origin.url, doi=origin.doi))
        return origin.retracted or not self._names.isdisjoint(names)
