"""How a watch's turn went, and when its troubles have lasted long enough to be announced."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from citewell.domain.documents import UPLOAD, sha256
from citewell.domain.report import ENDED, Report
from citewell.report.escaping import plain
from citewell.service.watching.baseline import left_undone
from citewell.store.watches import Outcome

ALERT_AFTER = 3
PROBLEM_CHARACTERS = 500
# The cause of every trouble with the refresh itself. That of a source is a hash of its address.
REFRESH = "refresh"


@dataclass(frozen=True)
class Turn:
    outcome: Outcome  # leaving aside any change
    troubles: Mapping[str, str] = field(default_factory=dict)  # a sentence for each cause
    remark: str = ""  # on what is no failure, and no all-clear either

    @property
    def problem(self) -> str | None:
        said = " ".join([*self.troubles.values(), self.remark])
        return plain(said, PROBLEM_CHARACTERS, keep_urls=True) or None

    def streaks(self, before: Mapping[str, int]) -> dict[str, int]:
        """For each cause, how many turns in a row it has troubled.

        They are counted apart, so that a source that stays away hides no later trouble.
        """
        # A turn that did not get through says nothing of the sources that it does not name.
        unknown = REFRESH in self.troubles or self.outcome == "cancelled"
        return (dict(before) if unknown else {}) | {c: before.get(c, 0) + 1 for c in self.troubles}

    def alerts(self, before: Mapping[str, int]) -> list[str]:
        """The troubles that become repeated with this turn."""
        streaks = self.streaks(before)
        return [said for cause, said in self.troubles.items() if streaks[cause] == ALERT_AFTER]


def failure(outcome: Outcome, why: str) -> Turn:
    return Turn(outcome, {REFRESH: why})


def turn_of(report: Report, missing: Sequence[str]) -> Turn:
    """`missing` are the folders and files that the refresh was to search, and did not find."""
    if report.status == "cancelled":
        return Turn("cancelled")
    if report.status not in ENDED:
        why = report.problems[-1].message if report.problems else f"The refresh is {report.status}."
        return failure("failed", why)
    unread = _unreachable(report)
    uploads = [unquote(url.partition("/")[2]) for url in unread if url.startswith(UPLOAD)]
    remark = f"No new version of {', '.join(uploads)} has been uploaded." * bool(uploads)
    troubles = {cause_of(u): f"{u} could not be read." for u in unread if not u.startswith(UPLOAD)}
    troubles |= {cause_of(path): f"{path} is missing." for path in missing}
    if undone := left_undone(report):
        return Turn("partial", {REFRESH: undone[0].message} | troubles, remark)
    return Turn("unreachable" if troubles or remark else "unchanged", troubles, remark)


def cause_of(source: str) -> str:
    return sha256(source)[:16]


def _unreachable(report: Report) -> list[str]:
    lost = (c.after for c in report.changes if c.change == "unreachable" and c.after)
    return sorted({report.sources[quote.source - 1].url for s in lost for quote in s.quotes})
