"""Finding the ledger, creating it if it is new, upgrading an old one, and refusing one from a later release."""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError

from airship_client.secrets import remember
from airship_plugin.errors import SettingsError
from target_airship.ledger import format_1, tables
from target_airship.ledger.copying import copy
from target_airship.ledger.database import Database, LedgerError
from target_airship.ledger.sqlite import SQLite
from target_airship.ledger.sync_ledger import SyncLedger

Upgrade = Callable[[Database], None]
"""Fills this format's tables from those of format 1. It takes knowledge of the sync types, which is not here."""

_EXAMPLES = "must look like sqlite:///path/to/ledger.db or postgresql://user:password@host/database."


class Location:
    """Where a ledger is, or would be."""

    def __init__(
        self, url: str | None, upgrade: Upgrade, stop: threading.Event, setting: str = "`ledger_url`"
    ) -> None:
        self._place = _locate(url, setting)
        self._upgrade = upgrade
        self._stop = stop

    @contextmanager
    def opened(self) -> Iterator[Database]:
        """The ledger, which is created or upgraded if need be."""
        with closing(self._connect(create=True)) as db:
            yield self._prepared(db)

    @contextmanager
    def opened_if_present(self) -> Iterator[Database]:
        """A ledger that does not exist is stood in for by an empty one."""
        with self._as_found() as (db, name):
            if db:
                yield self._prepared(db)
            else:
                with throwaway(name) as empty:
                    yield empty

    @contextmanager
    def for_reading(self) -> Iterator[Database]:
        """An old ledger is not upgraded, since an old release may still be using it. A copy is."""
        with self._as_found() as (db, name):
            if db and _format(db) == tables.FORMAT_VERSION:
                yield db
            else:
                with self._copy(db, name, lambda db: None) as copied:
                    yield copied

    @contextmanager
    def copy_for(
        self, app_key: str, names: Collection[str], mirror_types: Collection[str]
    ) -> Iterator[Database]:
        """A throwaway ledger with all that these syncs would read. Making it holds up no other run."""

        def wanted(db: Database) -> list[int]:
            mirrors = sa.select(tables.syncs.c.id).where(tables.syncs.c.shared_type.in_(mirror_types))
            return [SyncLedger(db, app_key, name).id for name in names] + [
                each for (each,) in db.all(mirrors)
            ]

        with self._as_found() as (db, name), self._copy(db, name, wanted) as copied:
            if db:
                db.close()
            yield copied

    def check(self) -> str:
        """Its name, if it could be written to. Nothing is created."""
        if isinstance(place := self._place, Path):
            nearest = next(path for path in (place, *place.parents) if path.exists())
            if not os.access(nearest, os.W_OK) or (nearest != place and not nearest.is_dir()):
                raise LedgerError(
                    f"Cannot use the ledger ({place}): {nearest} cannot be written to. Check `ledger_url`."
                )
            with self._as_found() as (db, name):
                if db:
                    _format(db)
                return name
        with closing(self._connect(create=False)) as db, db.transaction(keep=False):
            if db.has(tables.header):
                _format(db)
                db.run(tables.header.delete().where(sa.false()))
            else:
                _create(db)
            return db.name

    @contextmanager
    def _as_found(self) -> Iterator[tuple[Database | None, str]]:
        if isinstance(self._place, Path) and not self._place.exists():
            yield None, str(self._place)
            return
        with closing(self._connect(create=False)) as db:
            yield db if db.has(tables.header) else None, db.name

    @contextmanager
    def _copy(
        self, db: Database | None, name: str, wanted: Callable[[Database], list[int] | None]
    ) -> Iterator[Database]:
        with throwaway(name) as copied:
            if db:
                with db.transaction(writes=False), copied.transaction():
                    if _format(db) == tables.FORMAT_VERSION:
                        _copy_syncs(db, copied, wanted(db) or [])
                    else:
                        for table in format_1.TABLES:
                            copied.create(table)
                        copy(db, copied, dict.fromkeys(format_1.TABLES, sa.true()))
                        self._upgrade(copied)
            yield copied

    def _connect(self, *, create: bool) -> Database:
        if isinstance(self._place, Path):
            return SQLite(self._place, create=create, stop=self._stop)
        try:
            from target_airship.ledger.postgresql import PostgreSQL
        except ImportError:
            raise SettingsError(
                "A PostgreSQL ledger needs the `postgres` extra. Reinstall with it: pip install '.[postgres]'"
            ) from None
        return PostgreSQL(self._place, self._stop)

    def _prepared(self, db: Database) -> Database:
        if db.has(tables.header) and _format(db) == tables.FORMAT_VERSION:
            return db
        with db.transaction(alone=True):  # Then look again: another run may have been quicker.
            if not db.has(tables.header):
                _create(db)
            elif _format(db) != tables.FORMAT_VERSION:
                with format_1.retired(db):
                    _create(db)
                    self._upgrade(db)
        return db


@contextmanager
def throwaway(name: str | None = None) -> Iterator[Database]:
    with (
        TemporaryDirectory(prefix="target-airship-") as folder,
        closing(SQLite(Path(folder, "ledger.db"), create=True)) as db,
    ):
        db.sql("PRAGMA synchronous = OFF")
        with db.transaction():
            _create(db)
        db.name = name or db.name
        yield db


def _copy_syncs(source: Database, destination: Database, ids: list[int]) -> None:
    needed = (
        tables.approvals,
        tables.lines,
        tables.plans,
        tables.outbox,
        tables.records,
        tables.receipts,
        tables.problems,
    )
    shared = (tables.header, tables.syncs, tables.suppressions, tables.consents)
    destination.run(tables.header.delete())
    copy(
        source,
        destination,
        dict.fromkeys(shared, sa.true()) | {table: table.c.sync_id.in_(ids) for table in needed},
    )


def _locate(url: str | None, setting: str) -> Path | sa.URL:
    if not url:
        return platformdirs.user_data_path("airship-singer", appauthor=False) / "ledger.db"
    try:
        parsed = sa.make_url(url)
    except (ArgumentError, ValueError):
        raise SettingsError(f"{setting} {_EXAMPLES}") from None
    for password in (parsed.password, parsed.query.get("password")):
        remember(str(password or ""))
    if parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return Path(str(parsed.database)).expanduser().absolute()
    if parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise SettingsError(f"{setting} {_EXAMPLES}")
    if "@" in (parsed.host or ""):
        raise SettingsError(f"{setting} has an @ in its password. Write it as %40.")
    return parsed


def _format(db: Database) -> int:
    found: int = db.scalar(sa.select(tables.header.c.format_version))
    if found not in (1, tables.FORMAT_VERSION):
        raise LedgerError(
            f"The ledger ({db.name}) has format {found}, and this release reads formats up to "
            f"{tables.FORMAT_VERSION}. Upgrade airship-singer."
        )
    return found


def _create(db: Database) -> None:
    for table in tables.stored.sorted_tables:
        db.create(table)
    for index in tables.PARTIAL_INDEXES:
        db.sql(index)
    db.run(tables.header.insert().values(format_version=tables.FORMAT_VERSION))
