"""--audit and --repair."""

from decimal import Decimal

import pytest

from target_airship.audit.values import is_same
from tests.seeing.cases import ERASE, NEWS, PROFILES, SCORES, VIP, age, held_at, kill
from tests.target.harness import channel_id, counted, singer, users

UNTAG = VIP | {"name": "untag", "mode": "remove"}
CLEAR = ERASE | {"name": "clear", "on_remove": "clear"}


def tag_by_hand(sandbox, names, tag="vip"):
    for name in names:
        sandbox.audience.add_named_user(name).tags.setdefault("loyalty", set()).add(tag)


def cut_over(target, audited, tagged, kept):
    everyone = {f"u{number}" for number in range(tagged)}
    stale, model = everyone - {f"u{number}" for number in range(kept)}, singer(counted(users(kept)))
    tag_by_hand(target.sandbox, everyone)
    target.run(VIP, model)
    before = len(target.sandbox.requests)

    first = audited(VIP, repair=True)
    assert first.returncode == 0
    assert first.brief == sorted(("extra", name) for name in stale)
    assert f"vip (tags): matching {kept:,}, missing 0, different 0, extra {len(stale):,}" in first.stderr
    assert {request.method for request in target.sandbox.requests[before:]} == {"GET"}

    run = target.run(VIP, model)
    assert run.counts == {"unchanged": kept, "removed": len(stale)}
    assert sorted(name for each in run.requests for name in each.json["audience"]["named_user_id"]) == sorted(
        stale
    )
    assert target.tagged("vip") == everyone - stale
    second = audited(VIP)
    assert (second.returncode, second.findings) == (0, [])


@pytest.mark.timeout(900)
def test_a_cut_over_of_150_000_users(target, audited):
    cut_over(target, audited, 150_000, 140_000)


def test_a_small_cut_over(on_both, audited):
    cut_over(on_both, audited, 1_500, 1_400)


def test_an_audit_alone_changes_nothing_and_nor_does_a_dry_repair(target, audited, sandbox):
    tag_by_hand(sandbox, ["stale"])
    target.run(VIP, counted(users(3)))
    for done in (audited(VIP), audited(VIP, {"dry_run": True}, repair=True)):
        assert (done.returncode, done.brief) == (1, [("extra", "stale")])
    assert target.run(VIP, counted(users(3))).requests == []


def test_extra_tags_go_only_under_the_usual_guards(on_both, audited, ask, sandbox):
    tag_by_hand(sandbox, [f"stale{number}" for number in range(90)])
    model = counted(users(10))
    on_both.run(VIP, model)
    audited(VIP, repair=True)
    assert "Nothing was removed" in on_both.fail(VIP, users(10)).error
    assert "90 of the 100" in on_both.fail(VIP, model).error
    assert len(on_both.tagged("vip")) == 100
    ask(VIP, approve="vip")
    assert on_both.run(VIP, model).counts == {"unchanged": 10, "removed": 90}


def test_a_repair_survives_an_outage_and_spares_a_user_who_has_joined_since(on_both, audited, sandbox):
    tag_by_hand(sandbox, ["stale", "other", "u30"])
    on_both.run(VIP, counted(users(30)))
    audited(VIP, repair=True)
    assert "extra 3" in audited(VIP, repair=True).stderr
    sandbox.faults.add(status=503, times=None)
    on_both.fail(VIP, counted(users(31)), max_retries=0)
    sandbox.faults.clear()
    on_both.run(VIP, counted(users(31)))
    assert on_both.tagged("vip") == {f"u{number}" for number in range(31)}
    assert audited(VIP).findings == []


def test_tags_that_airship_dropped_are_sent_again_but_no_user_is_brought_back(on_both, audited, sandbox):
    sandbox.audience.tags_create_users = False
    sandbox.audience.add_named_user("u0")
    on_both.run(VIP, counted(users(3)))
    only_unknown = audited(VIP)
    assert (only_unknown.returncode, only_unknown.brief) == (
        0,
        [("no such user", "u1"), ("no such user", "u2")],
    )

    sandbox.audience.add_named_user("u1")
    assert audited(VIP).brief == [("missing", "u1"), ("no such user", "u2")]
    audited(VIP, repair=True)
    sandbox.audience.tags_create_users = True
    on_both.run(VIP, counted(users(3)))
    assert on_both.tagged("vip") == set(sandbox.named_users) == {"u0", "u1"}


