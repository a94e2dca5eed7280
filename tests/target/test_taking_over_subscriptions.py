"""A model that another tool has synced can hold people who unsubscribed long ago."""

import pytest

from tests.target.harness import counted, users

NEWS = {"name": "news", "type": "subscription_lists", "values": {"lists": "newsletter", "scopes": "email"}}


def subscribers(sandbox):
    return {name for name, user in sandbox.named_users.items() if user.subscriptions}


@pytest.mark.parametrize("mode", ["upsert", "mirror"])
def test_the_first_whole_model_can_be_taken_for_subscribed(on_both, sandbox, mode):
    sync = {**NEWS, "mode": mode}
    assert "`initial: skip`" in on_both.fail(sync, counted(users(3)), allow_first_run=False).error
    sync["initial"] = "skip"
    assert "first run is not finished" in on_both.fail(sync, users(2, _row_count=3)).error
    assert on_both.run(sync, counted(users(3))).requests == []
    on_both.run(sync, counted(users(4)))
    assert subscribers(sandbox) == {"u3"}


def test_a_row_that_was_only_recorded_is_unsubscribed_when_it_leaves(target, sandbox):
    sync = {**NEWS, "mode": "mirror", "initial": "skip"}
    sandbox.audience.add_named_user("u2").subscriptions["newsletter"] = {"email"}
    for rows in (3, 2):
        target.run(sync, counted(users(rows)))
    assert subscribers(sandbox) == set()
