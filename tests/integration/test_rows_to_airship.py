"""PostgreSQL's rows, through the real tap-postgres under Meltano."""

import json

RUN = ("run", "tap-postgres", "target-airship")
FIRST_RUN = {"TARGET_AIRSHIP_ALLOW_FIRST_RUN": "true"}
TEMPLATE = "00000000-0000-4000-8000-000000000011"


def read_incrementally(meltano, stream, column):
    metadata = {stream: {"replication-method": "INCREMENTAL", "replication-key": column}}
    meltano.set("tap-postgres", metadata=metadata)


def last_report(meltano):
    [sync] = json.loads((meltano.folder / "report.json").read_text())["syncs"]
    return sync


def test_attributes_and_tag_groups_are_set(meltano, sandbox, postgres):
    postgres.execute("""
        create table customers (
            customer_id bigint primary key, given_name text, points numeric, born date,
            bought timestamptz, interest_list text[], password text
        );
        insert into customers values
            (1, 'Zoë', 10.25, '1990-02-03', '2026-01-02 03:04:05+02', '{golf,"rock, paper"}', 'unmapped'),
            (2, 'Bob', null, null, null, null, 'unmapped')
    """)
    attributes = {
        "first_name": "given_name",
        "points": "points",
        "birthdate": "born",
        "last_purchase": "bought",
    }
    sync = {
        "stream": "public-customers",
        "type": "named_users",
        "columns": {"named_user_id": "customer_id"},
        "attributes": attributes,
        "tag_groups": {"interests": "interest_list"},
    }
    meltano.configure("target-airship", syncs=[sync])
    outcome = meltano.succeed(*RUN)

    zoe, bob = sandbox.named_users["1"], sandbox.named_users["2"]
    assert zoe.attributes == {
        "first_name": "Zoë",
        "points": 10.25,
        "birthdate": "1990-02-03T00:00:00",
        "last_purchase": "2026-01-02T01:04:05",
    }
    assert zoe.tags == {"interests": {"golf", "rock, paper"}}
    assert (bob.attributes, bob.tags) == ({"first_name": "Bob"}, {})
    assert "read 2; sent 2" in outcome.log


def test_a_rejected_row_goes_out_later_though_the_tap_does_not_send_it_again(meltano, sandbox, postgres):
    postgres.execute("""
        create table customers (named_user_id text primary key, first_name text, nickname text, version int);
        insert into customers select 'user-' || n, 'Name', null, n from generate_series(1, 20) n;
        update customers set nickname = 'Ace' where version = 3
    """)
    read_incrementally(meltano, "public-customers", "version")
    sync = {"stream": "public-customers", "type": "named_users", "attributes": ["first_name", "nickname"]}
    meltano.configure("target-airship", syncs=[sync], report_path="report.json")
    meltano.succeed(*RUN)
    first = last_report(meltano)
    assert (first["sent"], first["rejected"]) == (19, 1)
    assert "nickname" in str(first["rejection_reasons"])

    sandbox.project.attributes["nickname"] = "text"
    meltano.succeed(*RUN)
    second = last_report(meltano)
    assert second["read"] == 1  # The row at the bookmark, which tap-postgres always repeats.
    assert (second["from_ledger"], second["sent"], second["rejected"]) == (1, 1, 0)
    assert sandbox.named_users["user-3"].attributes == {"first_name": "Name", "nickname": "Ace"}


def test_a_welcome_push_reaches_only_new_sign_ups_and_a_full_refresh_sends_none(meltano, sandbox, postgres):
    def sign_up(name, ago):
        postgres.execute(
            "insert into users values (%s, initcap(%s), now() - %s::interval)", [name, name, ago]
        )

    def welcomed():
        return [(delivery.named_user_id, delivery.body) for delivery in sandbox.deliveries]

    postgres.execute("""
        create table users (named_user_id text primary key, first_name text, signed_up timestamptz, id serial);
        create view sign_ups as select *, count(*) over () as _row_count from users
    """)
    sign_up("old", "1 year")
    sign_up("recent", "1 minute")
    read_incrementally(meltano, "public-sign_ups", "id")
    meltano.set("tap-postgres", select=["public-sign_ups.*"])
    sync = {
        "stream": "public-sign_ups",
        "type": "templated_push",
        "columns": {"occurred": "signed_up"},
        "values": {"template_id": TEMPLATE},
        "personalization": ["first_name"],
        "max_age_minutes": 60,
    }
    meltano.configure("target-airship", syncs=[sync])
    meltano.succeed(*RUN, **FIRST_RUN)
    assert welcomed() == []

    sign_up("ann", "1 minute")
    sign_up("backfilled", "2 hours")
    meltano.succeed(*RUN)
    assert welcomed() == [("ann", "Hi Ann!")]

    assert "read 4; sent 0" in meltano.succeed("run", "--full-refresh", *RUN[1:]).log
    assert welcomed() == [("ann", "Hi Ann!")]