@pytest.mark.parametrize("sync", [PROFILES, SCORES], ids=lambda sync: sync["type"])
def test_an_attribute_that_someone_else_changed_is_put_back(target, audited, sandbox, sync):
    tag_by_hand(sandbox, ["u0", "u1", "u2", "u3"])
    target.run(sync, model := users(4, points=5))
    sandbox.named_users["u0"].attributes["points"] = 6
    del sandbox.named_users["u1"].attributes["points"], sandbox.named_users["u2"]
    found = audited(sync)
    assert found.brief == [("different", "u0"), ("missing", "u1"), ("no such user", "u2")]
    assert found.findings[0] | {"sent": int(found.findings[0]["sent"])} == {
        "sync": sync["name"],
        "finding": "different",
        "identifier": "u0",
        "key": "u0",
        "item": {"attribute": "points"},
        "sent": 5,
        "found": 6,
    }
    audited(sync, repair=True)
    assert target.run(sync, model).counts == {"sent": 2, "unchanged": 2}
    assert {name: user.attributes for name, user in sandbox.named_users.items()} == {
        name: {"points": 5} for name in ("u0", "u1", "u3")
    }


def test_a_healthy_project_has_no_drift_for_any_type_of_value(on_both, audited, sandbox):
    plain = [
        {"birthdate": "1990-02-03", "last_purchase": "2026-02-03T04:05:06.789-08:00"},
        {"first_name": "2026-02-03", "last_name": ' O\'Neil, "Zoë" 🎈 ', "city": "007"},
        {"points": 0, "age": "042", "lifetime_value": Decimal("19.90")},
        {"points": 2**70, "lifetime_value": Decimal("1E+3"), "plan": Decimal("1.50"), "city": 7},
        {"plan": True, "city": False, "lifetime_value": Decimal("0.1234567890123456789012")},
    ]
    others = [
        {"preferences": {"a": [{"b": True}], "n": Decimal("2.50"), "c": "2026-02-03"}},
        {"preferences": {"a": 1, "exp": 1}},
        {"city": None, "preferences": None, "interests": []},
        {"interests": ["jazz", "Jazz", 7]},
    ]
    rows = [
        {"named_user_id": name, **row} for name, row in zip("abcdeÅZ😀\uffee", plain + others, strict=True)
    ]
    names = sorted({name for row in plain for name in row})
    profiles = PROFILES | {
        "attributes": [*names, "preferences"],
        "tag_groups": ["interests"],
        "on_empty": "remove",
    }
    listed = SCORES | {"attributes": names, "snapshot": True}
    on_both.run(
        profiles,
        singer(
            [{"named_user_id": "😀", "city": "Oslo", "preferences": {"a": 1}}],
            columns=[*names, "named_user_id", "preferences", "interests"],
        ),
    )
    assert on_both.run(profiles, rows).counts == {"sent": 9}
    tag_by_hand(sandbox, [f"listed{number}" for number in range(5)])
    assert on_both.run(
        listed, [row | {"named_user_id": f"listed{at}"} for at, row in enumerate(plain)]
    ).counts == {"sent": 5}

    done = audited([profiles, listed])
    assert (done.returncode, done.findings) == (0, [])
    assert "profiles (named_users): matching 21," in done.stderr
    assert f"scores (attribute_list): matching {5 * len(names)}," in done.stderr

    sandbox.named_users["😀"].attributes["city"] = "Oslo"
    sandbox.named_users["Å"].attributes["preferences#default"]["a"][0]["b"] = False
    sandbox.named_users["\uffee"].tags["interests"].add("golf")
    assert audited([profiles, listed]).brief == sorted(("different", name) for name in "😀Å\uffee")


