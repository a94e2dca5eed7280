"""Named users' subscriptions, for each list and scope."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product

from airship_client.errors import Denied
from target_airship.input.objects import Record
from target_airship.rows import identifiers as ids
from target_airship.rows import values
from target_airship.rows.binding import Binding
from target_airship.syncs import probes
from target_airship.syncs.base import Access, Api, Entry, Kind, Line, RowReader, RowSync, accepted

_lists = values.list_of(values.trimmed(128), most=100)


class SubscriptionLists(RowSync):
    type = "subscription_lists"
    kind = Kind.MEMBERSHIP
    access = Access("nu")
    modes = ("mirror", "upsert", "remove", "stream")
    mode_must_be_given = True
    identifiers = {"named_user_id": ids.named_user_in_path()}
    fields = {
        "lists": _lists,
        "scopes": values.list_of(values.one_of(("app", "web", "email", "sms")), most=4),
    }
    key_fields = ("lists", "scopes")
    items_field = "lists"
    takes_removals = True

    def reader(self, binding: Binding) -> RowReader:
        read_lists = binding.fields({"lists": _lists}, present=["lists"])
        read_both = binding.fields(self.fields, required=["scopes"])

        def lines(record: Record) -> list[Line]:
            found = read_lists(record) and read_both(record)  # A row with no lists needs no scopes.
            pairs = product(found.get("lists", ()), found.get("scopes", ()))
            return [(values.to_json(pair), "", 0, "") for pair in pairs]

        return binding.remembering(self.fields, lines)

    def share(self, entry: Entry) -> Hashable:
        return entry.subject

    def batch_size(self, entry: Entry) -> int:
        return 100

    def send(self, api: Api, batch: Sequence[Entry]) -> None:
        changes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for item, removes in {entry.item: entry.removes for entry in batch}.items():
            list_id, scope = values.decode(item)
            changes[scope]["unsubscribe" if removes else "subscribe"].append(list_id)
        scoped = [{"scope": [scope], "subscription_lists": lists} for scope, lists in changes.items()]
        accepted(api.post(f"/api/named_users/scoped/{probes.escaped(batch[0].subject)}", {"scoped": scoped}))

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
