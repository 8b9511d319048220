"""The command that corrects a report and signs it off."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from citewell.cli import options
from citewell.cli.opening import open_store
from citewell.domain.errors import UsageError

if TYPE_CHECKING:
    from citewell.domain.report import Report, Statement


def edit(
    run: options.Run,
    statement: Annotated[
        str | None,
        Argument(metavar="[STATEMENT]", help='Its id, or "title". Without it, they are listed.'),
    ] = None,
    text: Annotated[
        str | None, Option("--text", metavar="TEXT", help="New words, which are checked.")
    ] = None,
    correct: Annotated[bool, Option("--correct", help="Take the suggested correction.")] = False,
    remove: Annotated[bool, Option("--remove", help="Take it out of the report.")] = False,
    accept: Annotated[
        str | None, Option("--accept", metavar="NOTE", help="Stand by it as it is, and say why.")
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Take back the last edit.")] = False,
    model: options.Model = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Reword, remove or accept a statement or a cell. Each change makes a revision."""
    from citewell import Researcher
    from citewell.cli.output import present, tell
    from citewell.report import formats
    from citewell.report.format1 import opened

    changes = (text is not None) + correct + remove + (accept is not None)
    if changes != (statement is not None) or (undo and changes):
        raise UsageError(
            "Give a statement and one of --text, --correct, --remove and --accept; or --undo alone."
        )
    if output:
        formats.check_destination(output)
    with open_store() as store:
        old = opened(store.report(store.find(run)))
    if not (statement or undo):
        for each in old.all_statements():
            print(_line(each))
        return
    researcher = Researcher(model=model)
    if statement is None:
        new = researcher.undo(old.id, revision=old.revision)
    else:
        text = _correction(old, statement) if correct else text
        new = researcher.edit(old.id, statement, text, remove, accept, revision=old.revision)
    if as_json or output:
        present(new, as_json, output)
    else:
        was = {(each.id, each.text, each.standing) for each in old.all_statements()}
        for each in new.all_statements():
            if (each.id, each.text, each.standing) not in was:
                print(_line(each))
    tell(f"Run {new.id} is now at revision {new.revision}. To undo: citewell edit {new.id} --undo")


def _correction(report: Report, name: str) -> str:
    for statement in report.all_statements():
        if statement.id == name.lower() and statement.correction:
            return statement.correction
    raise UsageError(f"There is no suggested correction for {name}. Give your own with --text.")


def _line(statement: Statement) -> str:
    from citewell.report.escaping import one_line

    notes = [statement.reason] if statement.standing not in ("supported", "uncited") else []
    notes += [f"Suggested: {statement.correction}"] if statement.correction else []
    first = f"{statement.id:5} {statement.standing:12} {one_line(statement.text)}"
    return f"\n{' ' * 19}".join([first, *map(one_line, filter(None, notes))])
