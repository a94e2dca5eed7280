"""A ledger of format 1 opens by itself, and its syncs carry on where they were."""

import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from survival.histories.terminal import DAY, Terminal
from tests.histories import ledger_contents
from tests.histories.scenes import PROFILES, alerts, now, stopped_by_a_guard, subscribers, uninstalled
from tests.stored.scenes import (
    BY_NAME,
    CURRENT,
    DECIMAL_PROFILES,
    DELIVERED,
    IN_DOUBT,
    NEW,
    ORDINARY,
    PAID_ERASURES,
    READ_DIFFERENTLY,
    RECORDING,
    REJECTED,
    SETTLED,
    UNNAMED,
    UNNAMED_SCENE,
    UUID_PROFILES,
    UUID_TAGS,
    WAITING,
    Scene,
    given,
    touched,
)
from tests.target.harness import lines, record, schema, singer

MIRRORS = [scene for scene in ORDINARY if scene.is_mirror]
INCREMENTAL = [scene for scene in ORDINARY if not scene.is_mirror]
LENIENT = {"max_rejected_percent": 100}
on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


@pytest.fixture(params=["sqlite", "postgresql"])
def target(request, sandbox, tmp_path):
    """An hour after the ledger was written. Airship holds nothing, so it shows only what is sent from now on."""
    dump = Path(__file__).with_name(f"upgrade-1.{request.param}.sql").read_text()
    if request.param == "postgresql":
        database = request.getfixturevalue("postgres")
        database.execute(dump)
        url = database.url
    else:
        with closing(sqlite3.connect(tmp_path / "ledger.db")) as ledger:
            ledger.executescript(dump)
        url = f"sqlite:///{tmp_path}/ledger.db"
    with Terminal(sandbox, tmp_path, url) as terminal:
        terminal.wait(int(dump.split()[3]) + 3600 - time.time())
        yield terminal


def play(target, scenes, numbers, *flags, **how):
    return target.attempt([scene.sync for scene in scenes], given(scenes, numbers, **how), *flags, **LENIENT)


def sent_by_each(scenes, *results):
    return {scene.name: sorted(row for each in results for row in touched(scene, each)) for scene in scenes}


def each_sends(scenes, numbers):
    return {scene.name: numbers for scene in scenes}


def once_each(sent):
    """An email's row takes two requests, and only events and messages must not be repeated."""
    return {name: rows if BY_NAME[name].fires else sorted(set(rows)) for name, rows in sent.items()}


def assert_waiting_rows_go_once_released(target):
    results = [play(target, INCREMENTAL, [])]
    irreversible = [scene for scene in INCREMENTAL if scene.is_message or scene.name == "uninstall_remove"]
    assert sent_by_each(irreversible, *results) == each_sends(irreversible, [])
    for sync in results[0].report["syncs"]:
        if not sync["ok"]:
            target.operate(BY_NAME[sync["name"]].sync, "--retry", sync["name"])
    results.append(play(target, INCREMENTAL, []))
    assert results[-1].code == 0, results[-1].log
    # Format 1 kept nothing of an attribute list that was not uploaded.
    kept = [scene for scene in INCREMENTAL if scene.name != "scores_upsert"]
    assert once_each(sent_by_each(kept, *results)) == each_sends(kept, [WAITING])


@pytest.fixture
def audience(sandbox):
    """The users from whom something is to be taken, since nobody is created for that."""
    for name, numbers in {"remove": [WAITING, NEW], "mirror": DELIVERED}.items():
        for number in numbers:
            sandbox.audience.add_named_user(BY_NAME[f"clear_{name}"].user(number))
            subscriber = sandbox.audience.add_named_user(BY_NAME[f"news_{name}"].user(number))
            subscriber.subscriptions["newsletter"] = {"email"}


@on_sqlite  # The test of a kill does this on both.
def test_waiting_rows_are_not_lost_and_messages_and_uninstalls_wait_for_release(target, audience):
    assert_waiting_rows_go_once_released(target)


