"""From a push to what each device shows."""

import re
from typing import Any

from airship_sandbox.airship import Airship
from airship_sandbox.errors import invalid
from airship_sandbox.rest.handlebars import render
from airship_sandbox.rest.selectors import ANY_PLATFORM
from airship_sandbox.state.audience import Channel
from airship_sandbox.state.messages import Delivery, Push
from airship_sandbox.state.project import Project

Json = dict[str, Any]

UNSUBSCRIBE_LINKS = {"plaintext_body": r"\[\[ua[-_]unsubscribe", "html_body": r"<a\s[^>]*data-ua-unsubscribe"}


def is_personalized(payload: Json) -> bool:
    """Any one of these turns Handlebars on for the whole payload, whatever the others say."""
    overrides = [part for part in payload["notification"].values() if isinstance(part, dict)]
    return bool(
        payload.get("options", {}).get("personalization")
        or payload.get("global_attributes")
        or any("template" in override for override in overrides)
    )


class Display:
    """Checks, when it is made, that every platform of the push has something to show."""

    def __init__(self, airship: Airship, push: Push) -> None:
        self._airship, self._push = airship, push
        notification = push.payload["notification"]
        self._content = {
            platform: _content(airship.project, notification, platform)
            for platform in push.payload["device_types"]
        }
        if push.personalized:
            _personalize(self._content, {})

    def on(self, device: Channel) -> Delivery | None:
        platform = next(iter(self._content)) if device.device_type == ANY_PLATFORM else device.device_type
        fields = self._content.get(platform)
        if fields is None or (platform == "email" and not _consents(device, fields)):
            return None
        if self._push.personalized:
            fields = _personalize(fields, self._context(device))
        return Delivery(self._push.id, device.named_user_id, device.id, platform, *_texts(fields), fields)

    def _context(self, device: Channel) -> Json:
        now, owner = (
            self._airship.clock.now(),
            self._airship.named_users.get(device.named_user_id or "", device),
        )
        return {
            **device.live_attributes(now),
            **owner.live_attributes(now),
            **self._push.payload.get("global_attributes", {}),
        }


def _content(project: Project, notification: Json, platform: str) -> Json:
    shared = {"alert": notification["alert"]} if "alert" in notification and platform != "email" else {}
    fields = {**shared, **notification.get(platform, {})}
    if template := fields.pop("template", None):
        fields |= template.get("fields") or _stored(project, template.get("template_id"), platform)
    if not fields or (platform == "sms" and "alert" not in fields):
        raise invalid(f"The notification has nothing for the device type {platform}", "notification")
    if platform == "email":
        _check_email(fields)
    return fields


def _stored(project: Project, template_id: str, platform: str) -> dict[str, str]:
    template = project.templates.get(template_id)
    if template is None or template.type != (platform if platform in ("email", "sms") else "app"):
        raise invalid(
            f"There is no {platform} template with the ID {template_id}", f"notification.{platform}.template"
        )
    return template.content


def _check_email(fields: Json) -> None:
    for name in ("subject", "plaintext_body"):
        if name not in fields:
            raise invalid(f"An email needs {name}", "notification.email")
    for name, link in UNSUBSCRIBE_LINKS.items():
        if fields["message_type"] == "commercial" and name in fields and not re.search(link, fields[name]):
            raise invalid(
                f"A commercial email needs an unsubscribe link in {name}", f"notification.email.{name}"
            )


def _consents(device: Channel, email: Json) -> bool:
    kind = email["message_type"]
    opted_in, opted_out = (device.registration.get(f"{kind}_opted_{way}", "") for way in ("in", "out"))
    if kind == "transactional" and (not opted_out or email.get("bypass_opt_in_level")):
        return True
    return opted_in > opted_out


def _personalize(value: Any, context: Json, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _personalize(item, context, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_personalize(item, context) for item in value]
    try:
        return render(value, context, as_html=key == "html_body") if isinstance(value, str) else value
    except ValueError as error:
        raise invalid(str(error), "notification") from None


def _texts(fields: Json) -> tuple[str | None, str | None]:
    alert = fields.get("alert", fields.get("plaintext_body"))
    title = fields.get("title", fields.get("subject"))
    return (alert.get("title", title), alert.get("body")) if isinstance(alert, dict) else (title, alert)
