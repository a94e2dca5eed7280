"""From a push to what each device shows."""

import re
from collections.abc import Iterator
from typing import Any

from airship_sandbox.airship import Airship
from airship_sandbox.errors import invalid
from airship_sandbox.rest.handlebars import render
from airship_sandbox.rest.push_shapes import APP_PLATFORMS
from airship_sandbox.rest.selectors import ANY_PLATFORM
from airship_sandbox.state.audience import Channel
from airship_sandbox.state.messages import Delivery, Push
from airship_sandbox.state.project import Project

Json = dict[str, Any]

UNSUBSCRIBE_LINKS = {"plaintext_body": r"\[\[ua[-_]unsubscribe", "html_body": r"<a\s[^>]*data-ua-unsubscribe"}


def is_personalized(payload: Json) -> bool:
    """Any one of these turns Handlebars on for the whole payload, whatever the others say."""
    parts = *payload.get("notification", {}).values(), payload.get("message")
    overrides = [part for part in parts if isinstance(part, dict)]
    return bool(
        payload.get("options", {}).get("personalization")
        or payload.get("global_attributes")
        or any("template" in override for override in overrides)
    )


class Display:
    """Checks, when it is made, that every platform of the push has something to show."""

    def __init__(self, airship: Airship, push: Push) -> None:
        self._airship, self._push = airship, push
        payload, project = push.payload, airship.project
        self._inbox = _filled(project, payload["message"], "message_center") if "message" in payload else {}
        self._content = {
            platform: _content(project, payload, platform) for platform in payload["device_types"]
        }
        if push.personalized:
            _personalize([self._content, self._inbox], {})

    def on(self, device: Channel) -> Iterator[Delivery]:
        platform = next(iter(self._content)) if device.device_type == ANY_PLATFORM else device.device_type
        if platform not in self._content:
            return
        if self._content[platform] and _accepts(device, self._content[platform]):
            yield self._delivery(device, platform, self._content[platform], in_message_center=False)
        if self._inbox and platform in APP_PLATFORMS:
            yield self._delivery(device, platform, self._inbox, in_message_center=True)

    def _delivery(self, device: Channel, platform: str, fields: Json, in_message_center: bool) -> Delivery:
        if self._push.personalized:
            fields = _personalize(fields, self._context(device))
        return Delivery(
            self._push.id,
            device.named_user_id,
            device.id,
            platform,
            *_texts(fields),
            fields,
            in_message_center,
        )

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


def _content(project: Project, payload: Json, platform: str) -> Json:
    """Empty for an app that gets only a Message Center message."""
    notification, is_app = payload.get("notification", {}), platform in APP_PLATFORMS
    shared = {"alert": notification["alert"]} if "alert" in notification and platform != "email" else {}
    fields = _filled(project, shared | notification.get(platform, {}), "app" if is_app else platform)
    if not (fields or (is_app and "message" in payload)) or (platform == "sms" and "alert" not in fields):
        raise invalid(f"The notification has nothing for the device type {platform}", "notification")
    if platform == "email":
        _check_email(fields)
    return fields


def _filled(project: Project, part: Json, template_type: str) -> Json:
    """A part of a push, with its template's fields in place of the template."""
    fields = dict(part)
    reference = fields.pop("template", {})
    if "template_id" not in reference:
        return {**fields, **reference.get("fields", {})}
    template = project.templates.get(reference["template_id"])
    if template is None or template.type != template_type:
        raise invalid(
            f"There is no {template_type} template with the ID {reference['template_id']}", "template"
        )
    return fields | template.content


def _check_email(fields: Json) -> None:
    for name in ("subject", "plaintext_body"):
        if name not in fields:
            raise invalid(f"An email needs {name}", "notification.email")
    for name, link in UNSUBSCRIBE_LINKS.items():
        if fields["message_type"] == "commercial" and name in fields and not re.search(link, fields[name]):
            raise invalid(
                f"A commercial email needs an unsubscribe link in {name}", f"notification.email.{name}"
            )


def _accepts(device: Channel, fields: Json) -> bool:
    message_type = fields.get("message_type", "commercial")
    suppression = device.registration.get("suppression_state")
    if suppression and (suppression, message_type) != ("commercial_spam_complaint", "transactional"):
        return False
    return device.consents(message_type) or (
        message_type == "transactional" and fields.get("bypass_opt_in_level", False)
    )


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
    alert = next(
        (fields[name] for name in ("alert", "plaintext_body", "body", "html_body") if name in fields), None
    )
    title = fields.get("title", fields.get("subject"))
    return (alert.get("title", title), alert.get("body")) if isinstance(alert, dict) else (title, alert)
