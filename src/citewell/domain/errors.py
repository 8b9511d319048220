"""Errors whose message is meant for the user: one line with the cause and the fix."""

import difflib
from collections.abc import Iterable


class CitewellError(Exception):
    """Something failed, and the message says what."""


class UsageError(CitewellError):
    """An argument or a setting is wrong."""


class NotFoundError(UsageError):
    """There is no such run, source or upload."""


class ConflictError(UsageError):
    """The run is not in a state for this."""


class KeyRejectedError(UsageError):
    """A service refused its key. Trying again cannot help."""


class UnreadableError(CitewellError):
    """One file or page cannot be read. The message gives the cause; the caller adds the name."""


class ServiceError(CitewellError):
    """A search provider or a language model failed."""


def unknown_name(what: str, name: str, valid: Iterable[str]) -> UsageError:
    """The error for a name that is none of `valid`, pointing at the nearest one."""
    nearest = difflib.get_close_matches(name, list(valid), n=1, cutoff=0)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return UsageError(f"Unknown {what} {name!r}.{hint}")
