"""Commands for the server's API keys."""

import math
from typing import Annotated

from typer import Argument, Context, Option, Typer

from citewell.cli import options
from citewell.cli.opening import open_store
from citewell.domain.errors import UsageError

app = Typer(help="Manage the server's API keys, and people who sign in.", rich_markup_mode=None)

Id = Annotated[str, Argument(metavar="ID")]
Requests = Annotated[int | None, Option(min=1, help="Requests a minute. A new key has 600.")]
Runs = Annotated[int | None, Option(min=1, help="Runs under way at once. A new key has 10.")]
Cost = Annotated[float | None, Option(min=0.0001, max=1e9, help="US dollars a day.")]
Tokens = Annotated[int | None, Option(min=1, help="Model tokens a day.")]
Searches = Annotated[int | None, Option(min=1, help="Searches a day.")]
SearchCost = Annotated[
    float | None,
    Option(min=0, max=1e3, help="US dollars that a search adds to the cost. A new key has 0.005."),
]


@app.callback(invoke_without_command=True)
def default(context: Context, as_json: options.Json = False) -> None:
    if context.invoked_subcommand is None:
        list_keys(as_json)


@app.command("list")
def list_keys(as_json: options.Json = False) -> None:
    """List the keys, without their secrets, and what each has spent today."""
    from citewell.cli.output import print_json, tell
    from citewell.store.ownership import holdings

    with open_store() as store:
        keys, unowned = store.keys.all(), holdings(store.database, "")
    if as_json:
        return print_json([key.model_dump(mode="json") for key in keys])
    if not keys:
        tell("There are no keys, so a server on loopback needs none.")
    for key in keys:
        limits = ", ".join(f"{name} {value}" for name, value in key.limits if value is not None)
        state = "revoked" if key.revoked else "person " if key.person else "valid  "
        spent = f"${key.today.cost:.2f}, {key.today.tokens} tokens, {key.today.searches} searches"
        print(
            f"{key.id}  {key.created_at:%Y-%m-%d}  {state}  {key.name}  ({limits})  today: {spent}"
        )
    if keys:
        _tell_of_unowned(unowned, "ID")


@app.command()
def create(
    name: Annotated[str, Argument(metavar="NAME", help="Whose it is.")],
    requests: Requests = None,
    runs: Runs = None,
    cost: Cost = None,
    tokens: Tokens = None,
    searches: Searches = None,
    search_cost: SearchCost = None,
    adopt: Annotated[bool, Option("--adopt", help="Give it all that belongs to no key.")] = False,
) -> None:
    """Print a new key. From then on, every server on this database asks for one."""
    from citewell.cli.output import tell
    from citewell.researcher.arguments import tidy
    from citewell.store.keys import Limits
    from citewell.store.ownership import holdings

    limits = Limits.model_validate(_given(requests, runs, cost, tokens, searches, search_cost))
    with open_store() as store:
        key_id, secret = store.keys.create(tidy(name, "name"), limits)
        unowned = holdings(store.database, "")
    print(secret)
    tell(f"Key {key_id} is made. Keep it now: only its hash is stored.")
    if adopt:
        hand_over(key_id)
    else:
        _tell_of_unowned(unowned, key_id)


@app.command()
def limit(
    key_id: Id,
    requests: Requests = None,
    runs: Runs = None,
    cost: Cost = None,
    tokens: Tokens = None,
    searches: Searches = None,
    search_cost: SearchCost = None,
    reset: Annotated[bool, Option("--reset", help="Start from a new key's limits.")] = False,
) -> None:
    """Change some of a key's limits."""
    from citewell.cli.output import tell
    from citewell.store.keys import Limits

    given = _given(requests, runs, cost, tokens, searches, search_cost)
    if not (given or reset):
        raise UsageError("Give a limit, such as --cost 5, or --reset.")
    with open_store() as store:
        kept = {} if reset else dict(store.keys.get(key_id).limits)
        store.keys.limit(key_id, Limits.model_validate(kept | given))
    tell(f"Changed the limits of key {key_id}")


@app.command("hand-over")
def hand_over(
    key_id: Id,
    giver: Annotated[
        str | None, Option("--from", metavar="ID", help="Take them from this key instead.")
    ] = None,
) -> None:
    """Give a key the runs, uploads, collections and watches that belong to no key."""
    from citewell.cli.output import tell
    from citewell.store import ownership

    with open_store() as store:
        moved = ownership.hand_over(store.database, giver or "", key_id)
    tell(f"Key {key_id} was given {_listed(moved)}." if moved else "There is nothing to hand over.")


@app.command()
def replace(key_id: Id) -> None:
    """Print a new secret for a key, even a revoked one. It keeps its history and limits."""
    from citewell.cli.output import tell

    with open_store() as store:
        print(store.keys.replace(key_id))
    tell(f"Key {key_id} is replaced, and its old secret is refused. Keep the new one now.")


@app.command()
def revoke(key_id: Id) -> None:
    """Refuse a key or a person from now on. Its runs stay; its streams, watches and links end."""
    from citewell.cli.output import tell

    with open_store() as store:
        store.keys.revoke(key_id)
    tell(f"Revoked key {key_id}")


@app.command("sign-out")
def sign_out(key_id: Id) -> None:
    """End a person's sessions in every browser. They can sign in again."""
    from citewell.cli.output import tell
    from citewell.store.sessions import Sessions

    with open_store() as store:
        if not store.keys.get(key_id).person:
            raise UsageError(f"Key {key_id} is no person's, so it has no sessions. Replace it.")
        Sessions(store.database).end_all(key_id)
    tell(f"Ended the sessions of {key_id}")


def _given(*limits: float | None) -> dict[str, float]:
    """They come in the order of the fields of `Limits`."""
    from citewell.store.keys import Limits

    named = zip(Limits.model_fields, limits, strict=True)
    given = {name: value for name, value in named if value is not None}
    for name, value in given.items():
        if math.isnan(value):
            raise UsageError(f"--{name.replace('_', '-')} takes a number.")
    return given


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counts.items())


def _tell_of_unowned(unowned: dict[str, int], key_id: str) -> None:
    from citewell.cli.output import tell

    if unowned:
        tell(
            f"These belong to no key, so the app does not show them: {_listed(unowned)}. "
            f"To give them to a key: citewell keys hand-over {key_id}"
        )
