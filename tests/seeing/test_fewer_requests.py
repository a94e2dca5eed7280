"""Work that would take many requests, or much memory or room, if it were done in the obvious way."""

import re

import pytest

from target_airship.commands.options import OPTIONS
from target_airship.ledger.outbox import Outbox
from tests.seeing.cases import PROFILES, SCORES, VIP
from tests.target.harness import counted, users

OWN_TAGS = VIP | {"key": ["named_user_id"], "values": {"group": "loyalty"}, "max_removed_percent": 100}


def uploaded(sandbox):
    (only,) = sandbox.lists.values()
    return only.uploads, only.rows


def test_changed_only_uploads_the_rows_that_differ_and_else_nothing(on_both, sandbox):
    model = users(50, points=1)
    on_both.run(SCORES, model)
    assert on_both.run(SCORES, model).requests == []
    model[7]["points"] = 2
    assert on_both.run(SCORES, [*model, *users(1, start=50, points=3)]).counts == {"sent": 2, "unchanged": 49}
    assert uploaded(sandbox) == (2, [["u7", "2"], ["u50", "3"]])


def test_changed_only_compares_with_what_airship_accepted(target, sandbox):
    target.run(SCORES, users(30, points=1))
    model = [*users(1, points=2), *users(1, start=1, points="many"), *users(28, start=2, points=1)]
    sandbox.lists.fail_with = "failure"
    target.fail(SCORES, model)
    sandbox.lists.fail_with = None
    assert target.run(SCORES, model).counts == {"sent": 1, "rejected": 1, "unchanged": 28}
    model[1]["points"] = 5
    target.run(SCORES, model)
    assert uploaded(sandbox)[1] == [["u1", "5"]]


def test_changed_only_sends_a_value_back_after_an_upload_that_may_have_arrived(target, sandbox):
    user = sandbox.audience.add_named_user("u0")
    target.run(SCORES, users(1, points=1))
    sandbox.faults.add(method="PUT", when="after", status=503)
    target.fail(SCORES, users(1, points=2), max_retries=0)
    target.run(SCORES, users(1, points=1))
    assert (uploaded(sandbox)[0], user.attributes) == (3, {"points": 1})


def test_a_run_that_a_list_would_have_shortened_says_so(target, monkeypatch):
    monkeypatch.setattr("target_airship.syncs.named_users._WORTH_A_LIST", 20)
    assert "changed_only" not in target.run(PROFILES, users(19, points=1)).log
    assert "changed_only" in target.run(PROFILES, users(20, points=2)).log
    with_tags = PROFILES | {"attributes": ["points"], "tag_groups": ["crm"]}
    assert "changed_only" not in target.run(with_tags, users(20, points=3, crm=["a"])).log


@pytest.mark.parametrize(
    ("count", "tags_of", "requests"),
    [
        (50, lambda user: [f"{user}-{tag}" for tag in range(40)], 50),
        (300, lambda user: [f"{user}-{tag}" for tag in range(40)], 300),
        (300, lambda user: ["all", f"third-{user % 3}"], 4),
        (150, lambda user: ["all", *(f"{user}-{tag}" for tag in range(5))], 151),
        (60, lambda user: [f"bit-{bit}" for bit in range(6) if user >> bit & 1], 6),
    ],
    ids=["own", "own, over a page", "shared", "both", "overlapping"],
)
def test_tags_go_by_user_or_by_tag_whichever_takes_fewer_requests(target, sandbox, count, tags_of, requests):
    model = [{"named_user_id": f"u{user}", "tags": tags_of(user)} for user in range(count)]
    assert len(target.run(OWN_TAGS, counted(model)).requests) <= requests
    found = {name: user.tags["loyalty"] for name, user in sandbox.named_users.items()}
    assert found == {row["named_user_id"]: set(row["tags"]) for row in model if row["tags"]}
    assert len(target.run(OWN_TAGS, counted([row | {"tags": []} for row in model])).requests) <= requests
    assert not any(user.tags for user in sandbox.named_users.values())


def test_a_page_of_wide_rows_is_bounded_in_bytes(on_both, sandbox, monkeypatch):
    monkeypatch.setattr("target_airship.ledger.database._CHARACTERS_AT_A_TIME", 5_000)
    pages, sizes = Outbox.pages, []

    def measured(outbox, actions):
        for page in pages(outbox, actions):
            sizes.append(sum(len(change.request) for change in page))
            yield page

    monkeypatch.setattr(Outbox, "pages", measured)
    on_both.run(PROFILES, [*users(40, city="x"), *users(60, start=40, city="x" * 250, plan="y" * 250)])
    assert len(sandbox.named_users) == 100
    assert max(sizes) <= 5_000 < sum(sizes)


@pytest.mark.parametrize("way", ["--forget", "leaving"])
def test_a_ledger_gives_back_the_room_of_what_it_forgets(target, ask, tmp_path, way):
    def size():
        return sum(path.stat().st_size for path in tmp_path.glob("ledger.db*") if path.is_file())

    sync, tags = OWN_TAGS, [f"{number}" + "x" * 100 for number in range(10)]
    target.run(sync, counted(users(2_000, tags=tags)))
    full = size()
    if way == "--forget":
        ask(sync, forget="vip")
    else:
        target.run(sync, counted(users(1, tags=tags)), history_days=0)
    assert size() < full / 4


def test_help_groups_the_options_by_what_they_are_for(target):
    _, *parts = re.split(r"^(\w.*):$", target.command(VIP, "--help").stdout, flags=re.MULTILINE)
    groups = {
        title: re.findall(r"^  (--[\w-]+)", text, re.MULTILINE)
        for title, text in zip(parts[::2], parts[1::2], strict=True)
    }
    assert list(groups) == ["Options", *OPTIONS]
    assert groups["Seeing what happened"] == ["--status", "--explain", "--history", "--audit", "--repair"]
    assert "--config" in groups["Options"]
    named = [name for names in groups.values() for name in names]
    assert len(named) == len(set(named))
