"""Everything in a ledger, whatever its tables are called."""

from pathlib import Path

import sqlalchemy as sa


def rows(ledger_url):
    """Each table's rows, as text."""
    engine = sa.create_engine(ledger_url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool)
    with engine.connect() as connection:
        return {
            table: sorted(_text(row) for row in connection.exec_driver_sql(f'select * from "{table}"'))
            for table in sa.inspect(connection).get_table_names()
        }


def traces(ledger_url, *texts):
    """Where each of the texts can be read, in any letter case: in a table, or in the bytes of a SQLite file."""
    places = {}
    if ledger_url.startswith("sqlite:///"):  # First, since opening the database would fold its log into it.
        path = Path(ledger_url.removeprefix("sqlite:///"))
        files = (file for file in path.parent.glob(f"{path.name}*") if file.is_file())
        places = {file.name: file.read_bytes().decode("latin-1") for file in files}
    places |= {table: "\n".join(content) for table, content in rows(ledger_url).items()}
    return {
        (text, place)
        for place, content in places.items()
        for text in texts
        if text.lower() in content.lower()
    }


def _text(row):
    return repr([bytes(cell) if isinstance(cell, memoryview) else cell for cell in row])
