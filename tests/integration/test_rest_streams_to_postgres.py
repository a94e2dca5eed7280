"""The tap's REST streams, under real Meltano and through the real target-postgres."""

from tap_airship_rtds.rest import TABLES

RUN = ("run", "tap-airship-rtds", "target-postgres")


def test_selecting_everything_reads_only_what_is_listed_and_a_user_who_left_is_marked(
    meltano, sandbox, postgres
):
    meltano.env["TAP_AIRSHIP_RTDS_MASTER_SECRET"] = sandbox.credentials.master_secret
    meltano.set("tap-airship-rtds", select=["*.*"])
    sandbox.events.generate(500)
    sandbox.lists.add("vip")
    for name in ("ann", "bob"):
        sandbox.audience.add_channel("ios", named_user_id=name)

    meltano.configure("tap-airship-rtds", rest_streams=["named_users"])
    meltano.succeed(*RUN)
    assert {each.path for each in sandbox.requests} == {
        "/api/events",
        "/api/events/general",
        "/api/named_users",
    }

    sandbox.audience.uninstall("bob")
    meltano.configure("tap-airship-rtds", rest_streams=list(TABLES))
    meltano.succeed(*RUN)
    users = postgres.execute("select named_user_id, _sdc_deleted_at is not null from airship.named_users")
    assert dict(users) == {"ann": False, "bob": True}
    assert [name for name in TABLES if not postgres.execute(f"select 1 from airship.{name}")] == []
    assert postgres.execute(
        "select 1 from airship.events join airship.messages m on m.id = coalesce(body_group_id, body_push_id) "
        "where type = 'SEND' and m.text is not null"
    )