@pytest.mark.parametrize(
    ("sent", "found", "same"),
    [
        ("2026-02-03T04:05:06", "2026-02-03T04:05:06.000Z", True),
        ("2026-02-03T04:05:06", "2026-02-03T04:05:07", False),
        (Decimal("0.1234567890123456789012"), Decimal("0.12345678901234568"), True),
        (2**60 + 1, 2**60 + 2, False),
        ("007", "7", False),
        ({"a": 1}, {"a": 1, "exp": 99}, True),
        ({"a": "1"}, {"a": 1}, False),
        ({"a": 1}, "x", False),
        (None, 0, False),
        (0, None, False),
    ],
)
def test_airship_may_respell_a_value(sent, found, same):
    assert is_same(sent, found) is same


def test_json_attributes_are_not_missing_if_airship_lists_none(target, audited, sandbox):
    target.run(PROFILES, users(2, preferences={"a": 1}))
    sandbox.named_users["u0"].attributes.clear()
    assert audited(PROFILES).brief == [("missing", "u0")]
    sandbox.named_users["u1"].attributes.clear()
    done = audited(PROFILES)
    assert done.returncode == 0
    assert "JSON attributes were not compared" in done.stderr


def test_the_latest_send_wins_and_a_repair_keeps_it_so(target, audited, sandbox):
    later = PROFILES | {"name": "later"}
    nights = [(PROFILES, users(1, city="Oslo", plan="free")), (later, users(1, plan="gold"))]
    for sync, rows in nights:
        target.run(sync, rows)
        age(target, 60)
    assert audited(PROFILES).findings == []
    sandbox.named_users["u0"].attributes["plan"] = "free"
    assert [each["sync"] for each in audited(PROFILES).findings] == ["later"]

    sandbox.named_users["u0"].attributes |= {"plan": "gold", "city": "Rome"}
    audited(PROFILES, repair=True)
    for sync, rows in nights:
        target.run(sync, rows)
    assert sandbox.named_users["u0"].attributes == {"city": "Oslo", "plan": "gold"}


def test_several_rows_of_one_user_are_repaired_in_their_order(target, audited, sandbox):
    sync = PROFILES | {"key": ["id"], "attributes": ["city", "plan"]}
    rows = [*users(1, id=1, city="Oslo", plan="free"), *users(1, id=2, plan="gold")]
    target.run(sync, rows)
    assert audited(sync).findings == []
    sandbox.named_users["u0"].attributes["city"] = "Rome"
    audited(sync, repair=True)
    target.run(sync, rows)
    assert sandbox.named_users["u0"].attributes == {"city": "Oslo", "plan": "gold"}


def test_a_tag_that_any_sync_gave_is_not_extra(target, audited, sandbox):
    groups = {"name": "groups", "type": "named_users", "tag_groups": ["loyalty"]}
    target.run(groups, [{"named_user_id": "by-group", "loyalty": ["vip"]}, *users(1, loyalty=["old"])])
    target.run(VIP, counted(users(2)))
    target.run(VIP | {"name": "more", "mode": "upsert"}, [{"named_user_id": "by-upsert"}])
    tag_by_hand(sandbox, ["u1"], "nobody's")
    assert audited(VIP).findings == []

    sandbox.named_users["u0"].tags["loyalty"].remove("old")
    audited(VIP, repair=True)
    target.run(groups, users(1, loyalty=["old"]))
    target.run(VIP, counted(users(2)))
    assert sandbox.named_users["u0"].tags == {"loyalty": {"old", "vip"}}


def test_what_a_sync_without_lines_also_sets_is_not_judged(target, audited):
    live = [
        VIP | {"name": "live tags", "mode": "stream"},
        PROFILES | {"name": "live", "mode": "stream", "attributes": ["city"]},
    ]
    whole_list = SCORES | {"changed_only": False}
    target.run([PROFILES, VIP], counted(users(2, city="Oslo", points=1, plan="free")))
    target.run(live, users(3, city="Rome"))
    target.run(whole_list, users(2, points=2))
    done = audited([PROFILES, whole_list])
    assert (done.returncode, done.findings) == (0, [])
    assert "profiles (named_users): matching 2," in done.stderr
    assert "cannot be judged: `loyalty:vip`" in done.stderr


