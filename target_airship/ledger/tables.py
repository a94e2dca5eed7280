"""The ledger's format. Changing a stored table or `Memory` means a new version and a migration.

`rows` is the model as last seen, and `outbox` is what Airship has yet to be told for it to agree. One
transaction changes both, before any request, so a run that is killed at any moment loses nothing.
"""

from enum import IntEnum, StrEnum
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Identity,
    Index,
    Integer,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
    text,
)

FORMAT_VERSION = 1

KEYLESS = "\t"
"""Starts the stand-in key of a rejected row that has none. Real keys are printable."""


class Change(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"


class State(StrEnum):
    DUE = "due"
    SENDING = "sending"  # Written before a request that must not be repeated.
    IN_DOUBT = "in doubt"
    REJECTED = "rejected"


class Verdict(IntEnum):
    SEND = 0
    REJECT = 1
    SKIP = 2
    DELETE = 3
    IGNORE = 4


_TEXT = Text().with_variant(Text(collation="C"), "postgresql")
_SERIAL = BigInteger().with_variant(Integer(), "sqlite")

stored = MetaData()

version = Table("airship_ledger", stored, Column("format_version", Integer, nullable=False))

syncs = Table(
    "airship_syncs",
    stored,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("app_key", _TEXT, nullable=False),
    Column("name", _TEXT, nullable=False),
    Column("memory", _TEXT, nullable=False),
    Column("last_run", _TEXT),
)

# One line for each thing that a row holds in Airship: a user's profile, one tag, the right not to fire again.
rows = Table(
    "airship_rows",
    stored,
    Column("sync_id", BigInteger, primary_key=True),
    Column("key", _TEXT, primary_key=True),
    Column("subject", _TEXT, primary_key=True),  # Whom it is about.
    Column("item", _TEXT, primary_key=True),  # Which membership; empty for other kinds.
    Column("body", _TEXT),  # What was sent; null if the row is rejected.
    Column("owner", _TEXT, nullable=False),  # The named user, if that is not the subject.
    Column("seq", BigInteger, nullable=False),  # The record that last changed it. Counts on across runs.
    Column("first_seq", BigInteger, nullable=False),  # The record that brought it.
    Column("due_at", BigInteger, nullable=False),  # When to refresh or forget it; 0 for never.
    Column("settled", Boolean, nullable=False),  # False: send it when next seen, even if unchanged.
    sqlite_with_rowid=False,
)
# In SQL, which both databases share: SQLAlchemy's way would import PostgreSQL's dialect on every start.
HAS_DUE_DATE = "due_at > 0"
DUE_INDEX = f"CREATE INDEX airship_rows_due ON airship_rows (sync_id, due_at) WHERE {HAS_DUE_DATE}"

outbox = Table(
    "airship_outbox",
    stored,
    Column("id", _SERIAL, Identity(), primary_key=True),  # The order of delivery.
    Column("sync_id", BigInteger, nullable=False),
    Column("key", _TEXT, nullable=False),
    Column("subject", _TEXT, nullable=False),
    Column("item", _TEXT, nullable=False),
    Column("body", _TEXT),
    Column("owner", _TEXT, nullable=False),
    Column("seq", BigInteger, nullable=False),
    Column(
        "due_at", BigInteger, nullable=False
    ),  # For an event or message, when it is too late; 0 for never.
    Column("action", _TEXT, nullable=False),
    Column("change", _TEXT, nullable=False),
    Column("state", _TEXT, nullable=False),
    Column("reason", _TEXT),
    Column("since", BigInteger),  # When it was first rejected or in doubt.
    Column("source", _TEXT),  # The columns in use, so that a retry follows the settings of its day.
    Column("reported", Boolean, nullable=False, server_default=text("false")),
    Index("airship_outbox_sync", "sync_id", "id"),
)


def _temporary(name: str, *columns: Any) -> Table:
    return Table(name, MetaData(), *columns, prefixes=["TEMPORARY"])


def staging_table(sync_id: int, *, paged: bool) -> Table:
    """One window of a sync's input."""
    by_id = PrimaryKeyConstraint("id")
    return _temporary(
        f"staged_{sync_id}",
        Column("id", _SERIAL, Identity()),
        Column("seq", BigInteger),
        Column("key", _TEXT),
        Column("subject", _TEXT),
        Column("item", _TEXT),  # Null if the row holds nothing.
        Column("body", _TEXT),
        Column("due_at", BigInteger),
        Column("owner", _TEXT),
        Column("verdict", Integer, server_default=text("0")),
        Column("reason", _TEXT),
        by_id if paged else by_id.ddl_if(dialect="sqlite"),  # Free there; PostgreSQL joins by hash.
    )


repeated = _temporary("repeated", Column("key", _TEXT, primary_key=True), Column("seq", BigInteger))
fresh = _temporary("fresh", Column("id", _SERIAL), PrimaryKeyConstraint("id").ddl_if(dialect="sqlite"))
replaced = _temporary(
    "replaced",
    Column("key", _TEXT, primary_key=True),
    Column("seq", BigInteger),
    Column("since", BigInteger),
    Column("source", _TEXT),
)
gone = _temporary(
    "gone",
    Column("subject", _TEXT, primary_key=True),
    Column("item", _TEXT, primary_key=True),
    Column("key", _TEXT, primary_key=True),
    Column("body", _TEXT),
    Column("first_seq", BigInteger),
    Column("seq", BigInteger),
)
entries = _temporary("entries", Column("subject", _TEXT), Column("item", _TEXT))
subjects = _temporary("subjects", Column("subject", _TEXT, primary_key=True), Column("seq", BigInteger))
refused = _temporary("refused", Column("subject", _TEXT), Column("reason", _TEXT))
retries = _temporary(
    "retries", Column("seq", _SERIAL, primary_key=True, autoincrement=False), Column("source", _TEXT)
)
SCRATCH = (retries, repeated, fresh, replaced, gone, entries, subjects, refused)


def keyless(key: ColumnElement[str]) -> ColumnElement[bool]:
    return key.startswith(KEYLESS)
