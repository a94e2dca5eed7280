"""People opt out, opt in again and are erased, and no sync may go against their latest choice."""

import time
from collections.abc import Sequence
from random import Random

from airship_sandbox import Sandbox
from survival import forbid
from survival.histories.judge import Judge
from survival.histories.observation import Snapshot, in_slot
from survival.histories.run import Run
from survival.histories.setup import SMS_SENDER, Fact
from survival.histories.state_judge import StateJudge
from survival.histories.warehouse import address, number, row_id


class Erasures:
    def __init__(self) -> None:
        self.erased: dict[str, set[Judge]] = {}
        """Each with the syncs that may bring them back, by seeing them live again."""
        self.excused: set[str] = set()
        """Everyone whom a sync was ever due to uninstall, and other syncs may therefore skip."""

    def judge(self, runs: dict[Judge, Run], everyone: Sequence[str], *, overlapped: bool) -> None:
        before, after = next((run.before, run.after) for run in runs.values())
        self._let_return(runs)
        touched = {
            fact.person for run in runs.values() if run.setup.names_users for fact in (*run.added, *run.fired)
        }
        created = (after.users - before.users) | {
            person for _, person in after.consents.keys() - before.consents
        }
        forbid("Somebody was brought back after their erasure", (touched | created) & self.erased.keys())

        uninstallers = [judge for judge in runs if isinstance(judge, StateJudge) and judge.setup.uninstalls]
        due = {
            each: [judge for judge in uninstallers if judge.may_uninstall(runs[judge], each)]
            for each in everyone
        }
        uninstalled = after.uninstalled[len(before.uninstalled) :]
        forbid("Somebody was uninstalled who was not due", [each for each in uninstalled if not due[each]])
        forbid("An uninstall did not come last", not overlapped and after.users.intersection(uninstalled))
        self.excused |= {person for person, judges in due.items() if judges}
        for person in uninstalled:
            self.erased.setdefault(person, {judge for judge in due[person] if judge.setup.mode != "remove"})
        for judge in (judge for judge in uninstallers if judge.setup.mode == "remove"):
            if runs[judge].is_green:
                rows = runs[judge].rows.values()
                named = {row.person(judge.setup.role) for row in rows if judge.setup.is_live(row)}
                missed = named - set(after.uninstalled)
                forbid("A green run left an erasure undone", missed)
                self.erased |= {person: set() for person in named & self.erased.keys()}

    def _let_return(self, runs: dict[Judge, Run]) -> None:
        for person, judges in list(self.erased.items()):
            rows = ((judge.setup, row) for judge in judges for row in judge.usable_rows(runs[judge]))
            if any(setup.is_live(row) and row.person(setup.role) == person for setup, row in rows):
                del self.erased[person]


class Consents:
    """For one sync of subscriptions, addresses or numbers."""

    def __init__(self, judge: StateJudge, sandbox: Sandbox) -> None:
        self._judge = judge
        self._people = sandbox.people
        self._confirmed: set[Fact] = set()
        """Subscriptions that the target knows to have arrived. Of others, it cannot know that anyone ended them."""
        self._sent_at: dict[Fact, float] = {}
        self._refused: set[Fact] = set()
        self._chosen_in_airship: dict[str, tuple[bool, float]] = {}

    def start_afresh(self) -> None:
        self._confirmed.clear()
        self._refused.clear()

    def choose(self, dice: Random, airship: Snapshot) -> str | None:
        """Somebody changes their mind in Airship. Says who, and how."""
        if self._judge.setup.has_consent:
            kind = self._judge.setup.type
            consents = sorted(
                (person, is_in) for (each, person), is_in in airship.consents.items() if each == kind
            )
            return self._change_consent(*dice.choice(consents)) if consents else None
        facts = sorted(fact for fact in self._confirmed | self._refused if fact.person in airship.users)
        return self._change_subscription(dice.choice(facts)) if facts else None

    def _change_consent(self, person: str, was_in: bool) -> str:
        people = self._people
        if self._judge.setup.type == "email_channels":
            (people.unsubscribe_from_email if was_in else people.subscribe_to_email)(address(person))
        else:
            (people.text_stop if was_in else people.text_join)(number(person), SMS_SENDER)
        self._chosen_in_airship[person] = not was_in, time.time()
        self._judge.opted_out.add(person)
        return f"{person} opts {'out' if was_in else 'in'}"

    def _change_subscription(self, fact: Fact) -> str:
        leaves = fact not in self._refused
        act = self._people.unsubscribe if leaves else self._people.subscribe
        act(fact.person, fact.value, [fact.place.partition("_")[2]])
        self._refused ^= {fact}
        self._confirmed.discard(fact)
        self._judge.peoples_own.add(fact)
        return f"{'unsubscribes' if leaves else 'subscribes'}: {fact}"

    def judge(self, run: Run, erasable: set[str]) -> None:
        forbid("Somebody was sent an opt-in text", run.after.opt_in_texts)
        if run.setup.has_consent:
            self._judge_consents(run)
        else:
            self._judge_subscriptions(run, erasable)

    def _judge_consents(self, run: Run) -> None:
        setup, usable = run.setup, self._judge.usable_rows(run)
        # An opt-out stands, even if its row is dropped and comes back without it.
        self._judge.opted_out |= {row.person(setup.role) for row in run.rows.values() if row.opted_out}
        for (kind, person), is_in in run.after.consents.items():
            if kind != setup.type:
                continue
            chose_in, chose_at = self._chosen_in_airship.get(person, (True, 0))
            rows = [row for row in usable if row.id == row_id(person)]
            if is_in and not run.before.consents.get((kind, person)):
                consented = (row.opted_in > max(row.opted_out, 0 if chose_in else chose_at) for row in rows)
                forbid("Somebody was opted in against their latest choice", not any(consented) and person)
            if not is_in:
                forbid(
                    "Somebody was opted out for no row", run.before.consents.get((kind, person)) and not rows
                )
                self._judge.opted_out.add(person)
            row = run.rows.get(row_id(person))
            if is_in and row and run.dealt_with_its_input and setup.matches(row):
                objected = row.person(setup.role) == person and row.opted_out >= max(row.opted_in, chose_at)
                forbid("An opt-out was not sent", objected and person)

    def _judge_subscriptions(self, run: Run, erasable: set[str]) -> None:
        setup = run.setup
        self._refused = {fact for fact in self._refused if fact.person not in erasable}
        for fact in run.added & self._refused:
            rows = (row for row in self._judge.usable_rows(run) if setup.fact(row) == fact)
            asked_again = setup.occurred and any(row.opted_in > self._sent_at[fact] for row in rows)
            allowed = asked_again or setup.mode == "stream"
            forbid("Somebody was subscribed again against their will", not allowed and str(fact))
        self._refused -= run.added
        self._sent_at |= dict.fromkeys(run.added, time.time())
        if not run.is_dry:
            kept = set(in_slot(setup.slot, run.after.facts)) & self._sent_at.keys()
            is_sure = run.is_green and setup.kind_of_mode == "keep"
            asked = {setup.fact(row) for row in run.rows.values() if setup.is_live(row)}
            self._confirmed = (self._confirmed | asked) & kept if is_sure else set()
