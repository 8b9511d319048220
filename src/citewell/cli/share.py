"""The command that shares a run with readers of the server."""

from typing import Annotated

from typer import Argument, Option

from citewell.cli import options
from citewell.cli.opening import open_store
from citewell.domain.errors import UsageError

LOCAL_SITE = "http://127.0.0.1:8000"


def share(
    run: Annotated[
        str | None, Argument(metavar="[RUN]", help="Its id, or the start of it.")
    ] = None,
    key: Annotated[
        str | None, Option("--with", metavar="KEY", help="Let the key of this name or id read it.")
    ] = None,
    link: Annotated[bool, Option("--link", help="Print a link that lets anyone read it.")] = False,
    revoke: Annotated[str | None, Option(metavar="ID", help="End this share or link.")] = None,
    as_json: options.Json = False,
) -> None:
    """Share a report read-only through the server, or list the shares."""
    from citewell.cli.output import print_json, tell
    from citewell.service import sharing
    from citewell.settings import Settings
    from citewell.sources.providers import registry
    from citewell.store.shares import Shares

    actions = (key is not None) + link + (revoke is not None)
    if actions > 1 or (actions and run is None):
        raise UsageError("Give a run, and one of --with, --link and --revoke.")
    with open_store() as store:
        shares, run_id = Shares(store.database), None if run is None else store.find(run)
        if run_id and revoke is not None:
            shares.revoke(run_id, revoke)
            return tell(f"Revoked share {revoke}")
        if run_id and actions:
            site = Settings.load(registry.variables()).public_url or LOCAL_SITE
            made = sharing.share(store, None, run_id, key, site)
            if as_json:
                print_json(made.model_dump(mode="json"))
            elif made.link:
                print(made.link)
            ending = f"citewell share {run_id} --revoke {made.id}"
            return tell(f"{made.name or 'Whoever has the link'} can read it, until: {ending}")
        listed = shares.all(run_id)
    if as_json:
        return print_json([each.model_dump(mode="json") for each in listed])
    if not listed:
        tell("Nothing is shared.")
    for each in listed:
        reader = f"{each.name} ({each.key})" if each.key else "a link"
        print(f"{each.id}  {each.created_at:%Y-%m-%d}  run {each.run}  {reader}")
