"""The ledger's format. Changing a table, or JSON that one holds, means a new version and a migration."""

from enum import IntEnum

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

FORMAT_VERSION = 2

TEXT = Text().with_variant(Text(collation="C"), "postgresql")
SERIAL = BigInteger().with_variant(Integer(), "sqlite")


class Status(IntEnum):
    """What a line in the ledger stands for."""

    ACCEPTED = 0
    UNCERTAIN = 1  # Airship may or may not have it.
    RECORDED = 2  # It was never sent.
    LAPSED = 3  # Its row may act again, because the row has since failed `where` or been released from doubt.
    DRIFTED = 4  # It was accepted, but a repair found that Airship no longer has it.


class Effect(IntEnum):
    """What Airship's accepting a change does to the ledger's line."""

    NONE = 0
    STORE = 1
    DROP = 2


stored = MetaData()

header = Table(
    "airship_ledger",
    stored,
    Column("format_version", Integer, nullable=False),
    # Counts changes of suppressions.
    Column("erasures", BigInteger, nullable=False, server_default=text("0")),
    Column("needs_scrub", Boolean, nullable=False, server_default=text("false")),
)

syncs = Table(
    "airship_sync_states",
    stored,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("app_key", TEXT, nullable=False),
    Column("name", TEXT, nullable=False),
    Column("state", TEXT, nullable=False),
    Column("last_run", TEXT),
    Column("shared_type", TEXT),  # Its type, if others like it must leave in place what it holds.
    Column("ran_at", BigInteger, nullable=False),
)

approvals = Table(
    "airship_approvals",
    stored,
    Column("sync_id", BigInteger, primary_key=True),
    Column("guard", TEXT, primary_key=True),
    Column("rows", BigInteger, nullable=False),
    Column("run", TEXT, nullable=False),  # The run that the guard stopped.
    Column("settings", TEXT, nullable=False),
    Column("at", BigInteger, nullable=False),
)

# What Airship has accepted, or may have: a profile, one tag, an event that has fired.
lines = Table(
    "airship_lines",
    stored,
    Column("sync_id", BigInteger, primary_key=True),
    Column("key", TEXT, primary_key=True),
    Column("subject", TEXT, primary_key=True),  # Empty, with the key hashed, once the person is erased.
    Column("item", TEXT, primary_key=True),
    Column("body", TEXT),  # Null for something done, such as an event or a removal, and not something held.
    Column("owner", TEXT, nullable=False),
    Column("occurred", BigInteger, nullable=False),
    Column("source", TEXT),
    Column("seq", BigInteger, nullable=False),  # The record that last changed it.
    Column("first_seq", BigInteger, nullable=False),  # The record that brought it.
    Column("status", Integer, nullable=False),
    Column("at", BigInteger, nullable=False),  # When it was sent or recorded.
    Column("receipt", BigInteger),  # Null if `history` has the send.
    sqlite_with_rowid=False,
)
# In SQL, which both databases share: SQLAlchemy's way would import PostgreSQL's dialect on every start.
HAS_SOURCE = "source IS NOT NULL"
IS_DRIFTED = f"status = {Status.DRIFTED:d}"
PARTIAL_INDEXES = (
    f"CREATE INDEX airship_lines_source ON airship_lines (sync_id, at) WHERE {HAS_SOURCE}",
    f"CREATE INDEX airship_lines_drifted ON airship_lines (subject) WHERE {IS_DRIFTED}",
)

# The next four hold a run's intentions and their outcomes. Closing the outbox empties them.
plans = Table(
    "airship_plans",
    stored,
    Column("sync_id", BigInteger, primary_key=True, autoincrement=False),
    Column("terms", TEXT, nullable=False),
)

