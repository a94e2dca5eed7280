"""A few random histories, and proof that their judges can object. `python -m survival.histories` plays more."""

import pytest

from survival.histories.stage import Stage
from survival.histories.terminal import Terminal

HISTORIES_IN_A_TEST = 8


@pytest.mark.parametrize("first_seed", range(0, 16, HISTORIES_IN_A_TEST))
def test_no_history_breaks_a_rule(postgres_server, first_seed):
    with Stage(postgres_server) as stage:
        for seed in range(first_seed, first_seed + HISTORIES_IN_A_TEST):
            if failure := stage.play(seed):
                pytest.fail(str(failure), pytrace=False)


class Amnesiac(Terminal):
    """Starts each run with an empty ledger."""

    def attempt(self, syncs, given, *flags, **settings):
        self.ledger_url = f"sqlite:///{self.folder}/{len(list(self.folder.iterdir()))}.db"
        return super().attempt(syncs, given, *flags, allow_first_run=True, **settings)


class Careless(Terminal):
    """Pays no heed to `where`."""

    def config(self, syncs, **settings):
        return super().config([sync | {"where": None} for sync in syncs], **settings)


class Lossy(Terminal):
    """Drops whatever an earlier run left unsent."""

    def attempt(self, syncs, given, *flags, **settings):
        for sync in syncs:
            super().attempt(syncs, "", "--discard", sync.get("name", sync["stream"]), **settings)
        return super().attempt(syncs, given, *flags, **settings)


class Hasty(Terminal):
    """Sends waiting messages and uninstalls that nobody released."""

    def attempt(self, syncs, given, *flags, **settings):
        for sync in syncs:
            super().attempt(syncs, "", "--retry", sync.get("name", sync["stream"]), **settings)
        return super().attempt(syncs, given, *flags, **settings)


@pytest.mark.parametrize(
    ("flawed", "seed", "objection"),
    [
        (Amnesiac, 56, "sent twice"),
        (Amnesiac, 157, "against their will"),
        (Careless, 40, "what no row asks for"),
        (Lossy, 23, "was lost"),
        (Hasty, 22, "not due"),
    ],
)
def test_a_flawed_target_is_found_out(postgres_server, flawed, seed, objection):
    """Each seed shows its flaw. If the drawing changes, this searches on for another."""
    with Stage(postgres_server, flawed) as stage:
        failures = (stage.play(each) for each in range(seed, seed + 400))
        assert any(failure and objection in failure.rule for failure in failures)