def test_rows_that_come_again_send_only_what_was_waiting_and_what_is_new(target, audience):
    result = play(target, INCREMENTAL, [*DELIVERED, REJECTED, WAITING, NEW])
    assert result.code == 0, result.log
    remembering = [
        scene
        for scene in INCREMENTAL
        if scene.fires or (scene.options["mode"] != "stream" and scene.name != "scores_upsert")
    ]
    assert once_each(sent_by_each(remembering, result)) == each_sends(remembering, [WAITING, NEW])


def test_a_mirror_removes_what_had_left_and_sends_what_was_waiting(target, sandbox, audience):
    result = play(target, MIRRORS, [*DELIVERED[:-1], REJECTED, WAITING])
    assert result.code == 0, result.log
    expected = {scene.name: [WAITING] if scene.fires else [DELIVERED[-1], WAITING] for scene in MIRRORS}
    assert sent_by_each(MIRRORS, result) == expected | {"members_mirror": [*DELIVERED[:-1], WAITING]}
    assert uninstalled(sandbox) == {BY_NAME["uninstall_mirror"].user(DELIVERED[-1])}


@on_sqlite
def test_a_mirror_drops_what_was_waiting_if_the_model_no_longer_wants_it(target, sandbox, audience):
    result = play(target, MIRRORS, DELIVERED)
    assert result.code == 0, result.log
    assert (uninstalled(sandbox), sandbox.pushes, sandbox.entrances) == (set(), [], [])
    assert BY_NAME["news_mirror"].user(DELIVERED[-1]) in subscribers(sandbox)
    assert not any(b'"remove"' in each.body and b"--2" in each.body for each in result.writes)


def test_a_message_in_doubt_stays_in_doubt_until_it_is_released(target):
    scenes = [scene for scene in INCREMENTAL if scene.is_message]
    assert sent_by_each(scenes, play(target, scenes, [IN_DOUBT, WAITING])) == each_sends(scenes, [WAITING])
    for scene in scenes:
        target.operate(scene.sync, "--retry", scene.name, "--in-doubt")
    assert sent_by_each(scenes, play(target, scenes, [])) == each_sends(scenes, [IN_DOUBT])


@on_sqlite
def test_rejected_rows_are_still_reported(target):
    scenes = [BY_NAME[name] for name in ("profiles_upsert", "tags_upsert", "events_upsert", "pushes_upsert")]
    result = play(target, scenes, [WAITING])
    assert {(line["sync"], str(line["key"])) for line in result.rejects} == {
        (scene.name, str(REJECTED)) for scene in scenes
    }


@on_sqlite
def test_a_waiting_message_never_goes_with_the_text_of_other_settings(target, sandbox):
    scene = BY_NAME["broadcasts_upsert"]
    edited = Scene(scene.name, {**scene.options, "body": "new {{ row.who }}"})
    play(target, [edited], [])
    target.attempt(edited.sync, "", "--retry", scene.name)
    play(target, [edited], [])
    play(target, [edited], [WAITING])
    assert alerts(sandbox) == [f"new {scene.user(WAITING)}"]


@pytest.mark.parametrize(("target", "quiet_runs"), [("sqlite", 1), ("postgresql", 0)], indirect=["target"])
def test_rows_that_are_now_read_differently_are_recorded_and_not_fired(target, quiet_runs):
    scenes = READ_DIFFERENTLY
    results = [play(target, [each for each in scenes if not each.is_mirror], []) for _ in range(quiet_runs)]
    results.append(play(target, scenes, DELIVERED, whole=True))
    assert sent_by_each(scenes, *results) == each_sends(scenes, [])
    assert results[-1].code == 0, results[-1].log
    later = play(target, scenes, [*DELIVERED, NEW], whole=True)
    assert sent_by_each(scenes, later) == each_sends(scenes, [NEW])


@on_sqlite
def test_a_new_row_in_the_first_run_fires_although_old_keys_are_read_differently(target):
    scenes = [scene for scene in READ_DIFFERENTLY if scene.name.startswith(("uuid", "decimal_key"))]
    result = play(target, scenes, [*DELIVERED, NEW], whole=True)
    assert sent_by_each(scenes, result) == each_sends(scenes, [NEW])


def test_keys_that_are_now_read_differently_send_and_remove_nothing(target):
    result = play(target, [UUID_PROFILES, UUID_TAGS, CURRENT], DELIVERED)
    assert (result.code, result.writes) == (0, [])


