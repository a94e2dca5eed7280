"""--explain: what each sync holds for one named user, channel, address or number, and what became of their rows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from airship_plugin.errors import Failure
from target_airship.commands.output import say
from target_airship.configure import locate
from target_airship.ledger.consents import Consents
from target_airship.ledger.database import Database
from target_airship.ledger.dossier import Dossier, Person
from target_airship.ledger.suppressions import Suppressions
from target_airship.ledger.sync_ledger import SyncLedger, known_syncs
from target_airship.ledger.tables import Status
from target_airship.model import KEYLESS, Consent, Outcome, Standing, opts_in, time_of
from target_airship.reporting.files import timestamp
from target_airship.rows import identifiers as ids
from target_airship.rows.errors import BadValue
from target_airship.signals import Stop
from target_airship.state import SyncState
from target_airship.syncs import TYPES
from target_airship.syncs.named_users import NamedUsers

_MOST_SHOWN = 200
_STANDINGS = {
    Standing.REJECTED: "rejected",
    Standing.IN_DOUBT: "in doubt",
    Standing.FAILED: "unsent after a failure",
    Standing.INTERRUPTED: "unsent after Ctrl-C",
    Standing.GUARDED: "unsent, and waiting for a decision",
    Standing.RELEASED: "unsent, and released for the next run",
}


def explain(config: Mapping[str, Any], stop: Stop, anyone: str) -> None:
    person = _person(anyone)
    with locate(config, stop).for_reading() as db, db.transaction(writes=False):
        ledgers = known_syncs(db, config["app_key"])
        told = [*_suppression(db, config["app_key"], person, ledgers)]
        silent = []
        for ledger in ledgers:
            story = _Story(ledger, person)
            if found := [f"  {line}" for line in story.lines()]:
                told += [f"{ledger.name} ({story.type}):", *found]
            else:
                silent.append(ledger.name)
    if not told:
        say(f"The ledger ({db.name}) knows nothing of `{anyone}`. Named user IDs are case-sensitive.")
        return
    for line in [f"What the ledger ({db.name}) knows of `{anyone}`:", *told]:
        say(line)
    if silent:
        say(f"Nothing in: {', '.join(silent)}.")


def _person(anyone: str) -> Person:
    try:
        given = ids.identifier(anyone.encode(errors="replace").decode())
    except BadValue:
        given = None
    if not given:
        raise Failure("--explain needs a named user's ID, a channel ID, an email address or a phone number.")
    spellings, channel = [given], None
    with suppress(BadValue):
        spellings.append(ids.msisdn(given) or given)
    for convert in (ids.uuid, ids.email_address):
        with suppress(BadValue):
            channel = (convert(given) or given).encode().lower().decode()  # Only ASCII, as in SQL.
    return Person(list(dict.fromkeys(spellings)), channel)


def _suppression(db: Database, app_key: str, person: Person, ledgers: Sequence[SyncLedger]) -> Iterator[str]:
    if found := next(filter(None, map(Suppressions(db, app_key).find, person.spellings)), None):
        sync = next((f"`{each.name}`" for each in ledgers if each.id == found.sync_id), "a forgotten sync")
        whom = "them" if found.hash == found.user_hash else "its named user"
        did = "uninstalled" if found.is_certain else "may have uninstalled"
        yield (
            f"Suppressed since {timestamp(found.at)}, when {sync} {did} {whom}. Every sync skips their rows. "
            "--unsuppress ends that."
        )


class _Story:
    """One sync's part of the answer."""

    def __init__(self, ledger: SyncLedger, person: Person) -> None:
        state = SyncState.of(ledger)
        self.type = state.type
        self._removes = state.identity.get("mode") == "remove"
        self._has_consent = TYPES[self.type].sends.has_consent
        self._person = person
        self._dossier = Dossier(ledger, person, _MOST_SHOWN)
        self._consents = Consents(ledger.db, ledger.app_key)

    def lines(self) -> Iterator[str]:
        dossier = self._dossier
        held = dossier.lines(may_link_channels=self.type == NamedUsers.type)
        for told in (
            [self._line(each) for each in held],
            [self._problem(each) for each in dossier.problems()],
            [self._open_change(*each) for each in dossier.open_changes()],
            [self._entry(each) for each in dossier.history()],
        ):
            yield from told
            if len(told) == _MOST_SHOWN:
                yield f"(those are the latest {_MOST_SHOWN})"

    def _line(self, line: Any) -> str:
        at, what = timestamp(line.at), self._which(line)
        if line.status == Status.RECORDED:
            return f"recorded at {at}, and never sent: {what}"
        if line.body and line.body.startswith("{"):  # Any other body only repeats the subject.
            what += f", {line.body}"
        if line.status == Status.DRIFTED:
            return f"sent at {at}, and due again since a repair found that Airship lacks it: {what}"
        if line.status == Status.UNCERTAIN:
            return f"Airship may or may not have this, noted at {at}: {what}"
        # For these a line is stored as well when the person's own choice made the sync skip the request.
        verb = "sent or skipped" if self._has_consent else "removed" if self._removes else "sent"
        lapsed = "; its row has failed `where` since" * (line.status == Status.LAPSED)
        told = f"{verb} at {at}: {what}{lapsed}{_traces(run=line.run, operation=line.operation_id)}"
        if self._has_consent:
            (consent,) = self._consents.of([(line.subject, line.item)]).values()
            told += "".join(f"; {each}" for each in _choices(consent))
        return told

    def _problem(self, problem: Any) -> str:
        since, why = timestamp(problem.since or problem.at), f". {problem.reason}" * bool(problem.reason)
        what = f"{problem.action} {self._which(problem)}"
        return f"{_STANDINGS[problem.standing]} since {since}: {what}{why}{_traces(run=problem.run)}"

    def _open_change(self, change: Any, outcome: Outcome) -> str:
        what = f"{change.action} {self._which(change)}"
        return f"{_in_words(outcome)} so far, in a run that is sending or has died: {what}"

    def _entry(self, entry: Any) -> str:
        what, why = f"{entry.action} {self._which(entry)}", f". {entry.reason}" * bool(entry.reason)
        traces = _traces(run=entry.run, operation=entry.operation_id, push=entry.push_id)
        return f"history: {_in_words(Outcome(entry.outcome))} at {timestamp(entry.at)}: {what}{why}{traces}"

    def _which(self, row: Any) -> str:
        parts = TYPES[self.type].describe_item(item) if (item := getattr(row, "item", "")) else {}
        if row.subject and row.subject != self._person.spellings[0]:
            parts["identifier"] = row.subject
        if row.key and not row.key.startswith(KEYLESS):
            parts["key"] = row.key
        return ", ".join(f"{name} {part}" for name, part in parts.items()) or "a row with no key"


def _choices(consent: Consent) -> Iterator[str]:
    if consent.opted_in_at:
        yield f"last opted in by the target at {timestamp(consent.opted_in_at)}"
    for topic, choice in consent.choices.items():
        yield f"last known to be {topic}opted_{'in' if opts_in(choice) else 'out'} {timestamp(time_of(choice))}"


def _traces(**ids_by_name: str | None) -> str:
    known = ", ".join(f"{name} {each}" for name, each in ids_by_name.items() if each)
    return f" ({known})" if known else ""


def _in_words(outcome: Outcome) -> str:
    return outcome.name.lower().replace("_", " ")
