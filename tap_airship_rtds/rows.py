"""An event → a row. This is the one definition of a row, whichever way it is then written."""

from datetime import UTC, datetime
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Raw

from tap_airship_rtds.events import (
    Attributes,
    Body,
    Campaigns,
    Device,
    Event,
    Experiment,
    ListChanges,
    Push,
    User,
    decode_field,
)
from tap_airship_rtds.message_text import MessageText, message_text

SCHEMA: dict[str, Any] = msgspec.json.decode((files("tap_airship_rtds.schemas") / "events.json").read_bytes())

if TYPE_CHECKING:
    Row = Any
    SparseRow = Any
else:
    Row = msgspec.defstruct("Row", [(name, Any, None) for name in SCHEMA["properties"]], gc=False)
    SparseRow = msgspec.defstruct("SparseRow", [], bases=(Row,), omit_defaults=True)
    """Is written without its null columns."""

_NUMBERS = (int, Raw)
_NO_USER, _NO_DEVICE, _NO_ATTRIBUTES = User(), Device(), Attributes()
_NO_BODY, _NO_PUSH, _NO_CAMPAIGNS = Body(), Push(), Campaigns()
_NO_EXPERIMENT, _NO_LISTS, _NO_MESSAGE = Experiment(), ListChanges(), MessageText()
_FLAGS: dict[str | bool | None, bool] = {"true": True, "false": False, True: True, False: False}


def flatten(event: Event, line: bytes, row_type: type[Row]) -> Row:
    """One positional call in the schema's order, because naming each column takes three times as long."""
    user, device, body = event.user or _NO_USER, event.device or _NO_DEVICE, event.body or _NO_BODY
    occurred, processed = event.occurred, event.processed
    attributes = device.attributes or _NO_ATTRIBUTES
    trigger, last = body.triggering_push or _NO_PUSH, body.last_delivered or _NO_PUSH
    # All from one push, so that a message's ID is never mixed with the variant of the push that led to it.
    push = body if body.push_id or body.group_id or trigger is _NO_PUSH else trigger
    experiment = event.experiments or _NO_EXPERIMENT
    variant = experiment.variant_id if push.variant_id is None else push.variant_id
    lists = body.subscription_lists or _NO_LISTS
    name, title, text = (
        message_text(body.payload) if body.payload and event.type == "PUSH_BODY" else _NO_MESSAGE
    )
    url = body.properties and body.properties.get("original_url")
    return row_type(
        # Envelope
        f"{event.id}",
        event.type,
        None if event.offset is None else f"{event.offset}",
        occurred if occurred is None or occurred.tzinfo is UTC else _in_utc(occurred),
        processed if processed is None or processed.tzinfo is UTC else _in_utc(processed),
        # Identity
        user.named_user_id or device.named_user_id or device.named_user,
        user.contact_id,
        device.channel,
        device.device_type,
        device.delivery_address,
        attributes.app_package_name,
        attributes.app_version,
        attributes.device_os,
        attributes.device_model,
        attributes.locale_language_code,
        attributes.locale_country_code,
        attributes.iana_timezone,
        _FLAGS.get(attributes.push_opt_in),
        # Attribution
        push.push_id,
        push.group_id,
        None if variant is None else f"{variant}",
        push.experiment_id or event.experiment_id or experiment.experiment_id,
        (push.campaigns or _NO_CAMPAIGNS).categories,
        push.group_id is not None,
        # body_triggering_push_*
        trigger.push_id,
        trigger.group_id,
        None if trigger.variant_id is None else f"{trigger.variant_id}",
        (trigger.campaigns or _NO_CAMPAIGNS).categories,
        trigger.time and _in_utc(trigger.time),
        # body_last_delivered_*
        last.push_id,
        last.group_id,
        None if last.variant_id is None else f"{last.variant_id}",
        (last.campaigns or _NO_CAMPAIGNS).categories,
        last.time and _in_utc(last.time),
        # The rest of the body
        body.session_id,
        body.name,
        body.value if type(body.value) in _NUMBERS else None,
        body.properties,
        body.source,
        body.transaction,
        body.customer_id,
        body.interaction_id,
        body.interaction_type,
        body.alerting,
        body.type,
        body.app_defined_id,
        body.button_id,
        body.button_description,
        body.button_group,
        body.duration,
        body.time_sent and _in_utc(body.time_sent),
        body.time_expired and _in_utc(body.time_expired),
        body.resource,
        body.payload,
        body.trimmed,
        body.event_type,
        body.identifiers,
        body.status,
        body.reason,
        body.open_tracking,
        body.click_tracking,
        body.decay,
        body.scope,
        # Found deeper in the body
        lists.enrolled if body.enrolled is None else body.enrolled,
        lists.canceled if body.canceled is None else body.canceled,
        body.current if type(body.current) is list else None,
        decode_field(url, str) if url else None,
        name,
        title,
        text,
        Raw(line),
    )


def _in_utc(time: datetime) -> datetime | None:
    """PostgreSQL refuses zones that JSON allows, such as +20:00."""
    try:
        return time if time.tzinfo is UTC else time.astimezone(UTC)
    except OverflowError:
        return None