def test_drift_is_reported_until_a_run_has_ended_it(on_both, audited, sandbox):
    tag_by_hand(sandbox, ["stale"])
    on_both.run([PROFILES, VIP], model := counted(users(2, city="Oslo", points=1, plan="free")))
    sandbox.named_users["u0"].attributes["city"] = "Rome"
    audited([PROFILES, VIP], repair=True)
    on_both.run(PROFILES, model[1:])  # An incremental tap does not bring the row.
    still = audited([PROFILES, VIP])
    assert (still.returncode, still.brief) == (1, [("different", "u0"), ("extra", "stale")])
    on_both.run([PROFILES, VIP], model)
    assert audited([PROFILES, VIP]).findings == []


def test_a_request_that_follows_a_repair_is_not_undone_by_it(on_both, audited, sandbox):
    on_both.run([PROFILES, VIP], model := counted(users(2, city="Oslo", points=1, plan="free")))
    for user in sandbox.named_users.values():
        user.attributes["city"], user.tags = "Rome", {}
    audited([PROFILES, VIP], repair=True)
    on_both.run([CLEAR | {"attributes": ["plan"]}, UNTAG], users(1, plan=None))
    on_both.run([PROFILES, VIP], model)
    assert on_both.tagged("vip") == {"u1"}
    assert [user.attributes.get("plan") for _, user in sorted(sandbox.named_users.items())] == [None, "free"]


def _repair_a_city(target, audited, syncs):
    target.run(syncs, model := counted(users(1, city="Oslo", points=1, plan="free")))
    target.sandbox.named_users["u0"].attributes["city"] = "Rome"
    audited(syncs, repair=True)
    return model


def test_nor_is_one_in_the_same_run_as_a_sync_that_uninstalls(target, audited, sandbox):
    profiles = PROFILES | {"on_remove": "uninstall"}
    model = _repair_a_city(target, audited, profiles)
    target.run([CLEAR | {"attributes": ["plan"]}, profiles], model)
    assert "plan" not in sandbox.named_users["u0"].attributes


def test_nor_one_that_follows_a_failed_attempt_at_the_repair(on_both, audited, sandbox):
    model = _repair_a_city(on_both, audited, PROFILES)
    sandbox.faults.add(status=503, method="POST")
    on_both.fail(PROFILES, model, max_retries=0)
    on_both.run(CLEAR | {"attributes": ["plan"]}, model)
    on_both.run(PROFILES, model)
    assert "plan" not in sandbox.named_users["u0"].attributes


@pytest.mark.parametrize(
    "other",
    [NEWS | {"name": "leave", "mode": "remove"}, UNTAG, CLEAR | {"attributes": {"first_name": "plan"}}],
    ids=["a subscription", "a tag", "an attribute"],
)
def test_a_request_to_remove_something_else_leaves_a_repair_to_go_on(on_both, audited, sandbox, other):
    model = _repair_a_city(on_both, audited, PROFILES)
    on_both.run(other, model)
    on_both.run(PROFILES, model)
    assert sandbox.named_users["u0"].attributes["city"] == "Oslo"


@pytest.mark.parametrize(
    ("giver", "taker"),
    [
        (VIP, CLEAR | {"attributes": [], "tag_groups": {"loyalty": "tier"}}),
        (PROFILES | {"attributes": [], "tag_groups": {"loyalty": "tier"}}, UNTAG),
    ],
    ids=["its group is cleared", "it is taken from its group"],
)
def test_a_repair_gives_back_no_tag_that_a_request_has_since_taken(target, audited, sandbox, giver, taker):
    target.run(giver, model := counted(users(1, tier="vip")))
    sandbox.named_users["u0"].tags = {}
    audited(giver, repair=True)
    target.run(taker, model)
    target.run(giver, model)
    assert target.tagged("vip") == set()


