"""What particular taps write beyond the Singer spec. Nothing else in the target knows any tap by name.

Column names are in lower case here, and match in any case.
"""

from collections.abc import Iterable
from enum import Enum, auto


class Column(Enum):
    FILE_POSITION = auto()
    """A row's place in a file, which changes when a row is inserted above it."""
    LOG_POSITION = auto()
    """A change's place in a database's log."""
    CONFIRMED_EARLY = auto()
    """A log position that the tap confirms to the database without waiting for STATE to be passed on."""
    DELETION = auto()
    """When change capture saw the row deleted."""
    LOADED = auto()
    """Added by a loader. The table is a copy, so its other columns of these kinds describe the original."""


class Bookmark(Enum):
    """The keys of a stream's bookmark in STATE."""

    LOG_POSITION = auto()
    HALF_WAY = auto()
    """How far an unfinished read of the full table got. The tap's next run starts from there."""
    NEWEST_SEEN = auto()
    """The tap sends only what is newer, even if its SCHEMA has no `bookmark_properties`."""
    NO_PLACE = auto()
    """Known not to affect where the tap starts."""


COLUMNS = {
    "__sdc_row": {Column.FILE_POSITION},  # tap-google-sheets
    "_sdc_source_lineno": {Column.FILE_POSITION},  # tap-csv, tap-s3-csv
    "_sdc_line_number": {Column.FILE_POSITION},  # tap-csv-folder
    "_smart_source_lineno": {Column.FILE_POSITION},  # tap-spreadsheets-anywhere
    "_sdc_lsn": {Column.LOG_POSITION, Column.CONFIRMED_EARLY},  # MeltanoLabs' tap-postgres
    "_sdc_lsn_value": {Column.LOG_POSITION},  # tap-mssql
    "_ab_cdc_lsn": {Column.LOG_POSITION},  # Airbyte's sources
    "_ab_cdc_log_pos": {Column.LOG_POSITION},
    "_ab_cdc_cursor": {Column.LOG_POSITION},
    "_sdc_deleted_at": {Column.DELETION},  # tap-postgres, tap-mysql
    "_sdc_lsn_deleted_at": {Column.DELETION},  # tap-mssql
    "_ab_cdc_deleted_at": {Column.DELETION},  # Airbyte's sources
    "_sdc_batched_at": {Column.LOADED},  # Singer's loaders
    "_sdc_extracted_at": {Column.LOADED},
    "_airbyte_extracted_at": {Column.LOADED},  # Airbyte's destinations
    "_airbyte_emitted_at": {Column.LOADED},
}

BOOKMARKS = {
    "lsn": Bookmark.LOG_POSITION,  # pipelinewise's and singer-io's tap-postgres, tap-mssql
    "log_file": Bookmark.LOG_POSITION,  # tap-mysql
    "log_pos": Bookmark.LOG_POSITION,
    "gtid": Bookmark.LOG_POSITION,
    "xmin": Bookmark.HALF_WAY,  # pipelinewise's and singer-io's tap-postgres
    "last_pk_fetched": Bookmark.HALF_WAY,  # tap-mysql, which gives the resumed run a new version
    "replication_key_value": Bookmark.NEWEST_SEEN,  # Most taps
    "modified_since": Bookmark.NEWEST_SEEN,  # tap-s3-csv, tap-spreadsheets-anywhere
    "last_update": Bookmark.NEWEST_SEEN,  # tap-bigquery
    "version": Bookmark.NO_PLACE,
    "last_replication_method": Bookmark.NO_PLACE,
    "initial_full_table_complete": Bookmark.NO_PLACE,
}

UNCHANGED = "__debezium_unavailable_value"
"""Stands for a large column that a change left as it was. Taps that read wal2json leave the column out."""


def columns_of(kind: Column, names: Iterable[str]) -> list[str]:
    return [name for name in names if kind in COLUMNS.get(name.lower(), ())]
