"""Whether the credentials that opened long requests still hold.

A credential is the hash of a key or of a session's secret, or `KEYLESS`.
"""

from collections.abc import Set

import sqlalchemy as sa

from citewell.store.database import Database
from citewell.store.tables import keys, sessions

KEYLESS = ""  # holds until the first key is made


def lapsed(database: Database, credentials: Set[str]) -> set[str]:
    if not credentials:
        return set()
    holding = sa.union_all(
        sa.select(keys.c.hash).where(keys.c.hash.in_(credentials), ~keys.c.revoked),
        sa.select(sessions.c.hash)
        .join(keys)
        .where(
            sessions.c.hash.in_(credentials), sessions.c.until > database.clock, ~keys.c.revoked
        ),
        sa.select(sa.literal(KEYLESS)).where(~sa.exists(keys.select())),
    )
    return set(credentials) - {credential for (credential,) in database.rows(holding)}
