"""The routes that keep watch on a run."""

from citewell.server.routing import Id, Owner, Runs, api
from citewell.service.watching import actions
from citewell.service.watching.actions import Watch, Watching

router = api()


@router.post("/research/{thread_id}/watch")
def watch(thread_id: Id, body: Watching, service: Runs, owner: Owner) -> Watch:
    """Refresh a run at an interval, or change its watch. Any of its refreshes names it too."""
    return actions.start(service.capabilities, service.store, owner, thread_id, body)


@router.delete("/research/{thread_id}/watch", status_code=204)
def stop_watching(thread_id: Id, service: Runs, owner: Owner) -> None:
    """Stop the watch. Its runs stay."""
    actions.stop(service.store, owner, thread_id)


@router.get("/watches")
def watches(service: Runs, owner: Owner) -> list[Watch]:
    """This key's watches. The one that is due first comes first."""
    return actions.listed(service.store, owner)