def test_a_repair_leaves_alone_what_another_configs_repair_found(target, audited, sandbox):
    cities = PROFILES | {"attributes": ["city"]}
    target.run([cities, SCORES], model := users(1, city="Oslo", points=1))
    sandbox.named_users["u0"].attributes["points"] = 2
    audited(SCORES, repair=True)
    audited(cities, repair=True)
    target.run(SCORES, model)
    assert sandbox.named_users["u0"].attributes["points"] == 1


def test_a_second_repair_spares_a_user_who_was_deleted_in_airship_since_the_first(target, audited, sandbox):
    target.run(PROFILES, model := users(1, city="Oslo", points=1, plan="free"))
    sandbox.named_users["u0"].attributes["city"] = "Rome"
    audited(PROFILES, repair=True)
    del sandbox.named_users["u0"]
    audited(PROFILES, repair=True)
    assert target.run(PROFILES, model).requests == []


def test_a_repair_spares_the_tags_of_a_stream_in_another_config_that_keeps_no_history(target, audited):
    target.run(VIP | {"name": "live", "mode": "stream"}, [{"named_user_id": "newcomer"}], history_days=0)
    target.run(VIP, counted(users(2)))
    assert audited(VIP, repair=True).findings == []
    target.run(VIP, counted(users(2)))
    assert "newcomer" in target.tagged("vip")


@pytest.mark.parametrize(
    "other",
    [PROFILES | {"name": "live", "mode": "stream"}, SCORES | {"changed_only": False}],
    ids=["stream", "list"],
)
def test_a_repair_does_not_overwrite_what_a_job_without_lines_has_set(target, audited, sandbox, other):
    target.run(PROFILES, model := users(1, city="Oslo", points=1, plan="free"))
    target.run(other | {"attributes": ["points"]}, users(1, points=2))
    assert audited(PROFILES).findings == []
    sandbox.named_users["u0"].attributes["city"] = "Rome"
    assert "Left 1 value alone" in audited(PROFILES, repair=True).stderr
    target.run(PROFILES, model)
    assert sandbox.named_users["u0"].attributes["points"] == 2


def test_a_removal_has_some_minutes_to_settle_with_no_history_too(target, ask, sandbox):
    target.run(VIP, counted(users(30)), history_days=0)
    target.run(VIP, counted(users(29)), history_days=0)
    tag_by_hand(sandbox, ["u29"])
    assert "extra 0, unsettled 1" in ask(VIP, audit=True).stderr


def test_channels_are_not_taken_for_named_users(target, audited):
    by_channel = [VIP | {"name": "devices"}, SCORES]
    target.run(PROFILES, users(1, city="Oslo"))
    target.run(by_channel, counted([{"channel_id": channel_id(1), "points": 1}]))
    assert audited(by_channel).findings == audited(PROFILES).findings == []


def test_a_repair_undoes_nobodys_choice(target, audited, sandbox):
    model = counted(users(30))
    target.run([VIP, NEWS], model)
    target.run(UNTAG, users(1))
    sandbox.people.unsubscribe("u1", "newsletter")
    target.run(ERASE, users(1, start=2))
    done = audited(VIP)
    assert (done.returncode, done.brief) == (0, [("unsubscribed", "u1")])

    tag_by_hand(sandbox, ["u2"])
    sandbox.named_users["u1"].tags.clear()
    audited(VIP, repair=True)
    (request,) = target.run([VIP, NEWS], model).requests
    assert request.json == {"audience": {"named_user_id": ["u1"]}, "add": {"loyalty": ["vip"]}}


@pytest.mark.parametrize(
    "removal",
    [UNTAG, CLEAR | {"tag_groups": ["loyalty"]}, CLEAR | {"attributes": ["plan"]}],
    ids=["tag", "group", "attribute"],
)
def test_a_repair_sends_no_profile_that_would_undo_a_removal(target, audited, sandbox, removal):
    sync = PROFILES | {"attributes": ["city", "plan"], "tag_groups": ["loyalty"]}
    target.run(sync, model := users(2, city="Oslo", plan="gold", loyalty=["vip"]))
    target.run(removal, model[:1])
    for user in sandbox.named_users.values():
        user.attributes["city"] = "Rome"
    done = audited(sync, repair=True)
    assert [each.path for each in target.run(sync, model).requests] == ["/api/named_users/u1"]
    assert done.returncode == 1
    assert "Corrected the ledger for 1 value," in done.stderr
    assert "Left 1 value alone" in done.stderr

    model[0] = {"named_user_id": "u0", "city": "Oslo"}
    target.run(sync, model)
    assert audited(sync).findings == []


