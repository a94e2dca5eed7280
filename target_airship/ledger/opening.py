"""Finding the ledger, creating it if it is new, and refusing one from a later release."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError

from airship_client.secrets import remember
from airship_plugin.errors import SettingsError
from target_airship.ledger import tables
from target_airship.ledger.database import Database, LedgerError
from target_airship.ledger.sqlite import SQLite

_EXAMPLES = (
    "`ledger_url` must look like sqlite:///path/to/ledger.db or postgresql://user:password@host/database."
)


@contextmanager
def open_ledger(ledger_url: str | None, *, create: bool = True) -> Iterator[Database]:
    """With `create=False`, a ledger that does not exist is stood in for by an empty one."""
    place = _locate(ledger_url)
    name = str(place)
    if create or not isinstance(place, Path) or place.exists():
        with closing(_connect(place, create=create)) as ledger:
            if create or ledger.has(tables.version):
                yield _prepared(ledger)
                return
            name = ledger.name
    with throwaway_ledger() as ledger:
        ledger.name = name
        yield ledger


def check_ledger(ledger_url: str | None) -> str:
    """Its name, if it could be written to. Nothing is created."""
    if isinstance(place := _locate(ledger_url), Path):
        nearest = next(path for path in (place, *place.parents) if path.exists())
        if not os.access(nearest, os.W_OK) or (nearest != place and not nearest.is_dir()):
            raise LedgerError(
                f"Cannot use the ledger ({place}): {nearest} cannot be written to. Check `ledger_url`."
            )
        with open_ledger(ledger_url, create=False) as ledger:
            return ledger.name
    with closing(_connect(place, create=False)) as ledger, ledger.transaction(keep=False):
        _prepared(ledger).run(tables.outbox.delete().where(sa.false()))
        return ledger.name


@contextmanager
def throwaway_ledger() -> Iterator[Database]:
    with (
        TemporaryDirectory(prefix="target-airship-") as folder,
        closing(SQLite(Path(folder, "ledger.db"), create=True)) as ledger,
    ):
        ledger.sql("PRAGMA synchronous = OFF")
        yield _prepared(ledger)


def _locate(ledger_url: str | None) -> Path | sa.URL:
    if not ledger_url:
        return platformdirs.user_data_path("airship-singer", appauthor=False) / "ledger.db"
    try:
        url = sa.make_url(ledger_url)
    except (ArgumentError, ValueError):
        raise SettingsError(_EXAMPLES) from None
    for password in (url.password, url.query.get("password")):
        remember(str(password or ""))
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return Path(str(url.database)).expanduser().absolute()
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise SettingsError(_EXAMPLES)
    if "@" in (url.host or ""):
        raise SettingsError("`ledger_url` has an @ in its password. Write it as %40.")
    return url


def _connect(place: Path | sa.URL, *, create: bool) -> Database:
    if isinstance(place, Path):
        return SQLite(place, create=create)
    try:
        from target_airship.ledger.postgresql import PostgreSQL
    except ImportError:
        raise SettingsError(
            "A PostgreSQL ledger needs the `postgres` extra. Reinstall with it: pip install '.[postgres]'"
        ) from None
    return PostgreSQL(place)


def _prepared(ledger: Database) -> Database:
    if not ledger.has(tables.version):
        _create(ledger)
    found = ledger.scalar(sa.select(tables.version))
    if found != tables.FORMAT_VERSION:
        raise LedgerError(
            f"The ledger ({ledger.name}) has format {found}, and this release reads format "
            f"{tables.FORMAT_VERSION}. Upgrade airship-singer."
        )
    for table in tables.SCRATCH:
        ledger.create(table)
    return ledger


def _create(ledger: Database) -> None:
    with ledger.founding():
        if not ledger.has(tables.version):  # Another run may have been quicker.
            for table in tables.stored.sorted_tables:
                ledger.create(table)
            ledger.sql(tables.DUE_INDEX)
            ledger.run(tables.version.insert().values(format_version=tables.FORMAT_VERSION))