outbox = Table(
    "airship_changes",
    stored,
    Column("id", SERIAL, Identity(), primary_key=True),  # The order of delivery.
    Column("sync_id", BigInteger, nullable=False),
    Column("seq", BigInteger, nullable=False),
    Column("action", TEXT, nullable=False),
    Column("novelty", Integer, nullable=False),
    Column("effect", Integer, nullable=False),
    Column("is_extra", Boolean, nullable=False),  # It counts as a row of its own, beside the rows that came.
    Column("since", BigInteger),  # When its row was first reported as rejected.
    Column("kept_at", BigInteger),  # When its row became a problem.
    Column("reason", TEXT),  # Why a local check rejected it.
    Column("key", TEXT, nullable=False),
    Column("subject", TEXT, nullable=False),
    Column("item", TEXT, nullable=False),
    Column("owner", TEXT, nullable=False),
    Column("occurred", BigInteger, nullable=False),
    Column("body", TEXT),
    Column("source", TEXT),
    Column("request", TEXT),
    Index("airship_changes_sync", "sync_id", "id"),
)

records = Table(
    "airship_records",
    stored,
    Column("sync_id", BigInteger, primary_key=True),
    Column("first_seq", BigInteger, primary_key=True),
    Column("chunk", LargeBinary, nullable=False),
)

receipts = Table(
    "airship_receipts",
    stored,
    Column("sync_id", BigInteger, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("outcome", Integer, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("reason", TEXT),
    Column("operation_id", TEXT),
    Column("push_ids", TEXT),
    Column("changes", TEXT),  # A JSON array of their IDs; null for all that no other receipt has.
)

problems = Table(
    "airship_problems",
    stored,
    Column("sync_id", BigInteger, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("key", TEXT),  # Null until a run can read the record.
    Column("subject", TEXT, nullable=False),
    Column("owner", TEXT, nullable=False),
    Column("action", TEXT, nullable=False),
    Column("standing", TEXT, nullable=False),
    Column("reason", TEXT),
    Column("since", BigInteger),
    Column("reported", Boolean, nullable=False),
    Column("occurred", BigInteger, nullable=False),
    Column("run", TEXT, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("settings", TEXT, nullable=False),
    Column("record", TEXT),
    Index("airship_problems_key", "sync_id", "key"),
)

# The next two are about people, whichever sync meets them, and know them only by hashes.
suppressions = Table(
    "airship_suppressions",
    stored,
    Column("hash", TEXT, primary_key=True),
    Column("user_hash", TEXT, nullable=False),  # The same, unless this is one of the user's channels.
    Column("sync_id", BigInteger, nullable=False),  # The sync that uninstalled them.
    Column("is_requested", Boolean, nullable=False),  # By a `remove` sync.
    Column("is_certain", Boolean, nullable=False),  # False while the uninstall only may have arrived.
    Column("at", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

consents = Table(
    "airship_consents",
    stored,
    Column("hash", TEXT, primary_key=True),
    Column("consent", TEXT, nullable=False),
    sqlite_with_rowid=False,
)

# The rest is history, which is pruned by age.
runs = Table(
    "airship_runs",
    stored,
    Column("sync_id", BigInteger, primary_key=True),
    Column("run", TEXT, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("report", TEXT, nullable=False),
)

# The requests that `lines.receipt` points to.
operations = Table(
    "airship_operations",
    stored,
    Column("sync_id", BigInteger, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("run", TEXT, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("operation_id", TEXT),
    sqlite_with_rowid=False,
)

history = Table(
    "airship_history",
    stored,
    Column("sync_id", BigInteger, nullable=False),
    Column("run", TEXT, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("seq", BigInteger, nullable=False),
    Column("key", TEXT, nullable=False),
    Column("subject", TEXT, nullable=False),
    Column("item", TEXT, nullable=False),
    Column("owner", TEXT, nullable=False),
    Column("action", TEXT, nullable=False),
    Column("outcome", Integer, nullable=False),
    Column("reason", TEXT),
    Column("operation_id", TEXT),
    Column("push_id", TEXT),
    Index("airship_history_age", "sync_id", "at"),
)

OF_A_SYNC = (approvals, lines, plans, outbox, records, receipts, problems, runs, operations, history)
"""The tables whose rows have a `sync_id`, and go when that sync is forgotten."""
