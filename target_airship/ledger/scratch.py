"""Temporary tables. They hold what a run is working on, so that its memory does not grow with its input."""

from functools import cache
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Identity,
    Integer,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    text,
)

from target_airship.ledger.tables import SERIAL, TEXT


def table(name: str, *columns: Any) -> Table:
    return Table(name, MetaData(), *columns, prefixes=["TEMPORARY"])


def number(name: str) -> Column[int]:
    """A primary key that is given, not generated."""
    return Column(name, SERIAL, primary_key=True, autoincrement=False)


def texts(*names: str) -> list[Column[str]]:
    return [Column(name, TEXT) for name in names]


def numbers(*names: str) -> list[Column[int]]:
    return [Column(name, BigInteger) for name in names]


def free_key(name: str) -> PrimaryKeyConstraint:
    """A key where it costs nothing. PostgreSQL would have to build an index, and joins by hash without one."""
    return PrimaryKeyConstraint(name).ddl_if(dialect="sqlite")


@cache
def staged(sync_id: int, *, paged: bool) -> Table:
    """One window of a sync's input, as lines."""
    return table(
        f"staged_{sync_id}",
        Column("id", SERIAL, Identity()),
        Column("seq", BigInteger),
        Column("verdict", Integer, server_default=text("0")),
        Column("occurred", BigInteger, server_default=text("0")),
        Column("reason", TEXT),
        # `item` is null if the record is to have no line.
        *(
            Column(name, TEXT, server_default="")
            for name in ("key", "subject", "item", "owner", "body", "source", "request")
        ),
        PrimaryKeyConstraint("id") if paged else free_key("id"),
    )


@cache
def recalled(sync_id: int) -> Table:
    """The problems whose records are staged beside the input's."""
    return table(f"recalled_{sync_id}", number("seq"), *texts("key"), Column("fate", Integer))


@cache
def choices(sync_id: int) -> Table:
    """Every dated opt-in and opt-out of a window, whatever else becomes of its record."""
    return table(
        f"choices_{sync_id}", *numbers("seq", "choice"), *texts("key", "subject", "item", "topic", "request")
    )


# The rest serve one sync after another, each within one step of its run.
suppressed = table("suppressed", number("id"))
seqs = table("seqs", number("seq"))
fresh = table("fresh", Column("id", SERIAL, autoincrement=False), free_key("id"))
holders = table(
    "holders",
    *texts("subject", "item", "owner"),
    *numbers("seq"),
    PrimaryKeyConstraint("subject", "item", "owner", "seq"),
)
repeated = table("repeated", Column("key", TEXT, primary_key=True), *numbers("seq"))
siblings = table("siblings", *texts("key"), *numbers("seq", "verdict"), *texts("record"))
merged = table("merged", number("seq"), *texts("record"))
requested = table(
    "requested", Column("key", TEXT, primary_key=True), *texts("unseen"), Column("is_new", Integer)
)
gone = table(
    "gone",
    *(Column(name, TEXT, primary_key=True) for name in ("subject", "item", "key")),
    *texts("body", "owner"),
    *numbers("status", "first_seq", "seq", "at"),
    Column("is_live", Boolean),  # Its row is still in the model.
)
leaving = table("leaving", *(Column(name, TEXT, primary_key=True) for name in ("subject", "item")))
neighbours = table(
    "neighbours",
    *(Column(name, TEXT, primary_key=True) for name in ("subject", "item", "key")),
    *texts("body"),
    *numbers("seq"),
)
heirs = table("heirs", number("id"), *numbers("status", "at", "first_seq"))
rewritten = table("rewritten", number("id"), *texts("request"))
subjects = table("subjects", Column("subject", TEXT, primary_key=True), *numbers("seq"))
items = table("items", Column("item", TEXT, primary_key=True), *numbers("subjects"))
withdrawn = table("withdrawn", Column("key", TEXT, primary_key=True))
refused = table("refused", *texts("subject", "reason"))
changed = table("changed", number("seq"))  # The records that have a change in the outbox.
outcomes = table(
    "outcomes",
    Column("id", SERIAL, autoincrement=False),
    *numbers("receipt", "outcome", "at", "place"),
    free_key("id"),
)
troubled = table(
    "troubled",
    number("seq"),
    *texts("key", "subject", "owner", "action", "standing", "reason"),
    *numbers("since", "occurred"),
)
kept = table("kept", number("seq"), *texts("record"))
people = table(
    "people",
    Column("id", TEXT, primary_key=True),
    Column("is_user", Boolean, primary_key=True),
    *texts("named_user"),
)
links = table("links", *texts("channel", "named_user"))
key_parts = table("key_parts", *texts("key", "part"))
