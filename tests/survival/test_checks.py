"""The proof is worth something only if each of its checks can fail."""

import json
import sqlite3
from contextlib import closing, nullcontext
from random import Random

import pytest

from survival import Broken, processes, soak
from survival.cases import Case
from survival.ledgers import SQLiteLedger
from survival.processes import Ending, Process
from survival.reference import reference_for
from survival.source import Source, is_bad
from survival.tap_trial import Loader
from survival.target_trial import TargetTrial

BAD_ROWS = {str(row) for row in range(100) if is_bad(row)}
PUSHES = Case("templated_push", "upsert", {"initial": "send"})


class Round:
    """A reference that has been offered a model, and what a right target would make of that."""

    def __init__(self, case):
        self.case = case
        self.source = Source(Random(1), updates=True, deletes=case.acts_on_deletes)
        self.reference = reference_for(case, self.source, set())
        self.reference.offer()

    @property
    def right(self):
        return sorted({self.case.fact(*row) for row in self.source.model.items() if not is_bad(row[0])})

    def end(self, held, in_doubt=(), rejected=BAD_ROWS, may_doubt=False):
        self.reference.check_harmless(held, may_doubt=may_doubt)
        self.reference.check_complete(held, set(in_doubt), rejected)

    def next(self):
        self.end(before := self.right)
        self.source.change()
        self.reference.offer()
        return before


@pytest.mark.parametrize("case", [Case("tags", "mirror"), PUSHES], ids=str)
def test_a_lost_row_is_noticed(case):
    with pytest.raises(Broken, match="Lost"):
        (played := Round(case)).end(played.right[1:])


@pytest.mark.parametrize("case", [Case("tags", "mirror"), PUSHES], ids=str)
def test_a_bad_row_that_is_not_listed_is_noticed(case):
    with pytest.raises(Broken, match="not in the rejects file"):
        (played := Round(case)).end(played.right, rejected=set())


def test_a_wrong_removal_is_noticed_even_in_a_run_that_died():
    played = Round(Case("tags", "mirror"))
    before = played.next()
    stays = next(fact for fact in before if fact in played.right)
    with pytest.raises(Broken, match="Wrongly removed"):
        played.reference.check_harmless([fact for fact in before if fact != stays], may_doubt=True)


@pytest.mark.parametrize("may_doubt", [False, True])
def test_a_subscription_may_stay_ended_only_if_its_ending_was_in_doubt(may_doubt):
    played = Round(Case("subscription_lists", "mirror"))
    before = played.next()
    played.end(after := played.right, may_doubt=may_doubt)
    played.source.change_back()
    played.reference.offer()
    with nullcontext() if may_doubt else pytest.raises(Broken, match="Lost"):
        played.end([fact for fact in before if fact in after])


def test_a_removal_that_never_happens_is_noticed():
    played = Round(Case("tags", "mirror"))
    with pytest.raises(Broken, match="Not removed"):
        played.end(played.next() + played.right)


def test_part_of_a_list_is_noticed():
    with pytest.raises(Broken, match="no whole model"):
        (played := Round(Case("static_list", "mirror"))).end(played.right[:5])


def test_a_repeated_push_is_noticed_whatever_the_fault():
    with pytest.raises(Broken, match="Repeated"):
        (played := Round(PUSHES)).end(played.right + played.right[:1], may_doubt=True)


def test_an_event_may_be_repeated_only_after_a_fault_that_leaves_doubt():
    (played := Round(Case("custom_events", "upsert"))).end(played.right * 2, may_doubt=True)
    with pytest.raises(Broken, match="Repeated"):
        (played := Round(Case("custom_events", "upsert"))).end(played.right * 2)


def test_a_push_to_the_first_model_is_noticed():
    with pytest.raises(Broken, match="not new"):
        (played := Round(Case("templated_push", "upsert"))).end(played.right[:1])


def test_doubt_excuses_a_push_only_after_a_fault_that_can_cause_it():
    (played := Round(PUSHES)).end(played.right[1:], in_doubt={0}, may_doubt=True)
    with pytest.raises(Broken, match="In doubt for no reason"):
        (played := Round(PUSHES)).end(played.right[1:], in_doubt={0})


def test_a_real_target_is_caught_when_its_ledger_and_bookmark_are_taken_away(sandbox, tmp_path):
    ledger = SQLiteLedger(tmp_path)
    trial = TargetTrial(Random(1), sandbox, tmp_path, [PUSHES], ledger)
    trial.play([[]])
    ledger.path.unlink()
    trial.source.bookmark = 0
    with pytest.raises(Broken, match="not new"):
        trial.play([[]])


def test_a_damaged_ledger_is_noticed(tmp_path):
    ledger = SQLiteLedger(tmp_path)
    with closing(sqlite3.connect(ledger.path)) as database:
        database.execute("create table rows as select zeroblob(50000)")
    ledger.check()
    ledger.path.write_bytes(ledger.path.read_bytes()[:20000])
    with pytest.raises(Broken, match="damaged"):
        ledger.check()


@pytest.mark.parametrize(("code", "stderr"), [(1, "ERROR\nTraceback (most recent call last):"), (-11, "")])
def test_a_traceback_or_a_silent_failure_is_noticed(code, stderr):
    with pytest.raises(Broken):
        Ending(code, b"", stderr).require_decent()


def test_a_hang_is_noticed(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "HANG_SECONDS", 0.1)
    config = {"api_url": sandbox.url, "app_key": "key", "access_token": "token", "syncs": [PUSHES.settings]}
    with Process("target", tmp_path, config) as waiting_for_input, pytest.raises(Broken, match="hung"):
        waiting_for_input.end()


@pytest.mark.parametrize(
    ("output", "complaint"),
    [
        ("a 2", "ran ahead"),
        ("a a b 2", "Repeated"),
        ("a 1 a", "Sent again"),
        ("a b 1", "behind"),
        ("a 1", "Lost"),
    ],
)
def test_each_way_for_the_tap_to_go_wrong_is_noticed(output, complaint):
    """A letter is an event's record, and a digit is the STATE that covers so many."""
    events, loader = [("a", "1"), ("b", "2")], Loader()
    messages = [
        {"type": "STATE", "value": {"bookmarks": {"events": {"replication_key_value": word}}}}
        if word.isdigit()
        else {"type": "RECORD", "record": {"id": word}}
        for word in output.split()
    ]
    with pytest.raises(Broken, match=complaint):
        loader.load(
            "".join(json.dumps(each) + "\n" for each in messages).encode(), events, ended_by_itself=True
        )
        loader.check_complete(events)


@pytest.mark.parametrize("growing", ["tap_mb", "target_mb", "keys", "history"])
def test_a_pipeline_that_grows_is_noticed(growing):
    flat = {"tap_mb": 70, "target_mb": 80, "keys": 100, "history": 100, "ledger_mb": 1}
    soak.judge([soak.Sample(events, **flat) for events in range(100, 900, 100)])
    with pytest.raises(Broken):
        soak.judge([soak.Sample(events, **flat | {growing: 2 * events}) for events in range(100, 900, 100)])
