"""A copy of examples/dagster, pointed at a sandbox and a PostgreSQL server, with the programs in .tools/."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from airship_sandbox import Sandbox
from tests.support import dbt, meltano
from tests.support.postgres import Database

EXAMPLE = meltano.ROOT / "examples/dagster"
DAGSTER = meltano.ROOT / ".tools/dagster/bin/dagster"
NOT_INSTALLED = "Dagster, dbt and Meltano are not in .tools/ (scripts/test installs them)"


def is_installed() -> bool:
    return DAGSTER.exists() and dbt.DBT.exists() and meltano.is_installed()


class Deployment:
    def __init__(self, folder: Path, warehouse: Database, env: dict[str, str]) -> None:
        self.folder = folder / "examples/dagster"  # As deep as the original, which has relative paths.
        self.warehouse = warehouse
        leftovers = (EXAMPLE / ".gitignore").read_text().split()
        ignored = shutil.ignore_patterns(".meltano", *(Path(each).name for each in leftovers))
        shutil.copytree(EXAMPLE, self.folder, ignore=ignored)
        (folder / "dbt_airship").symlink_to(meltano.ROOT / "dbt_airship")
        self.meltano = meltano.Project.like(EXAMPLE, self.folder)
        programs = [str(each.parent) for each in (DAGSTER, dbt.DBT, meltano.MELTANO)]
        path = os.pathsep.join([*programs, os.environ["PATH"]])
        ours = {"PATH": path, "DAGSTER_HOME": str(self.folder), "DO_NOT_TRACK": "1", "TMPDIR": str(folder)}
        inherited = {
            name: value
            for name, value in self.meltano.env.items()
            if not name.startswith(("DBT_", "DAGSTER_"))
        }
        self.env = self.meltano.env = inherited | ours | env

    @contextmanager
    def started(self, *command: str | Path, within: str = ".", **pipes: Any) -> Iterator[subprocess.Popen]:
        options = {"cwd": self.folder / within, "env": self.env, "text": True, "start_new_session": True}
        with subprocess.Popen(command, **options, **pipes) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # Whatever it started, too.

    def succeed(self, *command: str | Path, within: str = ".") -> str:
        with self.started(*command, within=within, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            output, log = process.communicate()
        if process.returncode:
            raise RuntimeError(f"{command[0]} failed:\n{output}{log}")
        return output


@contextmanager
def deployed(folder: Path, sandbox: Sandbox, server: Database) -> Iterator[Deployment]:
    with ExitStack() as stack:
        warehouse, runs, state, ledger = (stack.enter_context(server.fresh_database()) for _ in range(4))
        keys = sandbox.credentials
        airship = {"API_URL": sandbox.url, "APP_KEY": keys.app_key, "MASTER_SECRET": keys.master_secret}
        env = {
            **{f"TAP_AIRSHIP_RTDS_{name}": value for name, value in airship.items()},
            **{f"TARGET_AIRSHIP_{name}": value for name, value in airship.items()},
            "TAP_AIRSHIP_RTDS_ACCESS_TOKEN": keys.rtds_token,
            "TAP_POSTGRES_SQLALCHEMY_URL": warehouse.url,
            "TARGET_POSTGRES_SQLALCHEMY_URL": warehouse.url,
            "WAREHOUSE_HOST": warehouse.host,
            "WAREHOUSE_PORT": str(warehouse.port),
            "WAREHOUSE_USER": warehouse.user,
            "WAREHOUSE_DATABASE": warehouse.database,
            "DBT_ENV_SECRET_WAREHOUSE_PASSWORD": warehouse.password,
            "DAGSTER_DATABASE_URL": runs.url.replace("postgresql:", "postgresql+psycopg2:"),
            "MELTANO_DATABASE_URI": state.url.replace("postgresql:", "postgresql+psycopg:"),
            "TARGET_AIRSHIP_LEDGER_URL": ledger.url,
        }
        deployment = Deployment(folder, warehouse, env)
        deployment.succeed("dbt", "deps", within="dbt")
        yield deployment