@on_sqlite
def test_a_row_under_an_upper_case_key_can_still_leave(target):
    row = {"id": UUID_TAGS.row(0)["id"], "_sdc_deleted_at": "2026-01-01T00:00:00Z"}
    text = lines(schema([*UUID_TAGS.row(0), *row], ["id"], UUID_TAGS.name), record(row, UUID_TAGS.name))
    assert touched(UUID_TAGS, target.run(UUID_TAGS.sync, text)) == [0]


@on_sqlite
def test_values_that_are_now_read_differently_uninstall_nobody(target, sandbox):
    play(target, [DECIMAL_PROFILES, PAID_ERASURES], DELIVERED)
    assert uninstalled(sandbox) == set()


def test_a_first_run_that_was_still_recording_goes_on_recording(target):
    assert play(target, [RECORDING], DELIVERED, whole=True).writes == []
    assert touched(RECORDING, play(target, [RECORDING], [*DELIVERED, NEW], whole=True)) == [NEW]


def test_users_whom_a_remove_sync_uninstalled_are_suppressed(target, sandbox):
    erased = [BY_NAME["uninstall_remove"].user(number) for number in DELIVERED]
    target.run(PROFILES, [{"named_user_id": name, "city": "Oslo"} for name in (*erased, "ann")])
    assert set(sandbox.named_users) == {"ann"}
    assert ledger_contents.traces(target.ledger_url, *erased) == set()


@on_sqlite
def test_what_format_1_lacks_of_an_identity_is_adopted_at_the_first_run(target, sandbox):
    model = given([UNNAMED_SCENE], DELIVERED)
    assert target.run(UNNAMED, model).writes == []
    other_job = {**UNNAMED, "values": {"group": "loyalty", "tags": "member"}}
    assert stopped_by_a_guard(target, other_job, model).says("`name`")
    elsewhere = {"api_url": f"{sandbox.url}/staging"}
    assert stopped_by_a_guard(target, UNNAMED, model, **elsewhere).says("api_url")


@on_sqlite
def test_a_subscription_counts_as_sent_at_the_upgrade(target, sandbox):
    scene, before_the_upgrade = BY_NAME["news_upsert"], now(DAY)
    target.wait(2 * DAY)

    def run(occurred):
        rows = [scene.row(0) | {"occurred": occurred}, scene.row(WAITING) | {"occurred": None}]
        return touched(scene, target.run(scene.sync, singer(rows, ["id"], scene.name), **LENIENT))

    assert run(before_the_upgrade) == [WAITING]
    target.wait(DAY)
    assert run(now()) == [0]


def test_a_kill_during_the_migration_loses_nothing(target, audience):
    kills, statement = 0, 1
    while True:
        process = target.process(CURRENT.sync, pause_at=statement)
        process.when_paused(lambda _, process=process: process.signal(signal.SIGKILL))
        if target.finish(process, given([CURRENT], DELIVERED)).code == 0:
            break
        kills, statement = kills + 1, statement * 3 // 2 + 1
    assert kills > 5
    assert_waiting_rows_go_once_released(target)
    assert play(target, READ_DIFFERENTLY, DELIVERED, whole=True).writes == []


def test_a_dry_run_shows_the_plan_and_leaves_the_ledger_as_it_is(target):
    before, scenes = ledger_contents.rows(target.ledger_url), [BY_NAME["pushes_upsert"], UUID_PROFILES]
    result = play(target, scenes, [*DELIVERED, WAITING, NEW], "--dry-run")
    assert [(sync["sent"], sync["unchanged"]) for sync in result.report["syncs"]] == [(2, 3), (2, 3)], (
        result.log
    )
    assert (result.requests, ledger_contents.rows(target.ledger_url)) == ([], before)


def test_status_shows_every_sync_and_the_rows_in_doubt(target):
    status = target.operate(CURRENT.sync, "--status")
    assert status.says(*(f"{scene.name} (" for scene in (*ORDINARY, *SETTLED, RECORDING)))
    assert status.says(BY_NAME["pushes_upsert"].user(IN_DOUBT))
