"""The example in docs/meltano.md, run as docs/scaling.md says: with nothing kept on disk between runs."""

import re

import yaml

from tests.support.meltano import ROOT, Project

RUN = ("run", "tap-postgres", "target-airship")
MANUAL = (ROOT / "docs/meltano.md").read_text()


def example(language):
    [text] = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    return text


def test_state_and_ledger_in_postgres_outlive_the_worker(
    connected, sandbox, postgres, postgres_server, tmp_path
):
    def new_worker(name):
        project = connected(Project.like(ROOT, tmp_path / name))
        for [plugin] in yaml.safe_load(example("yaml"))["plugins"].values():
            project.set(plugin.pop("name"), **plugin)
        project.env |= {
            "MELTANO_DATABASE_URI": memory.url.replace("postgresql:", "postgresql+psycopg:"),
            "TARGET_AIRSHIP_LEDGER_URL": memory.url,
        }
        return project

    postgres.execute("""
        create table customers (
            customer_id int primary key, given_name text, points int, updated_at timestamptz
        );
        insert into customers select n, 'Name', 1000, now() - n * interval '1d' from generate_series(1, 5) n
    """)
    postgres.execute(example("sql"))
    with postgres_server.fresh_database() as memory:
        new_worker("first").succeed(*RUN, TARGET_AIRSHIP_ALLOW_FIRST_RUN="true")
        assert sandbox.named_users["3"].tags == {"loyalty": {"vip"}}
        postgres.execute(
            "update customers set given_name = 'Cy', points = 0, updated_at = now() where customer_id = 3"
        )
        log = new_worker("second").succeed(*RUN).log

    assert "public-customers (named_users, upsert) ok: read 2; sent 1" in log
    assert sandbox.named_users["3"].attributes == {"first_name": "Cy"}
    assert {name for name, user in sandbox.named_users.items() if user.tags.get("loyalty")} == set("1245")
