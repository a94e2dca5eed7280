"""The short form of `python -m survival`: each sync in each mode, and the tap, with the faults dealt round."""

import sys
from itertools import count, cycle, product
from random import Random

import pytest

from survival import __main__ as command
from survival import soak
from survival.campaign import Campaign, faults_for
from survival.cases import CASES, SEVERAL
from survival.faults import Fault
from survival.reference import Holdings
from survival.tap_trial import VARIANTS
from target_airship.syncs import TYPES

TAP_FAULTS = dict.fromkeys(faults_for("plain", on_postgresql=False))
DEALT = [
    *zip(CASES, cycle(Fault), strict=False),
    *zip(cycle(VARIANTS), TAP_FAULTS, strict=False),
    *product(SEVERAL, [Fault.KILL, Fault.OUTAGE, Fault.LOST_LEDGER]),
]
MOST_TRIES = 30


def test_every_mode_of_every_sync_type_has_a_case():
    modes = {(name, mode) for name, kind in TYPES.items() for mode in kind.modes}
    assert {(case.type, case.mode) for case in CASES} == modes


@pytest.mark.parametrize(("subject", "fault"), DEALT, ids=str)
def test_it_survives(postgres_server, subject, fault):
    campaign, place = Campaign(postgres_server), DEALT.index((subject, fault))
    on_postgresql = fault is Fault.LOST_LEDGER or place % 4 == 0
    # A first model that is only recorded makes no request to strike.
    rounds = [[]] * getattr(subject, "skips_first_model", False) + [[fault, Fault.KILL]]
    for tries in count():
        dice = Random(f"{place} {tries}")
        if failure := campaign.play_rounds(subject, rounds, dice, on_postgresql=on_postgresql):
            pytest.fail(failure, pytrace=False)
        if campaign.score.by_fault[fault]:
            break
        assert tries < MOST_TRIES, "The fault never landed."


@pytest.mark.usefixtures("postgres_server")  # To be skipped where there is none.
def test_the_command_fails_with_the_seed_that_replays_a_broken_trial(monkeypatch, capsys):
    monkeypatch.setattr(Holdings, "_expected", lambda _: {("nobody", "has this")})
    monkeypatch.setattr(sys, "argv", ["survival", "--seed", "6", "--runs", "1"])
    assert command.main() == 1
    assert "To replay it: python -m survival --seed 6 --runs 1" in capsys.readouterr().out


def test_a_pipeline_under_load_keeps_its_size():
    soak.judge(soak.soak(seconds=6, rate=200))
