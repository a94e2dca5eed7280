"""An event → a row. This is the one definition of a row, whichever way it is then written."""

from importlib.resources import files
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Raw

from tap_airship_rtds.events import Body, Device, Event, Push

SCHEMA: dict[str, Any] = msgspec.json.decode((files("tap_airship_rtds.schemas") / "events.json").read_bytes())

if TYPE_CHECKING:
    Row = Any
else:
    Row = msgspec.defstruct("Row", [(column, Any, None) for column in SCHEMA["properties"]], gc=False)

_NUMBERS = (int, Raw)


def flatten(event: Event, line: bytes) -> Row:
    row = Row()
    row.id = str(event.id)
    row.type = event.type
    row.offset = None if event.offset is None else str(event.offset)
    row.occurred = event.occurred
    row.processed = event.processed
    row.raw = Raw(line)
    if event.device:
        _add_device(row, event.device)
    if user := event.user:
        row.named_user_id = user.named_user_id or row.named_user_id
        row.contact_id = user.contact_id
    if event.body:
        _add_pushes(row, event.body)
        _add_details(row, event.body)
    row.from_automation = row.body_group_id is not None
    return row


def _add_device(row: Row, device: Device) -> None:
    row.named_user_id = device.named_user_id
    row.device_channel = device.channel
    row.device_type = device.device_type
    row.device_delivery_address = device.delivery_address
    if attributes := device.attributes:
        row.device_app_package_name = attributes.app_package_name
        row.device_app_version = attributes.app_version
        row.device_os = attributes.device_os
        row.device_model = attributes.device_model
        row.device_locale_language_code = attributes.locale_language_code
        row.device_locale_country_code = attributes.locale_country_code
        row.device_iana_timezone = attributes.iana_timezone


def _add_pushes(row: Row, body: Body) -> None:
    # All from one push, so that a message's ID is never mixed with the variant of the push that led to it.
    push = body if body.push_id or body.group_id else body.triggering_push or body
    row.body_push_id = push.push_id
    row.body_group_id = push.group_id
    row.body_experiment_id = push.experiment_id
    row.body_variant_id, row.body_campaign_categories = _labels(push)
    if trigger := body.triggering_push:
        row.body_triggering_push_id = trigger.push_id
        row.body_triggering_push_group_id = trigger.group_id
        row.body_triggering_push_time = trigger.time
        row.body_triggering_push_variant_id, row.body_triggering_push_campaign_categories = _labels(trigger)
    if last := body.last_delivered:
        row.body_last_delivered_push_id = last.push_id
        row.body_last_delivered_group_id = last.group_id
        row.body_last_delivered_time = last.time
        row.body_last_delivered_variant_id, row.body_last_delivered_campaign_categories = _labels(last)


def _labels(push: Push) -> tuple[str | None, list[str] | None]:
    variant, campaigns = push.variant_id, push.campaigns
    return None if variant is None else str(variant), campaigns.categories if campaigns else None


def _add_details(row: Row, body: Body) -> None:
    row.body_session_id = body.session_id
    row.body_name = body.name
    row.body_value = body.value if type(body.value) in _NUMBERS else None
    row.body_properties = body.properties
    row.body_source = body.source
    row.body_transaction = body.transaction
    row.body_customer_id = body.customer_id
    row.body_interaction_id = body.interaction_id
    row.body_interaction_type = body.interaction_type
    row.body_alerting = body.alerting
    row.body_type = body.type
    row.body_app_defined_id = body.app_defined_id
    row.body_button_id = body.button_id
    row.body_button_description = body.button_description
    row.body_button_group = body.button_group
    row.body_duration = body.duration
    row.body_time_sent = body.time_sent
    row.body_time_expired = body.time_expired
    row.body_resource = body.resource
    row.body_payload = body.payload
    row.body_trimmed = body.trimmed
    row.body_event_type = body.event_type
    row.body_identifiers = body.identifiers
