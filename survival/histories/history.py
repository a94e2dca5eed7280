"""One history, all of it from a seed: runs, mishaps, edits, and an operator who follows the target's advice."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from survival import Broken, forbid
from survival.histories import observation
from survival.histories.choices import Consents, Erasures
from survival.histories.judge import Judge
from survival.histories.mishaps import Mishap
from survival.histories.observation import Snapshot
from survival.histories.once_judge import OnceJudge
from survival.histories.run import Run
from survival.histories.setup import MODES, Setup
from survival.histories.state_judge import StateJudge
from survival.histories.terminal import DAY, Result, Terminal
from survival.histories.warehouse import ROLES, Extract, Row, Table, Tap
from tests.target.harness import lines, state

_RUNS = 3, 6
_RUNS_TO_RECOVER = 6
_FIRST = "--allow-first-run"
_TYPES = [*MODES, "named_users", "named_users", "subscription_lists", "templated_push", "tags"]
_LIMITS = {"concurrency": 2, "max_rejected_percent": 100, "resync": True, "history_days": 0}
_OUTCOMES = "sent", "unchanged", "skipped", "removed", "rejected", "in_doubt", "unsent"


@dataclass
class Sync:
    judge: Judge
    tap: Tap
    tables: list[Table]
    consents: Consents | None
    has_only_removed: bool
    advice: str = ""
    """The errors of its last run."""

    @property
    def setup(self) -> Setup:
        return self.judge.setup

    @property
    def table(self) -> Table:
        return self.tables[self.setup.table]


class History:
    def __init__(self, seed: int, terminal: Terminal) -> None:
        self.story: list[str] = []
        self.counts: Counter[str] = Counter()
        self._dice = dice = Random(seed)
        self._terminal, self._sandbox = terminal, terminal.sandbox
        self._settings: dict[str, Any] = {
            "max_retries": dice.choice([0, 1]),
            "concurrency": dice.choice([1, 4]),
        }
        self._erasures = Erasures()
        kinds = [dice.choice(_TYPES)]
        if dice.random() < 0.4:
            kinds.append(
                dice.choice(["named_users", dice.choice([kind for kind in _TYPES if kind != kinds[0]])])
            )
        self._syncs = [self._draw_sync(slot, kind) for slot, kind in enumerate(kinds)]
        ids = {key for sync in self._syncs for table in sync.tables for key in table.ids}
        self._everyone = [Row(key).person(role) for key in sorted(ids) for role in ROLES]

    def play(self) -> None:
        """Raises `Broken`."""
        self._set_the_scene()
        mishap = Mishap.draw(self._dice) if self._dice.random() < 0.25 else Mishap()
        self._run(mishap, whole=True, first=self._dice.random() < 0.9)
        for _ in range(self._dice.randint(*_RUNS) - 1):
            self._between_runs()
            self._run(
                Mishap.draw(self._dice), whole=self._dice.random() < 0.2, first=self._is_advised(_FIRST, 0.7)
            )
        self._recover()

    def _draw_sync(self, slot: int, kind: str) -> Sync:
        setup = Setup.draw(self._dice, slot, kind)
        tap = Tap.FULL_TABLE if setup.mode == "mirror" else self._dice.choice(list(Tap))
        tables = [Table(self._dice, slot, version, tap) for version in (0, 1)]
        judge = OnceJudge(setup) if setup.fires else StateJudge(setup)
        is_chosen = setup.has_consent or kind == "subscription_lists"
        consents = Consents(judge, self._sandbox) if is_chosen else None
        self.story.append(
            f"The tap of {setup.known_as} {tap.value}. The sync is {json.dumps(setup.settings())}"
        )
        self.story += [f"It has the stream maps {setup.stream_maps()}"] * setup.filter
        self.counts[f"{kind} {setup.mode}"] += 1
        return Sync(judge, tap, tables, consents, setup.mode == "remove")

    def _set_the_scene(self) -> None:
        self._sandbox.reset()
        observation.prepare(self._sandbox)
        for person in self._everyone:
            self._sandbox.audience.add_named_user(person)
        for sync in self._syncs:
            for row in sync.table.rows.values():
                self._give_something_to_remove(sync, row)

    def _give_something_to_remove(self, sync: Sync, row: Row) -> None:
        person, place, value = sync.setup.fact(row)
        if not sync.has_only_removed or row.is_bad or not (user := self._sandbox.named_users.get(person)):
            return
        if sync.setup.type == "tags":
            user.tags.setdefault(place, set()).add(value)
        elif sync.setup.type == "subscription_lists":
            user.subscriptions.setdefault(value, set()).add(place.partition("_")[2])
        else:
            user.attributes[place] = value

    def _between_runs(self) -> None:
        dice = self._dice
        for sync in self._syncs:
            self._terminal.wait(60)
            if sync.consents and dice.random() < 0.6:
                self._tell("a choice", sync.consents.choose(dice, Snapshot.of(self._sandbox)))
            for _ in range(dice.randrange(4)):
                self._terminal.wait(60)
                if row := sync.table.edit():
                    self._give_something_to_remove(sync, row)
            steps = [self._follow_advice] * (dice.random() < 0.5)
            steps += [self._change_a_setting] * (dice.random() < (0.55 if sync.advice else 0.3))
            steps += [self._use_any_option] * (dice.random() < 0.06)
            for step in dice.sample(steps, len(steps)):
                step(sync)
        self._terminal.wait(60)
        rare = [self._wait_over_a_week, self._change_the_url, self._unsuppress, self._change_a_limit]
        for step in (step for step in rare if dice.random() < 0.03):
            step()

    def _change_a_setting(self, sync: Sync) -> None:
        old = sync.setup
        new = old.changed(self._dice, may_mirror=sync.tap is not Tap.LOG_BASED)
        if new.known_as != old.known_as and old.renamed_from:
            return  # The history may still be under the name before last.
        sync.judge.change(new)
        sync.has_only_removed &= new.mode == "remove"
        if sync.consents and old.kind_of_mode != new.kind_of_mode:
            sync.consents.start_afresh()
        before, after = ({**each.settings(), "stream_maps": each.stream_maps()} for each in (old, new))
        changes = {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}
        self._tell("a change of settings", f"{old.known_as} gets {json.dumps(changes)}")

    def _try_another_type(self, sync: Sync, extract: Extract) -> None:
        """One run under the same name, after which the mistake is put right."""
        setup = sync.setup
        other = Setup.draw(self._dice, setup.slot, self._dice.choice(sorted(MODES.keys() - {setup.type})))
        settings = replace(other, name=setup.name, table=setup.table).settings()
        result = self._terminal.attempt([settings], extract.text, _FIRST, **self._settings)
        self._tell("a change of type", f"{setup.known_as} is run as {other.type}: exit {result.code}", result)
        forbid("A history was used by a sync of another type", not result.code or len(result.writes))

    def _wait_over_a_week(self) -> None:
        self._terminal.wait(9 * DAY)
        for sync in self._syncs:
            sync.judge.wait_over_a_week()
        self._tell("a wait", "Nine days pass")

    def _change_the_url(self) -> None:
        """It is the same sandbox, but the target cannot know that."""
        url = self._sandbox.url
        self._settings["api_url"] = (
            url if "api_url" in self._settings else url.replace("127.0.0.1", "localhost")
        )
        for sync in self._syncs:
            sync.judge.move_to_another_airship()
            if sync.consents:
                sync.consents.start_afresh()
        self._tell("a change of settings", f"api_url becomes {self._settings['api_url']}")

    def _change_a_limit(self) -> None:
        name, value = self._dice.choice(list(_LIMITS.items()))
        self._settings[name] = value
        self._tell("a change of settings", f"{name} becomes {value}")

    def _unsuppress(self) -> None:
        if erased := sorted(self._erasures.erased):
            person = self._dice.choice(erased)
            self._operate("--unsuppress", person)
            del self._erasures.erased[person]

    def _is_advised(self, option: str, chance: float = 1) -> bool:
        return any(option in sync.advice for sync in self._syncs) and self._dice.random() < chance

    def _follow_advice(self, sync: Sync, *, gives_up: bool = False) -> None:
        if "--approve" in sync.advice:
            self._use(sync, "--approve")
        elif "--discard" in sync.advice:
            self._use(
                sync, "--discard" if gives_up else self._dice.choice(["--retry", "--retry", "--discard"])
            )
        elif "in doubt" in sync.advice and self._dice.random() < 0.5:
            self._use(sync, "--retry", "--in-doubt")

    def _use_any_option(self, sync: Sync) -> None:
        self._use(sync, self._dice.choice(["--approve", "--retry", "--discard"]))

    def _use(self, sync: Sync, option: str, *flags: str) -> None:
        if self._operate(option, sync.setup.known_as, *flags).code:
            return
        if option == "--approve":
            sync.judge.approve()
        elif option == "--retry":
            sync.judge.release(in_doubt=bool(flags))
        else:
            sync.judge.discard()

    def _operate(self, *flags: str) -> Result:
        result = self._terminal.attempt(
            self._configs(self._syncs), "", *flags, **self._top_level(self._syncs)
        )
        self._tell(flags[0], f"$ target-airship {' '.join(flags)}: exit {result.code}", result)
        forbid(f"{flags[0]} made requests", len(result.requests))
        return result

    def _recover(self) -> None:
        """With no further mishap, doing as the messages say must lead to a green run."""
        for attempt in range(_RUNS_TO_RECOVER):
            if attempt == 0 and self._was_green:
                return
            for sync in self._syncs:
                # A row that was kept under other stream maps cannot be retried, and has to be discarded.
                self._follow_advice(sync, gives_up=attempt >= _RUNS_TO_RECOVER // 2)
                if "Fix the rows" in sync.advice and attempt >= _RUNS_TO_RECOVER // 2:
                    sync.table.mend()
            self._terminal.wait(60)
            self._run(Mishap(), whole=attempt > 0, first=self._is_advised(_FIRST))
            if self._was_green:
                return
        raise Broken("Following the advice does not lead to a green run")

    def _run(self, mishap: Mishap, *, whole: bool, first: bool) -> None:
        extracts = [
            sync.table.extract(whole=whole or sync.setup.mode == "mirror", cut_off=mishap.tap_dies)
            for sync in self._syncs
        ]
        text = "".join(each.text for each in extracts) + ("" if mishap.tap_dies else lines(state()))
        flags = [_FIRST] * first + ["--dry-run"] * mishap.is_dry
        self._tell(
            "a run", f"$ target-airship {' '.join(flags)} < {' + '.join(map(str, extracts))}  {mishap}"
        )
        for sync in self._syncs * first:
            sync.judge.allow_first_run()
        before = Snapshot.of(self._sandbox)
        results = self._overlap(text, flags) if mishap.overlaps else [self._execute(text, flags, mishap)]
        after = Snapshot.of(self._sandbox)
        for result in results:
            self._tell(
                f"exit {result.code}", f"  exit {result.code}{', STATE' * result.passed_state}", result
            )
            _check_report(result, is_dry=mishap.is_dry)
        self._tell_effects(before, after)
        runs = {
            sync.judge: self._view(sync, extract, results, mishap, before, after)
            for sync, extract in zip(self._syncs, extracts, strict=True)
        }
        self._erasures.judge(runs, self._everyone, overlapped=mishap.overlaps)
        for sync in self._syncs:
            run = runs[sync.judge]
            if sync.consents:
                sync.consents.judge(run, self._erasures.excused)
            sync.judge.judge(run, self._erasures.excused, lambda: self._operate("--status").log)
            if run.is_green and run.rows and self._dice.random() < 0.03:
                self._try_another_type(sync, run.extract)
            if run.passed_state:
                sync.table.save_state()
            if not mishap.is_dry:
                sync.advice = " ".join(run.report.get("errors", []))
        self._was_green = all(run.is_green for run in runs.values())

    def _execute(self, text: str, flags: list[str], mishap: Mishap) -> Result:
        terminal, syncs, settings = self._terminal, self._configs(self._syncs), self._top_level(self._syncs)
        if mishap.at_statement:
            process = terminal.process(syncs, *flags, pause_at=mishap.at_statement, **settings)
            process.when_paused(lambda _: process.signal(mishap.signal))
            return terminal.finish(process, text)
        if mishap.signal:
            return terminal.interrupt(mishap.signal, syncs, text, *flags, at=mishap.fault, **settings)
        if mishap.fault:
            self._sandbox.faults.add(**mishap.fault)
        try:
            return terminal.attempt(syncs, text, *flags, **settings)
        finally:
            self._sandbox.faults.clear()

    def _overlap(self, text: str, flags: list[str]) -> list[Result]:
        """Two syncs run as two jobs, and a single one is started twice."""

        def run(job: int) -> Result:
            (folder := self._terminal.folder / f"job{job}").mkdir(exist_ok=True)
            terminal = Terminal(self._sandbox, folder, self._terminal.ledger_url)
            syncs = [self._syncs[job % len(self._syncs)]]
            return terminal.finish(
                terminal.process(self._configs(syncs), *flags, **self._top_level(syncs)), text
            )

        with ThreadPoolExecutor() as jobs:
            return list(jobs.map(run, (0, 1)))

    def _view(
        self,
        sync: Sync,
        extract: Extract,
        results: list[Result],
        mishap: Mishap,
        before: Snapshot,
        after: Snapshot,
    ) -> Run:
        name = sync.setup.known_as
        reports = [
            (report | {"ok": report["ok"] and not result.report["errors"]}, result.passed_state)
            for result in results
            for report in result.report.get("syncs", [])
            if report["name"] == name
        ]
        report, passed_state = max(
            reports, key=lambda each: (each[0]["ok"], each[1], each[0]["read"]), default=({}, False)
        )
        rejects = [line for result in results for line in result.rejects if line["sync"] == name]
        return Run(sync.setup, extract, before, after, report, rejects, passed_state, mishap)

    def _configs(self, syncs: list[Sync]) -> list[dict[str, Any]]:
        return [sync.setup.settings() for sync in syncs]

    def _top_level(self, syncs: list[Sync]) -> dict[str, Any]:
        maps = {stream: rules for sync in syncs for stream, rules in sync.setup.stream_maps().items()}
        return self._settings | ({"stream_maps": maps} if maps else {})

    def _tell(self, kind: str, line: str | None, result: Result | None = None) -> None:
        if line:
            self.counts[kind] += 1
            self.story.append(line)
        if result:
            noise = ("METRIC", "fields bound", "Meltano SDK")
            said = (each for each in result.log.splitlines() if not any(word in each for word in noise))
            self.story += [f"    | {each.rpartition(' | ')[2][:400]}" for each in said]

    def _tell_effects(self, before: Snapshot, after: Snapshot) -> None:
        effects = {
            "added": after.facts - before.facts,
            "removed": before.facts - after.facts,
            "fired": list((Counter(after.fired) - Counter(before.fired)).elements()),
            "uninstalled": after.uninstalled[len(before.uninstalled) :],
            "consent": after.consents.items() - before.consents.items(),
        }
        for kind, things in effects.items():
            if things:
                self._tell(kind, f"  {kind}: {', '.join(sorted(map(str, things)))}")


def _check_report(result: Result, *, is_dry: bool) -> None:
    forbid("A dry run made a request or passed STATE on", is_dry and (result.requests or result.passed_state))
    forbid("The settings were refused", result.code > 0 and not result.report and "stopped" not in result.log)
    for sync in result.report.get("syncs", []):
        outcomes = [sync[name] for name in _OUTCOMES]
        forbid("The counts do not add up", sum(outcomes) != sync["read"] + sync["from_ledger"] and sync)
    if result.report and result.code >= 0:
        forbid("The exit code and the report disagree", result.report["ok"] != (result.code == 0))
