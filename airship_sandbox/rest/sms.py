"""SMS channels. Each is a pair: a person's number, and the sender that texts it."""

import uuid
from typing import Annotated, Any

from msgspec import UNSET, Meta, field

from airship_sandbox.airship import Airship
from airship_sandbox.clock import rest_time
from airship_sandbox.errors import Refusal, invalid
from airship_sandbox.rest.access import audience
from airship_sandbox.rest.registration import Locale, check_extras, look_up, tag_channel
from airship_sandbox.rest.tags import TagChanges
from airship_sandbox.rest.values import Msisdn, read_time, stored_time
from airship_sandbox.routing import Call, Reply, Route, done
from airship_sandbox.shapes import Omittable, Strict
from airship_sandbox.state.audience import Channel, sms_address
from airship_sandbox.state.messages import OptInText


class Unsuccessful(Refusal):
    """Registering and updating give their reason under `errors`, and no code."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(status)
        self.envelope = {"ok": False, "errors": reason}


class Number(Strict):
    msisdn: Msisdn
    sender: Annotated[str, Meta(min_length=1)]


class Update(Locale, kw_only=True):
    msisdn: Msisdn
    sender: str
    opted_in: Omittable[str] = UNSET

    def __post_init__(self) -> None:
        if self.opted_in is not UNSET:
            read_time(self.opted_in)


class Register(Update, kw_only=True):
    attributes: dict[str, Any] = field(default_factory=dict)
    tag_operations: Omittable[TagChanges] = UNSET


class Tagging(TagChanges, kw_only=True):
    audience: Number


def register(airship: Airship, call: Call) -> Reply:
    """Creates the channel, or updates the one that has this number. Without `opted_in`, it texts the person."""
    body: Register = _parse(call, Register)
    if airship.project.sms_senders and body.sender not in airship.project.sms_senders:
        raise Unsuccessful(400, f"The project is not configured with the sender {body.sender}.")
    extras = check_extras(airship, call, body.attributes, body.tag_operations)
    channel = existing = airship.audience.sms(body.msisdn, body.sender)
    if channel is None:
        channel = airship.audience.register("sms", sms_address(body.msisdn, body.sender))
        channel.opt_in = False
    _apply(airship, body, channel, "update" if existing else "create")
    answer = {"channel_id": channel.id, **extras.apply(channel)}
    if body.opted_in is UNSET:
        reply = done(202, status="pending", push_id=_ask_to_opt_in(airship, channel), **answer)
    else:
        reply = done(200 if existing else 201, **answer)
    reply.headers["Location"] = f"{call.origin}/api/channels/{channel.id}"
    return reply


def update(airship: Airship, call: Call) -> Reply:
    body: Update = _parse(call, Update)
    channel = airship.audience.sms(body.msisdn, body.sender)
    if channel is None or channel.id != call.name.lower():
        raise Unsuccessful(404, "The msisdn and sender do not match this channel.")
    _apply(airship, body, channel, "update")
    return done()


def opt_out(airship: Airship, call: Call) -> Reply:
    if channel := _find(airship, call.parse(Number)):
        channel.opt_out_of_sms(rest_time(airship.clock.now()))
        airship.echo.compliance(channel, "opted_out")
    return Reply(202, {"ok": True})


def uninstall(airship: Airship, call: Call) -> Reply:
    if channel := _find(airship, call.parse(Number)):
        airship.echo.compliance(channel, "uninstall")
        airship.audience.drop(channel)
    return Reply(202, {"ok": True})


def change_tags(airship: Airship, call: Call) -> Reply:
    body = call.parse(Tagging)
    if not (channel := _find(airship, body.audience)):
        raise invalid("No channel has this msisdn and sender", "audience")
    return tag_channel(airship, call, body, channel)


def _parse(call: Call, shape: type[Update]) -> Any:
    try:
        return call.parse(shape)
    except Refusal as refusal:
        details = refusal.envelope.get("details")
        raise (Unsuccessful(400, " at ".join(details.values())) if details else refusal) from None


def _find(airship: Airship, number: Number) -> Channel | None:
    return airship.audience.sms(number.msisdn, number.sender)


def _ask_to_opt_in(airship: Airship, channel: Channel) -> str:
    text = OptInText(*channel.number, push_id=str(uuid.uuid4()))
    airship.opt_in_texts.append(text)
    airship.echo.compliance(channel, "api_initiate_opt_in")
    return text.push_id


def _apply(airship: Airship, body: Update, channel: Channel, registration_type: str) -> None:
    channel.registration |= body.locale()
    consent = {}
    if body.opted_in is not UNSET:
        # Airship does not say whether an old consent overrides a later STOP. Here it does, as the worse case.
        consent["opted_in"] = stored_time(body.opted_in)
        channel.opt_in_to_sms(consent["opted_in"])
    airship.echo.registration(channel, registration_type, consent)


ROUTES = [
    Route("POST", "/api/channels/sms", register, audience("chn")),
    Route("POST", "/api/channels/sms/opt-out", opt_out, audience("chn")),
    Route("POST", "/api/channels/sms/tags", change_tags, audience("chn")),
    Route("POST", "/api/channels/sms/uninstall", uninstall, audience("chn")),
    Route("PUT", "/api/channels/sms/{}", update, audience("chn")),
    Route("GET", "/api/channels/sms/{}/{}", look_up, audience("chn")),
]
