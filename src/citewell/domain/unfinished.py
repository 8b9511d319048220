"""Which problems make a run `partial`, and whether resuming it can do what was left out."""

from collections.abc import Iterable

from citewell.domain.errors import ConflictError
from citewell.domain.options import Options
from citewell.domain.report import ENDED, Cap, Problem, Report

# A part of the work was not done, as opposed to one source being left out.
UNFINISHED = frozenset(
    {"budget", "cut_off", "search_failed", "scope_failed", "plan_failed", "researcher_failed"}
    | {"extract_failed", "critic_failed", "tool_failed", "writer_failed", "schema_failed"}
)
# These are withdrawn when their step is done again, and come back if they still hold.
REPEATABLE = UNFINISHED | {
    *("judge_failed", "repair_failed", "checker_failed", "invented_citation", "removed")
}
# A refresh of a partial run lacks the same work, but only the earlier run can make up for it.
INHERITED = "earlier_unfinished"


def is_partial(problems: Iterable[Problem]) -> bool:
    return any(problem.kind in UNFINISHED or problem.kind == INHERITED for problem in problems)


def spent_caps(report: Report, options: Options) -> list[Cap]:
    """The caps on cost and tokens that ran out. Time is not one, because it starts anew."""
    met = [problem for problem in report.problems if problem.kind == "budget"]
    caps = [problem.cap for problem in met if problem.cap]
    if met and not caps:  # format 1 did not say which
        caps = [
            Cap(name=n, value=v) for n in ("max_cost", "max_tokens") if (v := getattr(options, n))
        ]
    return [cap for cap in dict.fromkeys(caps) if cap.name != "timeout"]


def has_work_left(report: Report) -> bool:
    if report.status == "partial":
        return not report.edits and any(problem.kind in UNFINISHED for problem in report.problems)
    return report.status not in ENDED


def can_go_on(report: Report, before: Options, now: Options) -> bool:
    """Whether resuming with `now` can do more. `before` is what the run last had."""
    if report.edits and report.status == "partial":
        raise ConflictError(
            f"Run {report.id} has been edited, and to go on would write over that. "
            "Ask a follow-up question, or refresh it."
        )
    spent = spent_caps(report, before) if report.status == "partial" else []
    raised = any(getattr(now, cap.name) > cap.value for cap in spent)
    return has_work_left(report) and (raised or not spent)
