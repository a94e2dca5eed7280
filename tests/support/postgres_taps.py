"""The two real taps for PostgreSQL, each reading the table `customers`."""

import json
from pathlib import Path

from tests.support import tools
from tests.support.postgres import Database

STREAM = "public-customers"


class Pipelinewise:
    def __init__(self, database: Database, folder: Path, method: str) -> None:
        self.path = tools.program("pipelinewise-tap-postgres", "tap-postgres")
        self._folder = folder
        self.config = {name: getattr(database, name) for name in ("host", "port", "user", "password")} | {
            "dbname": database.database,
            "logical_poll_total_seconds": 3,  # How long it waits for a further change.
        }
        self.catalog = _selected(self.path, folder, self.config, method)

    def read(self, state: dict | None = None) -> str:
        return tools.output(
            self.path, self._folder, config=self.config, catalog=self.catalog, state=state or {}
        )


def meltanolabs(database: Database, folder: Path, method: str, **settings: object) -> str:
    path = tools.program("tap-postgres")
    config = {name: getattr(database, name) for name in ("host", "port", "user", "password", "database")}
    config |= {"filter_schemas": ["public"], **settings}
    catalog = _selected(path, folder, config, method)
    catalog["streams"][0]["replication_method"] = method
    return tools.output(path, folder, config=config, catalog=catalog)


def _selected(path: Path, folder: Path, config: dict, method: str) -> dict:
    streams = json.loads(tools.output(path, folder, "--discover", config=config))["streams"]
    (stream,) = (each for each in streams if each["tap_stream_id"] == STREAM)
    (about,) = (each["metadata"] for each in stream["metadata"] if not each["breadcrumb"])
    about |= {"selected": True, "replication-method": method}
    return {"streams": [stream]}
