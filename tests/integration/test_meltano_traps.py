"""What docs/meltano.md warns of is true, and the connectors are not caught by it."""

import pytest

RUN = ("run", "tap-postgres", "target-airship")
SEGMENT = "00000000-0000-4000-8000-000000000001"
NAMES = {"stream": "public-users", "type": "named_users", "attributes": {"first_name": "user.name"}}


@pytest.fixture
def users(meltano, postgres):
    postgres.execute("""
        create table users (named_user_id text primary key, "user.name" text, version int);
        insert into users values ('ann', 'Ann', 1), ('bob', 'Bob', 2)
    """)
    incremental = {"replication-method": "INCREMENTAL", "replication-key": "version"}
    meltano.set("tap-postgres", metadata={"public-users": incremental})


@pytest.mark.usefixtures("users")
def test_dollars_need_a_backslash_and_dots_in_a_sync_survive(meltano, sandbox):
    push = {
        "stream": "public-users",
        "type": "push",
        "where": {"user.name": "Ann"},
        "values": {"segment_id": SEGMENT},
        "device_types": ["ios"],
        "initial": "send",
        "body": r"$5 off with \$SAVE, not [$SAVE]",
    }
    meltano.configure("target-airship", syncs=[push])
    meltano.succeed(*RUN, TARGET_AIRSHIP_ALLOW_FIRST_RUN="true")
    assert len(sandbox.pushes) == 1
    assert {delivery.body for delivery in sandbox.deliveries} == {"$5 off with $SAVE, not []"}


@pytest.mark.usefixtures("users")
def test_a_failed_run_and_a_dry_run_save_no_state(meltano, sandbox):
    """Meltano saves any JSON line from the loader at once, and the tap would then pass Ann by."""
    meltano.configure("target-airship", syncs=[NAMES], max_retries=0)
    assert "would send 2" in meltano.succeed(*RUN, TARGET_AIRSHIP_DRY_RUN="true").log
    sandbox.faults.add(status=503, times=None)
    assert "503" in meltano.fail(*RUN).log
    assert sandbox.named_users == {}

    sandbox.faults.clear()
    (meltano.folder / "ledger.db").unlink()  # Leaves the tap as the only source of the rows.
    meltano.succeed(*RUN)
    assert sandbox.named_users["ann"].attributes == {"first_name": "Ann"}


@pytest.mark.usefixtures("users")
def test_a_row_cannot_read_the_extractors_password_from_the_environment(meltano, sandbox, postgres):
    text = "$TAP_POSTGRES_SQLALCHEMY_URL"
    postgres.execute('update users set "user.name" = %s', [text])
    files = {f"{name}_path": f"{name}.json" for name in ("report", "rejects", "request_log")}
    meltano.configure("target-airship", syncs=[NAMES], **files)
    outcome = meltano.succeed("--log-level=debug", *RUN)
    assert sandbox.named_users["ann"].attributes == {"first_name": text}
    written = b"".join((meltano.folder / name).read_bytes() for name in [*files.values(), "ledger.db"])
    for secret in (postgres.password, sandbox.credentials.master_secret):
        assert secret.encode() not in written
    assert sandbox.credentials.master_secret not in outcome.log


def test_with_no_active_environment_meltano_does_not_run(meltano, sandbox):
    """It would have nowhere to keep state."""
    with meltano.editing() as content:
        del content["default_environment"]
    assert "environment must be specified" in meltano.fail("run", "tap-airship-rtds", "target-postgres").log
    assert not sandbox.requests
