"""Who is calling: a key, a person's session, a link, or the user of a server without keys."""

from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from citewell.domain.documents import sha256
from citewell.server.sign_in.rules import SignInRules
from citewell.store.credentials import KEYLESS
from citewell.store.runs import Store
from citewell.store.sessions import Sessions
from citewell.store.shares import LINK_PREFIX, Shares

# A browser adds its cookies to requests that other sites cause. It lets those carry a header like
# this only after a preflight, which no origin passes, so a cookie counts only along with it.
APP_HEADER = "X-Citewell-App"
READ_ONLY = "A link only lets you read its report."


@dataclass(frozen=True)
class Caller:
    owner: str  # a key's id, or nothing on a server without keys
    credential: str  # see `store/credentials.py`
    link_to: str | None = None  # the one run of `owner` that the caller may read


class Callers:
    def __init__(self, store: Store, public: bool, sign_in: SignInRules | None) -> None:
        self._keys = store.keys
        self._sessions = Sessions(store.database)
        self._shares = Shares(store.database)
        self._public = public
        self._sign_in = sign_in

    def identify(self, request: HTTPConnection) -> Caller:
        """Blocks, and counts the request against the caller's rate."""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        if secret.startswith(LINK_PREFIX):
            return self._by_link(secret, request)
        if secret and (owner := self._keys.identify(secret)):
            return Caller(owner, sha256(secret))
        if not secret and (person := self._by_session(request)):
            return person
        if self._public or self._sign_in or self._keys.in_use():
            raise _unknown("Send a valid key as `Authorization: Bearer KEY`.")
        return Caller("", KEYLESS)

    def _by_session(self, request: HTTPConnection) -> Caller | None:
        if not self._sign_in or APP_HEADER not in request.headers:
            return None
        secret = request.cookies.get(self._sign_in.session_cookie.name)
        key_id = secret and self._sessions.key_of(secret, self._sign_in.allowed)
        owner = key_id and self._keys.count_request(key_id)
        return Caller(owner, sha256(secret)) if owner and secret else None

    def _by_link(self, secret: str, request: HTTPConnection) -> Caller:
        if not (opened := self._shares.open_link(secret)):
            raise _unknown("This link is incomplete or was revoked. Ask for a new one.")
        run_id, owner = opened
        path, method = request.scope["path"], request.scope["method"]
        if method != "GET" or not path.startswith(f"/api/research/{run_id}/"):
            raise HTTPException(403, READ_ONLY)
        return Caller(owner, sha256(secret), link_to=run_id)


def _unknown(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
