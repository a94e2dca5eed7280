"""Pushes."""

import uuid
from typing import Any

from airship_sandbox.airship import Airship
from airship_sandbox.credentials import Access, Kind
from airship_sandbox.rest.display import Display, is_personalized
from airship_sandbox.rest.push_shapes import Pushes
from airship_sandbox.rest.selectors import reach
from airship_sandbox.routing import Call, Reply, Route, done
from airship_sandbox.shapes import listed
from airship_sandbox.state.messages import Delivery, Push


def send(airship: Airship, call: Call) -> Reply:
    prepared = _prepare(airship, call)  # All of them first, as one invalid push fails the request.
    for push, deliveries in prepared:
        airship.totals.update(pushes=1, deliveries=len(deliveries))
        if airship.keep_history:
            airship.pushes.append(push)
            airship.deliveries.extend(deliveries)
            airship.echo.push(push, deliveries)
    inbox = [push.id for push, _ in prepared if "message" in push.payload]
    return done(202, push_ids=[push.id for push, _ in prepared], message_ids=inbox)


def validate(airship: Airship, call: Call) -> Reply:
    _prepare(airship, call)
    return done()


def _prepare(airship: Airship, call: Call) -> list[tuple[Push, list[Delivery]]]:
    call.parse(Pushes)
    pushes = [Push(str(uuid.uuid4()), each, is_personalized(each)) for each in listed(call.parse(Any))]
    return [(push, _deliveries(airship, push)) for push in pushes]


def _deliveries(airship: Airship, push: Push) -> list[Delivery]:
    display = Display(airship, push)
    return [
        each for device in reach(airship, push.payload["audience"]).values() for each in display.on(device)
    ]


SENDERS = Access(Kind.MASTER_SECRET, Kind.ALL_ACCESS, scope="psh")
ROUTES = [Route("POST", "/api/push", send, SENDERS), Route("POST", "/api/push/validate", validate, SENDERS)]
