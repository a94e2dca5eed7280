"""Enters each row's named user into the Sequences that have an API trigger."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from target_airship.input.objects import Record
from target_airship.model import Change
from target_airship.rows import dates, values
from target_airship.rows import identifiers as ids
from target_airship.rows.binding import Binding
from target_airship.syncs import messages
from target_airship.syncs.api import (
    Access,
    Answer,
    Api,
)
from target_airship.syncs.base import subjects
from target_airship.syncs.once import firing

_TRIGGER = {"triggering_id": ids.reference(256), "entrance_id": ids.reference(64)}


class SequenceTrigger(messages.MessageSync):
    type = "sequence"
    access = Access("jny", credentials=("client_id",))
    modes = firing("upsert", "mirror", "stream")
    identifiers = {"named_user_id": ids.named_user}
    fields = _TRIGGER | {"global_attributes": messages.global_attributes, "occurred": dates.moment}
    options = messages.PERSONALIZATION | messages.message_options(most=1000)

    def composer(self, binding: Binding) -> messages.Composer:
        read_trigger = binding.fields(_TRIGGER, required=["triggering_id"])
        read_personalization = messages.personalization(binding)

        def compose(record: Record, user: str) -> dict[str, Any]:
            found = read_personalization(record)
            return read_trigger(record) | ({"global_attributes": found} if found else {})

        return compose

    def share(self, change: Change) -> Hashable:
        return change.request

    def batch_size(self, change: Change) -> int:
        return 100

    def send(self, api: Api, batch: Sequence[Change]) -> Answer:
        audience = {"named_user": subjects(batch)}
        return self.fire(
            api, "/api/journeys/trigger", {"audience": audience, **values.decode(batch[0].request)}
        )

    def check(self, api: Api) -> Iterator[str]:
        yield "that a Sequence has its trigger: Airship does not say, even when sent one"
