"""Tags on named users or channels. Tags that the sync did not add are never touched."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from typing import Any

from airship_client.errors import Denied, Invalid
from target_airship.input.objects import Record
from target_airship.model import Change, Line, Order
from target_airship.rows import identifiers as ids
from target_airship.rows import values
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadValue
from target_airship.rows.profile import tag_list
from target_airship.syncs import probes
from target_airship.syncs.api import (
    Access,
    Answer,
    Api,
    Refused,
    accepted_whole,
    is_about_a_tag_group,
)
from target_airship.syncs.audiences import any_device_type, tag_audience
from target_airship.syncs.base import MEMBERSHIP_MODES, Content, RowReader, RowSync, subjects
from target_airship.syncs.notes import Notes
from target_airship.syncs.removals import OCCURRED, as_requests

_MOST_SUBJECTS = 1000
_MOST_TAGS = 100
_FEW_SUBJECTS = 100

_group_name = values.trimmed(128)


def _group(value: Any) -> str | None:
    if (name := _group_name(value)) and name.startswith("ua_"):
        raise BadValue("is one of Airship's own tag groups, which start with `ua_`", value)
    return name


class Tags(RowSync):
    """An item is [endpoint, group, tag], and a body is how that endpoint names the subject."""

    type = "tags"
    access = Access("nu", other_scope=", or `chn` for channels")
    modes = MEMBERSHIP_MODES
    mode_must_be_given = True
    identifiers = {"named_user_id": ids.named_user, "channel_id": ids.uuid}
    fields = {"group": _group, "tags": tag_list, "device_type": any_device_type}
    removal_fields = OCCURRED
    companions = {"device_type": "channel_id"}
    key_fields = ("group", "tags")
    items_field = "tags"
    sends, order = Content.TAGS, Order.BY_ITEM

    @property
    def takes_removals(self) -> bool:
        return True

    @property
    def patterns(self) -> list[tuple[str | None, str | None]]:
        """Each (group, tag) that it can name. None stands for whichever a row has."""
        return [(self.constants.get("group"), tag) for tag in self.constants.get("tags", [None])]

    def reader(self, binding: Binding, notes: Notes) -> RowReader:
        read_fields = binding.fields(self.fields, required=["group"], present=["tags"])
        for_users = binding.identifier == "named_user_id"
        # It keeps no lines, so only this tells an audit whose tags they are.
        if for_users and self.mode == "stream":
            notes.tags += [each for each in self.patterns if each not in notes.tags]

        def lines(record: Record) -> list[Line]:
            row = read_fields(record)
            endpoint = "named_users" if for_users else "channels"
            audience = "named_user_id" if for_users else tag_audience(row.get("device_type"))
            return [
                Line(values.to_json([endpoint, row["group"], tag]), audience) for tag in row.get("tags", ())
            ]

        read = binding.remembering(self.fields, lines)
        return as_requests(binding, read) if self.mode == "remove" else read

    @staticmethod
    def describe_item(item: str) -> dict[str, str]:
        _, group, tag = values.decode(item)
        return {"group": group, "tag": tag}

    def share(self, change: Change) -> Hashable:
        return change.action, change.item, change.request

    def batch_size(self, change: Change) -> int:
        return _MOST_SUBJECTS

    def regroup(self, batches: list[list[Change]]) -> list[list[Change]]:
        """The tags that few have may take fewer requests subject by subject."""
        small = [batch for batch in batches if len(batch) < _FEW_SUBJECTS]
        if len(small) < 2 or len(by_subject := _by_subject([*chain.from_iterable(small)])) >= len(small):
            return batches
        return [batch for batch in batches if len(batch) >= _FEW_SUBJECTS] + by_subject

    def send(self, api: Api, batch: Sequence[Change]) -> Answer:
        # Half of a batch that was split may have some of a subject's tags and not others.
        is_one_tag = len({change.item for change in batch}) == 1
        for part in [batch] if is_one_tag else _by_subject(batch):
            self._post(api, part)
        return {}

    def _post(self, api: Api, batch: Sequence[Change]) -> None:
        first, items = (
            batch[0],
            [values.decode(item) for item in dict.fromkeys([change.item for change in batch])],
        )
        endpoint, group, _ = items[0]
        tags = {group: [tag for _, _, tag in items]}
        request = {"audience": {first.request: subjects(batch)}, "remove" if first.removes else "add": tags}
        try:
            accepted_whole(api.post(f"/api/{endpoint}/tags", request))
        except (Invalid, Denied) as error:
            if is_about_a_tag_group(error):
                raise Refused(error.reason) from None
            raise

    def check(self, api: Api) -> Iterator[str]:
        by_channel = self.settings.get("identifier") == "channel_id" or self.settings.get("columns", {}).get(
            "channel_id"
        )
        (probes.reach_channels if by_channel else probes.reach_named_users)(api)
        yield probes.DEFINITIONS


def _by_subject(changes: Sequence[Change]) -> list[list[Change]]:
    """Batches of one action in one tag group, in each of which every subject has the same tags."""
    own: dict[Hashable, list[Change]] = defaultdict(list)
    for change in changes:
        own[change.subject, change.action, change.request, *values.decode(change.item)[:2]].append(change)
    alike: dict[Hashable, list[list[Change]]] = defaultdict(list)
    for each in own.values():
        for start in range(0, len(each), _MOST_TAGS):
            some = each[start : start + _MOST_TAGS]
            alike[some[0].action, some[0].request, frozenset(change.item for change in some)].append(some)
    return [
        [*chain.from_iterable(group[start : start + _MOST_SUBJECTS])]
        for group in alike.values()
        for start in range(0, len(group), _MOST_SUBJECTS)
    ]
