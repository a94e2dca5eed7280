"""Going through Airship's users and the ledger's lines side by side, with only a few people in memory at a time."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from heapq import merge
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import msgspec

from airship_client.client import Client
from airship_client.named_users import read_named_users
from target_airship.audit.comparison import Comparison, Finding, Kind, Profile, Standard
from target_airship.ledger import auditing
from target_airship.ledger.database import Database
from target_airship.ledger.suppressions import Suppressions
from target_airship.rows.values import to_json

Judged = tuple[str, Comparison, list[Finding]]

_USERS_AT_A_TIME = 200
_PROFILE, _LINE, _IN_MOTION, _PROBLEM = range(4)

_decode = msgspec.json.Decoder(Profile, float_hook=Decimal).decode


class Audience:
    """Airship's named users. It is read before the ledger, so that the ledger has every send that it can show."""

    def __init__(self, scratch: Database) -> None:
        self.users = auditing.SortedUsers(scratch)
        self.count = 0
        self.shows_json = False

    def read(self, client: Client, meanwhile: Callable[[], None]) -> None:
        users = read_named_users(client)
        while some := list(islice(users, _USERS_AT_A_TIME)):
            meanwhile()
            self.users.add(
                [(user.id, to_json(Profile(user.tags, user.attributes, user.subscriptions))) for user in some]
            )
            self.count += len(some)
            self.shows_json = self.shows_json or any("#" in key for user in some for key in user.attributes)


def walk(db: Database, app_key: str, audience: Audience, standard: Standard) -> Iterator[Judged]:
    """Each user whom either side knows. Call it in a transaction."""
    users, suppressions = _judged(db, audience, standard), Suppressions(db, app_key)
    return _sparing_the_erased(users, suppressions) if suppressions.any() else users


def _sparing_the_erased(users: Iterator[Judged], suppressions: Suppressions) -> Iterator[Judged]:
    """Their lines are gone, so their tags look extra for as long as Airship still lists them."""
    while some := list(islice(users, _USERS_AT_A_TIME)):
        suspects = [(user, "") for user, _, findings in some if any(not each.line for each in findings)]
        erased = suppressions.among(suspects, is_user=True) if suspects else set()
        for user, comparison, findings in some:
            if (user, "") in erased:
                findings = [each if each.line else each._replace(kind=Kind.ERASED) for each in findings]
            yield user, comparison, findings


def _judged(db: Database, audience: Audience, standard: Standard) -> Iterator[Judged]:
    sources = standard.scope.sources
    in_motion = auditing.subjects_in_motion(db, list(sources), since=standard.settled_before)
    facts: Iterator[tuple[str, int, Any]] = merge(
        ((user, _PROFILE, profile) for user, profile in audience.users),
        ((line.subject, _LINE, line) for line in auditing.lines_by_subject(db, list(sources))),
        ((user, _IN_MOTION, None) for user in in_motion),
        ((user, _PROBLEM, sync_id) for user, sync_id in auditing.subjects_with_problems(db, list(sources))),
        key=itemgetter(0),
    )
    for user, theirs in groupby(facts, itemgetter(0)):
        known: tuple[list[Any], ...] = ([], [], [], [])
        for _, kind, fact in theirs:
            known[kind].append(fact)
        comparison = Comparison(
            standard, known[_LINE], is_in_motion=bool(known[_IN_MOTION]), troubled=known[_PROBLEM]
        )
        profile = _decode(known[_PROFILE][-1]) if known[_PROFILE] else None
        yield user, comparison, list(comparison.findings(profile))
