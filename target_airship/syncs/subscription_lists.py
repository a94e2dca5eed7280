"""Named users' subscriptions, for each list and scope."""

import time
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from airship_client.errors import Denied
from airship_client.named_users import scopes_by_list
from airship_plugin.settings import setting
from target_airship.input.objects import Record
from target_airship.model import Change, Ending, Line, Novelty, Order, choice, opts_in
from target_airship.rows import identifiers as ids
from target_airship.rows import values
from target_airship.rows.binding import Binding
from target_airship.syncs import probes
from target_airship.syncs.api import (
    Access,
    Answer,
    Api,
    accepted_whole,
    airship_time,
    escaped,
)
from target_airship.syncs.base import MEMBERSHIP_MODES, Content, RowReader, RowSync
from target_airship.syncs.consent import consent_of
from target_airship.syncs.declaring import not_identifying
from target_airship.syncs.notes import Notes
from target_airship.syncs.removals import OCCURRED, as_requests, time_reader

_lists = values.list_of(values.trimmed(128), most=100)
_ITEMS = {"lists": _lists, "scopes": values.list_of(values.one_of(("app", "web", "email", "sms")), most=4)}

_TOPIC = ""


class SubscriptionLists(RowSync):
    """Airship keeps no date for a subscription, so sending one twice undoes whatever the person did in between.
    The ledger therefore notes each one that was sent, and whether it was we who ended it."""

    type = "subscription_lists"
    access = Access("nu")
    modes = MEMBERSHIP_MODES
    mode_must_be_given = True
    identifiers = {"named_user_id": ids.named_user_in_path()}
    fields = _ITEMS | OCCURRED
    key_fields = ("lists", "scopes")
    items_field = "lists"
    sends, order = Content.SUBSCRIPTIONS, Order.BY_SUBJECT
    options = not_identifying(
        {
            "initial": setting(
                "string",
                "`skip` takes the first whole model for already subscribed, as after another tool or a lost ledger.",
                enum=["send", "skip"],
                default="send",
            )
        }
    )

    @property
    def takes_removals(self) -> bool:
        return True

    def reader(self, binding: Binding, notes: Notes) -> RowReader:
        read_lists = binding.fields({"lists": _lists}, present=["lists"])
        read_both, read_time = binding.fields(_ITEMS, required=["scopes"]), time_reader(binding)

        def lines(record: Record) -> list[Line]:
            row = read_lists(record) and read_both(record)  # A row with no lists needs no scopes.
            return [
                Line(values.to_json(pair)) for pair in product(row.get("lists", ()), row.get("scopes", ()))
            ]

        read = binding.remembering(_ITEMS, lines)
        if self.mode == "remove":
            return as_requests(binding, read)
        if not binding.has("occurred"):
            return read
        return lambda record, user: [
            Line(line.item, occurred=read_time(record)) for line in read(record, user)
        ]

    @staticmethod
    def describe_item(item: str) -> dict[str, str]:
        return dict(zip(("list", "scope"), values.decode(item), strict=True))

    def share(self, change: Change) -> Hashable:
        return change.subject

    def batch_size(self, change: Change) -> int:
        return 100

    def reason_to_skip(self, change: Change) -> str | None:
        known = consent_of(change)
        if (
            change.occurred
            and known.choices.get(_TOPIC, 0) > _choice(change)
            and change.removes == opts_in(known.choices[_TOPIC])
        ):
            return "the person has chosen otherwise since its `occurred`"
        if not (change.removes or change.occurred) and 0 < change.kept_since <= known.declined_at:
            return "the person has asked to leave since the row first came"
        if (
            change.removes
            or self.mode == "stream"
            or not known.opted_in_at
            or change.occurred > known.opted_in_at
        ):
            return None
        has_returned = known.ending is Ending.REQUESTED and change.novelty is Novelty.RETURNED
        if known.ending is Ending.ROW_LEFT or has_returned:
            return None
        return "subscribed or recorded before, and may have left since; an `occurred` after that run subscribes again"

    def send(self, api: Api, batch: Sequence[Change]) -> Answer:
        user, changes = batch[0].subject, {change.item: change for change in batch}.values()
        # Look first: if the person has left by their own hand, a row that comes back must not bring them back.
        held = self._held(api, user) if any(change.removes for change in changes) else {}
        if held is None and all(change.removes for change in changes):
            answer = {}  # Airship has no such user, and the request would create one.
        else:
            answer = accepted_whole(
                api.post(f"/api/named_users/scoped/{escaped(user)}", {"scoped": _scoped(changes)})
            )
        for change in changes:
            self._note(change, held or {}, airship_time(api))
        return answer

    def _held(self, api: Api, user: str) -> Mapping[str, set[str]] | None:
        """The user's scopes for each list. None if there is no such user."""
        held = scopes_by_list(
            api.get(f"/api/subscription_lists/named_users/{escaped(user)}").get("subscription_lists", [])
        )
        return held if held or probes.user_exists(api, user) else None

    def _note(self, change: Change, held: Mapping[str, set[str]], now: int) -> None:
        known = consent_of(change)
        list_id, scope = values.decode(change.item)
        if change.occurred:
            known.choices = {_TOPIC: max(known.choices.get(_TOPIC, 0), _choice(change))}
        if not change.removes:
            known.opted_in_at, known.ending = now, Ending.NONE
        elif self.mode == "remove":
            # Also if we had ended it already: a row that merely comes back is no answer to a request to leave.
            was_ours = scope in held.get(list_id, ()) or known.ending is not Ending.NONE
            known.declined_at, known.ending = int(time.time()), Ending.REQUESTED if was_ours else Ending.NONE
        elif scope in held.get(list_id, ()):
            known.ending = Ending.ROW_LEFT

    def check(self, api: Api) -> Iterator[str]:
        probes.reach_named_users(api)
        if not (named := self.constants.get("lists")):
            yield "that its lists exist: they come from the rows"
            return
        try:
            present = [
                each["list_id"] for each in api.get("/api/subscription_lists").get("subscription_lists", [])
            ]
        except Denied:
            yield "that its lists exist: these credentials may not list them"
            return
        for list_id in named:
            probes.require("subscription list", list_id, present)


def _choice(change: Change) -> int:
    return choice(change.occurred, opts_in=not change.removes)


def _scoped(changes: Iterable[Change]) -> list[dict[str, Any]]:
    by_scope: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for change in changes:
        list_id, scope = values.decode(change.item)
        by_scope[scope]["unsubscribe" if change.removes else "subscribe"].append(list_id)
    return [{"scope": [scope], "subscription_lists": lists} for scope, lists in by_scope.items()]
