"""How `email_channels` and `sms_channels` read numbers and dates of consent, and how they send them."""

import pytest

from tests.target.harness import lines

SENDER = "12345"
SMS = {"type": "sms_channels", "values": {"sms_sender": SENDER}}
EMAIL = {
    "type": "email_channels",
    "columns": {f"commercial_opted_{way}": f"opted_{way}" for way in ("in", "out")},
}
NEVER = ["1970-01-01T00:00:00Z", "1970-01-01 08:00:00", "0001-01-01", "0000-00-00", "9999-12-31T23:59:59Z"]
NUMBER, ADDRESS = "15035550100", "ann@example.com"


def ann(opted_in=None, opted_out=None):
    return lines({"msisdn": NUMBER, "email_address": ADDRESS, "opted_in": opted_in, "opted_out": opted_out})


@pytest.mark.parametrize(
    ("given", "number"),
    [
        ("+1 (503) 555-0100", NUMBER),
        ("1.503.555.0100", NUMBER),
        (" +15035550100 ", NUMBER),
        (15035550100, NUMBER),
        (15035550100.0, NUMBER),
        ("+44 7700 900123", "447700900123"),
        ("+44 (0) 7700 900123", "447700900123"),
        ("44(0)7700-900123", "447700900123"),
        ("447700900123", "447700900123"),
        ("+47 400 00 000", "4740000000"),
    ],
)
def test_a_number_may_be_spelt_in_any_usual_way(target, sandbox, given, number):
    assert target.run(SMS, [{"msisdn": given, "opted_in": "2024-01-31"}]).counts == {"sent": 1}
    assert sandbox.audience.sms(number, SENDER).opt_in


@pytest.mark.parametrize(
    "given",
    [
        "(503) 555-0100",
        5035550100,
        "+1 555-0100",
        "4740000000",
        "07700 900123",
        "0044 7700 900123",
        "(0) 7700 900123",
        "+49 (030) 901820",
        "+1 503 555 0100 x12",
        "+1 503 555 0100, +1 503 555 0101",
        "1-800-FLOWERS",
        "1" * 16,
        "1503555010\N{FULLWIDTH DIGIT ZERO}",
        1.5e10 + 0.5,
        True,
    ],
)
def test_a_number_that_would_take_a_guess_is_rejected(target, given):
    result = target.fail(SMS, [{"msisdn": given, "opted_in": "2024-01-31"}])
    assert (result.counts, result.requests) == ({"rejected": 1}, [])
    assert "Column `msisdn`" in target.rejects[0]["reason"]


def test_a_date_of_consent_is_sent_in_utc_with_a_z(target):
    given = ann(opted_in="2024-01-31 10:30:00+01")
    (sms,), (email,) = target.run(SMS, given).writes, target.run({**EMAIL, "name": "email"}, given).writes
    assert sms.json["opted_in"] == email.json["channel"]["commercial_opted_in"] == "2024-01-31T09:30:00Z"


@pytest.mark.parametrize("never", NEVER)
def test_a_placeholder_opts_nobody_in(target, sandbox, never):
    assert target.run(SMS, ann(opted_in=never)).writes == []
    target.run({**EMAIL, "name": "email"}, ann(opted_in=never))
    assert sandbox.audience.by_address[ADDRESS].registration == {}


@pytest.mark.parametrize("never", NEVER)
def test_a_placeholder_opts_nobody_out(target, sandbox, never):
    target.run([SMS, {**EMAIL, "name": "email"}], ann(opted_in="2024-01-31", opted_out=never))
    assert sandbox.audience.sms(NUMBER, SENDER).opt_in
    assert sandbox.audience.by_address[ADDRESS].registration == {"commercial_opted_in": "2024-01-31T00:00:00"}


def test_an_opt_in_of_the_year_9999_does_not_outrank_an_opt_out(target, sandbox):
    syncs = [SMS, {**EMAIL, "name": "email"}]
    target.run(syncs, ann(opted_in="2024-01-31"))
    target.run(syncs, ann(opted_in="9999-12-31", opted_out="2024-02-01"))
    assert not sandbox.audience.sms(NUMBER, SENDER).opt_in
    assert sandbox.audience.by_address[ADDRESS].registration["commercial_opted_out"] == "2024-02-01T00:00:00"


def test_a_reason_that_airship_gives_under_errors_reaches_the_rejects_file(target, sandbox):
    sandbox.project.sms_senders = {"54321"}
    target.fail(SMS, ann(opted_in="2024-01-31"))
    assert f"not configured with the sender {SENDER}" in target.rejects[0]["reason"]
