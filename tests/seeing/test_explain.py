"""--explain."""

import pytest

from tests.seeing.cases import EMAILS, ERASE, NEWS, PROFILES, VIP, WELCOME, held_at, kill
from tests.target.harness import channel_id, counted, singer, users

CONSENT = {"commercial_opted_in": "2026-01-01"}


def test_it_says_what_each_sync_holds_and_when_that_was_sent(on_both, ask, sandbox):
    first = on_both.run([PROFILES, VIP, NEWS, WELCOME], counted(users(30, city="Oslo")))
    on_both.run([PROFILES, VIP], counted(users(29, start=1, city="Oslo")))
    before = len(sandbox.requests)
    held, left = (ask(VIP, explain=name).stderr for name in ("u1", "u0"))
    assert len(sandbox.requests) == before
    (request,) = (each for each in sandbox.traffic.find("POST", "/api/push") if b'"u1"' in each.body)
    assert f'key u1, {{"attributes":{{"city":"Oslo"}}}} (run {first.report["run"]})' in held
    assert f"operation {request.operation_id}, push " in held
    assert "vip (tags):\n  sent at 20" in held
    assert "list newsletter, scope email" in held
    assert sum(push.id in held for push in sandbox.pushes) == 1
    assert "u10" not in held
    assert "vip (tags):\n  history: accepted at 20" in left
    assert "remove group loyalty, tag vip" in left
    assert "knows nothing of `U1`" in ask(VIP, explain="U1").stderr


def test_it_tells_of_rows_that_are_rejected_unsent_recorded_or_in_doubt(on_both, ask, sandbox):
    on_both.run(PROFILES, [*users(1, city="x" * 300), *users(1, start=1, city="Oslo")])
    on_both.run(WELCOME | {"name": "skipped", "initial": "skip"}, counted(users(1)))
    sandbox.faults.add(method="POST", path="/api/push", when="after", drop="reset")
    on_both.fail(WELCOME, users(1))
    sandbox.faults.add(status=503, times=None)
    on_both.fail(VIP | {"mode": "upsert"}, users(1), max_retries=0)
    told = ask(VIP, explain="u0").stderr
    for part in (
        "rejected since",
        "longer than 255",
        "and never sent",
        "in doubt since",
        "unsent after a failure",
    ):
        assert part in told


def test_it_reads_beside_a_run_and_tells_what_that_has_in_flight(on_both, ask):
    running = held_at(on_both, WELCOME, singer(users(1)), "/api/push")
    assert "in doubt so far, in a run that is sending or has died" in ask(VIP, explain="u0").stderr
    kill(running)


def test_a_channel_address_or_number_is_found_however_it_is_spelt(on_both, ask):
    channel = channel_id(1).replace("1111", "abcd")
    texts = {"name": "texts", "type": "sms_channels", "values": {"sms_sender": "12345"}}
    on_both.run(EMAILS, [{"email_address": "Ann@Example.com", "named_user_id": "ann", **CONSENT}])
    on_both.run(texts, [{"msisdn": "15035550100", "named_user_id": "ann", "opted_in": "2026-01-01"}])
    on_both.run(VIP, counted([{"channel_id": channel}]))
    on_both.run(
        PROFILES, [{"named_user_id": "bob", "associate": {"channel_id": channel, "device_type": "web"}}]
    )

    def syncs_that_know(anyone):
        return [
            line.split()[0]
            for line in ask(VIP, explain=anyone).stderr.splitlines()[1:]
            if line.endswith("):")
        ]

    assert syncs_that_know(" ANN@example.COM") == ["emails"]
    assert syncs_that_know("+1 (503) 555-0100") == ["texts"]
    assert syncs_that_know(channel.upper()) == ["profiles", "vip"]
    assert syncs_that_know("ann") == ["emails", "texts"]
    assert "last known to be commercial_opted_in 2026-01-01T00:00:00Z" in ask(VIP, explain="ann").stderr


def test_of_an_erased_person_it_knows_only_that(on_both, ask):
    on_both.run(EMAILS, [{"email_address": "ann@example.com", "named_user_id": "ann", **CONSENT}])
    on_both.run(ERASE, [{"named_user_id": "ann"}])
    assert "`erase` uninstalled them" in ask(VIP, explain="ann").stderr
    told = ask(VIP, explain="Ann@example.com").stderr
    assert "`erase` uninstalled its named user" in told
    assert "Nothing in: emails, erase." in told


@pytest.mark.parametrize("anyone", ["", " ", "a\0b"])
def test_it_needs_an_id(ask, anyone):
    assert "--explain needs" in ask(VIP, explain=anyone).stderr


def test_an_id_is_only_text(on_both, ask):
    on_both.run(VIP, counted(users(2)))
    for anyone in ("u%", "u_", "' or ''='"):
        assert "knows nothing" in ask(VIP, explain=anyone).stderr