def test_a_tag_whose_group_was_cleared_on_request_is_not_missing(target, audited):
    target.run(VIP, model := counted(users(2)))
    target.run(CLEAR | {"tag_groups": ["loyalty"]}, users(1, loyalty=[]))
    assert audited(VIP, repair=True).findings == []
    target.run(VIP, model)
    assert target.tagged("vip") == {"u1"}


def test_an_erased_person_whom_airship_still_lists_is_no_drift_and_is_not_named(on_both, audited, sandbox):
    target = on_both
    target.run(VIP, counted(users(2)))
    target.run(ERASE, users(1))
    tag_by_hand(sandbox, ["u0"])
    done = audited(VIP)
    assert (done.returncode, done.findings) == (0, [])
    assert "extra 0, erased 1" in done.stderr
    tag_by_hand(sandbox, ["U0"])
    assert audited(VIP).brief == [("extra", "U0")]


def test_a_rejected_row_keeps_its_tag(target, audited, sandbox):
    sync = VIP | {"values": {"group": "loyalty"}}
    tag_by_hand(sandbox, ["u30"])
    model = counted([*users(30, tags=["vip"]), *users(1, start=30, tags=["vip", "x" * 200])])
    target.run(sync, model)
    assert audited(sync, repair=True).brief == [("unsettled", "u30")]
    target.run(sync, model)
    assert "u30" in target.tagged("vip")


def test_recent_changes_have_some_minutes_to_settle(target, ask, sandbox):
    target.run(VIP, counted(users(30)))
    target.run(VIP, counted(users(29)))
    sandbox.named_users["u0"].tags.clear()
    tag_by_hand(sandbox, ["u29"])
    early = ask(VIP, audit=True)
    assert early.returncode == 0
    assert "matching 28, missing 0, different 0, extra 0, unsettled 2" in early.stderr
    age(target, 11 * 60)
    late = target.command(VIP, "--audit")
    assert (late.returncode, late.stdout) == (1, "")
    assert "missing 1, different 0, extra 1" in late.stderr


def test_an_audit_runs_beside_a_sync_and_a_repair_does_not(on_both, audited, monkeypatch):
    monkeypatch.setattr("target_airship.ledger.postgresql.LOCK_WAIT_SECONDS", 0)
    on_both.run(VIP, counted(users(1)))
    on_both.sandbox.requests.clear()
    running = held_at(on_both, VIP, singer(counted(users(2))), "/api/named_users/tags")
    assert audited(VIP).brief == [("unsettled", "u1")]
    assert "`vip` is running" in audited(VIP, repair=True).stderr
    kill(running)


def test_a_listing_that_breaks_off_repairs_nothing(target, audited, sandbox):
    tag_by_hand(sandbox, [f"stale{number}" for number in range(1_100)])
    target.run(VIP, counted(users(1)))
    sandbox.faults.add(method="GET", path="/api/named_users", skip=1, times=None, status=503)
    done = audited(VIP, {"max_retries": 0}, repair=True)
    assert (done.returncode, done.findings) == (1, [])
    assert target.run(VIP, counted(users(1))).requests == []


def test_an_audit_with_nothing_to_compare_fails(target, audited, sandbox, tmp_path):
    assert "nothing to audit" in audited(VIP, repair=True).stderr
    assert not (tmp_path / "ledger.db").exists()
    target.run(VIP, counted(users(1)))
    elsewhere = audited(VIP, {"api_url": sandbox.url.replace("127.0.0.1", "localhost")}, repair=True)
    assert elsewhere.returncode == 1
    assert "another `api_url`" in elsewhere.stderr
