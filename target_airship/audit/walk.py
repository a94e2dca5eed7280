"""Going through Airship's users and the ledger's lines side by side, with one person in memory at a time."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from heapq import merge
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import msgspec

from airship_client.client import Client
from airship_client.named_users import read_named_users
from target_airship.audit.comparison import Comparison, Finding, Profile, Standard
from target_airship.ledger import auditing
from target_airship.ledger.database import Database
from target_airship.rows.values import to_json
from target_airship.syncs.tags import Tags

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


def walk(
    db: Database, audience: Audience, standard: Standard
) -> Iterator[tuple[str, Comparison, list[Finding]]]:
    """Each user whom either side knows. Call it in a transaction."""
    sources = standard.scope.sources
    of_tags = [sync_id for sync_id, source in sources.items() if source.state.type == Tags.type]
    in_motion = auditing.subjects_in_motion(db, list(sources), since=standard.settled_before)
    facts: Iterator[tuple[str, int, Any]] = merge(
        ((user, _PROFILE, profile) for user, profile in audience.users),
        ((line.subject, _LINE, line) for line in auditing.lines_by_subject(db, list(sources))),
        ((user, _IN_MOTION, None) for user in in_motion),
        ((user, _PROBLEM, None) for user in auditing.subjects_with_problems(db, of_tags)),
        key=itemgetter(0),
    )
    for user, theirs in groupby(facts, itemgetter(0)):
        known: tuple[list[Any], ...] = ([], [], [], [])
        for _, kind, fact in theirs:
            known[kind].append(fact)
        comparison = Comparison(standard, known[_LINE], is_in_motion=bool(known[_IN_MOTION]))
        profile = _decode(known[_PROFILE][-1]) if known[_PROFILE] else None
        yield user, comparison, list(comparison.findings(profile, has_problem=bool(known[_PROBLEM])))
