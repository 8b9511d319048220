"""The schema. Every change to it needs a migration in `migrations/versions`."""

import sqlalchemy as sa

REVISION = "0007"

metadata = sa.MetaData()


def _run_id() -> sa.Column[str]:
    return sa.Column("run_id", sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)


def _count(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, nullable=False, server_default="0")


runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("question", sa.Text, nullable=False),
    sa.Column("status", sa.String(16), nullable=False, index=True),
    sa.Column("created_at", sa.DateTime(timezone=True), nullable=False, index=True),
    sa.Column("options", sa.JSON, nullable=False),
    sa.Column("report", sa.JSON(none_as_null=True)),
    # The body, as far as it is written, while the run works.
    sa.Column("draft", sa.JSON(none_as_null=True)),
    # For a served run. `store/queue.py` explains them.
    sa.Column("owner", sa.String(32), nullable=False, server_default="", index=True),
    sa.Column("idempotency", sa.String(64), unique=True),
    sa.Column("request", sa.String(64)),
    sa.Column("worker", sa.String(32)),
    sa.Column("answer", sa.JSON(none_as_null=True)),
    # "leg" numbers the attempts, and "strikes" counts the workers that crashed on the run.
    *(_count(name) for name in ("fence", "leg", "dispatched", "strikes")),
    sa.Column("revision", sa.Integer, nullable=False, server_default="1"),
    # For a refresh: the run that it refreshes, its chain, and its number of real changes.
    sa.Column("previous", sa.String(32), index=True),
    sa.Column("chain", sa.String(32), index=True),
    sa.Column("changed", sa.Integer),
    sa.Column("extends", sa.String(32), index=True),  # the run whose table it adds to
    sa.Column("group_id", sa.String(32), index=True),  # `store/groups.py` explains it
    sa.Column("scheduled", sa.Boolean, nullable=False, server_default=sa.false()),  # by a watch
    sa.Index("ix_runs_listing", "owner", "created_at", "id", "group_id", "scheduled", "changed"),
)

# The reports that a run had before each edit.
revisions = sa.Table(
    "revisions",
    metadata,
    _run_id(),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("report", sa.JSON, nullable=False),
)

