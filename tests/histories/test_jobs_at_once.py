"""Two jobs on one ledger, one of which runs from start to end in the middle of the other."""

from survival.histories.terminal import Terminal
from target_airship.plan.planner import Planner
from tests.histories.scenes import ERASE, FIRST, PROFILES, VIP, names, tagged
from tests.target.harness import counted, singer, users


def run_another_job(target, sync, rows):
    (folder := target.folder / "another").mkdir()
    with Terminal(target.sandbox, folder, target.ledger_url).process(sync, FIRST) as process:
        process.feed([singer(rows).encode()])
        assert process.end().code == 0


def test_a_run_that_may_have_brought_back_an_erased_user_fails_and_names_them(target, sandbox):
    def erase_the_last_user(request):
        run_another_job(target, {**ERASE, "name": "erase"}, users(1, 2))

    sandbox.faults.add(path="/api/named_users/u0", hook=erase_the_last_user)
    result = target.attempt(PROFILES, users(3, city="Oslo"), concurrency=1)
    assert "u2" not in sandbox.named_users or (result.code, result.says("u2")) == (1, True)


def test_two_mirrors_at_once_do_not_each_leave_a_tag_to_the_other(target, sandbox, monkeypatch):
    """No request is made between comparing and removing, so only the planner can mark that moment."""
    first, second = ({**VIP, "name": name} for name in ("first", "second"))
    target.first_run([first, second], counted(users(3)))
    compare = Planner.compare

    def compare_and_be_overtaken(planner):
        compare(planner)
        run_another_job(target, second, counted(users(2)))

    with monkeypatch.context() as meanwhile:
        meanwhile.setattr(Planner, "compare", compare_and_be_overtaken)
        target.run(first, counted(users(2)))
    assert tagged(sandbox) == names(2)