documents = sa.Table(
    "documents",
    metadata,
    _run_id(),
    sa.Column("url_hash", sa.String(64), primary_key=True),
    sa.Column("sha256", sa.String(64), nullable=False, index=True),
    sa.Column("details", sa.JSON, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
)

# What History searches: the question with the title, and the words of the latest report.
search_texts = sa.Table(
    "search_texts",
    metadata,
    _run_id(),
    sa.Column("heading", sa.Text, nullable=False),
    sa.Column("words", sa.Text, nullable=False),
)

# An unfinished run's copy of the deleted run that it builds on.
baselines = sa.Table(
    "baselines",
    metadata,
    _run_id(),
    sa.Column("began", sa.DateTime(timezone=True), nullable=False),
    sa.Column("report", sa.JSON),
    sa.Column("tabulated", sa.JSON),
)

baseline_documents = sa.Table(
    "baseline_documents",
    metadata,
    _run_id(),
    sa.Column("url_hash", sa.String(64), primary_key=True),
    sa.Column("details", sa.JSON, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
)

events = sa.Table(
    "events",
    metadata,
    _run_id(),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("kind", sa.String(16), nullable=False),
    sa.Column("data", sa.JSON, nullable=False),
)

journal = sa.Table(
    "journal",
    metadata,
    _run_id(),
    sa.Column("request_hash", sa.String(64), primary_key=True),
    sa.Column("result", sa.JSON, nullable=False),
    sa.Column("usage", sa.JSON, nullable=False),
)

# What only so many runs may have at once, wherever they run: a service's turn, or its job slot.
leases = sa.Table(
    "leases",
    metadata,
    sa.Column("name", sa.String(80), primary_key=True),
    sa.Column("holder", sa.String(32), nullable=False),
    sa.Column("until", sa.Double, nullable=False),
)

checkpoints = sa.Table(
    "checkpoints",
    metadata,
    _run_id(),
    sa.Column("checkpoint", sa.String(64), primary_key=True),
    sa.Column("name", sa.String(64), primary_key=True),
    sa.Column("kind", sa.String(16), nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("seen", sa.Double, nullable=False),
)

keys = sa.Table(
    "keys",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("hash", sa.String(64), nullable=False, unique=True),
    sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    sa.Column("revoked", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("limits", sa.JSON, nullable=False),
    sa.Column("cost", sa.Double, nullable=False, server_default="0"),
    *(_count(name) for name in ("minute", "requests", "day", "tokens", "searches")),
    # For a person who signs in through OpenID Connect: a hash of the issuer and the subject.
    sa.Column("person", sa.String(64), unique=True, index=True),
)

# A person's signed-in browsers.
sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("hash", sa.String(64), primary_key=True),
    sa.Column("key_id", sa.ForeignKey("keys.id"), nullable=False, index=True),
    sa.Column("rule", sa.Text, nullable=False),  # the entry of the operator's list that let them in
    sa.Column("until", sa.Double, nullable=False),
)

# Who may read a run besides its owner: a key, or whoever has the link with this hash.
shares = sa.Table(
    "shares",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("run_id", sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    sa.Column("reader", sa.ForeignKey("keys.id"), index=True),
    sa.Column("hash", sa.String(64), unique=True),
    sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    *(_count(name) for name in ("minute", "requests")),
    sa.UniqueConstraint("run_id", "reader"),
)

uploads = sa.Table(
    "uploads",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("owner", sa.String(32), nullable=False, index=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    # The hashes under which `parts` has its bytes, and the JSON of the document read in them.
    sa.Column("sha256", sa.String(64), nullable=False, server_default="", index=True),
    sa.Column("reading", sa.String(64), nullable=False, server_default="", index=True),
    # As in `documents`, where it finds the runs that hold its text.
    sa.Column("text_sha256", sa.String(64), nullable=False, server_default=""),
)

parts = sa.Table(
    "parts",
    metadata,
    sa.Column("sha256", sa.String(64), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

collections = sa.Table(
    "collections",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("owner", sa.String(32), nullable=False, index=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    _count("revision"),  # rises when its files change, so that each machine's index follows
)

collection_files = sa.Table(
    "collection_files",
    metadata,
    sa.Column(
        "collection_id", sa.ForeignKey("collections.id", ondelete="CASCADE"), primary_key=True
    ),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column(
        "upload_id", sa.ForeignKey("uploads.id", ondelete="CASCADE"), nullable=False, index=True
    ),
    sa.Column("added_at", sa.DateTime(timezone=True), nullable=False),
)

# Times that are numbers are seconds on the database's clock.
watches = sa.Table(
    "watches",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("chain", sa.String(32), nullable=False, unique=True),
    sa.Column("owner", sa.String(32), nullable=False, index=True),
    sa.Column("run", sa.String(32), nullable=False),
    sa.Column("every", sa.Integer, nullable=False),
    sa.Column("max_cost", sa.Double),
    sa.Column("max_tokens", sa.BigInteger, nullable=False),
    sa.Column("next_at", sa.Double, nullable=False, index=True),
    # Rises with each step that a worker takes, so that only one of them takes it.
    _count("turn"),
    sa.Column("pending", sa.String(32)),  # the refresh under way
    sa.Column("baseline", sa.String(32), nullable=False),  # which the next one starts from
    # When the newest run that the watch has dealt with was made.
    sa.Column("seen_until", sa.DateTime(timezone=True), nullable=False),
    sa.Column("last_at", sa.Double),
    sa.Column("last_outcome", sa.String(16)),
    sa.Column("last_problem", sa.Text),
    _count("failures"),
    # `service/watching/outcomes.py` and `announced.py` explain these.
    sa.Column("streaks", sa.JSON, nullable=False),
    sa.Column("announced", sa.JSON, nullable=False),
)

# What the webhook has yet to take. `store/outbox.py` explains the columns.
messages = sa.Table(
    "messages",
    metadata,
    sa.Column("id", sa.String(40), primary_key=True),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("due_at", sa.Double, nullable=False),
    _count("tries"),
    sa.Column("blocking", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("refused_by", sa.String(64)),
    sa.Column("problem", sa.Text),
)
