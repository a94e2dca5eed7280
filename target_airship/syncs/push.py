"""A message written in the settings and filled in from each new row, sent to a whole segment."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from airship_plugin.errors import SettingsError, listed
from airship_plugin.settings import setting
from target_airship.input.objects import Record
from target_airship.rows import dates
from target_airship.rows import identifiers as ids
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadRow
from target_airship.syncs import messages, probes
from target_airship.syncs.api import (
    Access,
    Api,
)
from target_airship.syncs.declaring import not_identifying
from target_airship.syncs.once import firing

if TYPE_CHECKING:
    from target_airship.rows.templates import Templates

_OVERRIDES = {"ios": "iOS", "android": "Android", "email": "email", "sms": "SMS"}
_TITLED = ("ios", "android", "amazon", "web")
_EMAIL_NEEDS = ("message_type", "subject", "plaintext_body", "sender_name", "sender_address", "reply_to")
_UNSUBSCRIBE = {
    "plaintext_body": (re.compile(r"\[\[ua[-_]unsubscribe"), "[[ua-unsubscribe]]"),
    "html_body": (re.compile(r"<a\s[^>]*data-ua-unsubscribe"), '<a data-ua-unsubscribe="1">Unsubscribe</a>'),
}
_LONGEST_SMS = 1600
_LONGEST_EMAIL_BYTES = 100 * 1024


class Push(messages.PushSync):
    type = "push"
    access = Access("psh", role="All Access")
    modes = firing("upsert", "mirror")
    fields = {"segment_id": ids.uuid, "occurred": dates.moment}
    has_natural_key = False
    most_in_flight = 1
    options = (
        not_identifying(
            {
                "device_types": setting(
                    "array",
                    "The platforms to send to. iOS and Android, unless `email` or `sms` is given: then it must be.",
                    items={"type": "string", "enum": [*_TITLED, "email", "sms"]},
                    minItems=1,
                ),
                "title": setting("string", "The title, in Liquid over `row`."),
                "body": setting("string", "The text, in Liquid over `row`."),
                **{
                    name: setting("object", f"Airship's {label} override. Its strings are Liquid over `row`.")
                    for name, label in _OVERRIDES.items()
                },
            }
        )
        | messages.PUSH_EXTRAS
        | messages.message_options(most=10)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _platforms(self.settings)
        _refuse_handlebars(self.settings)
        if problem := _email_problem(self.settings["email"]) if "email" in self.settings else None:
            raise SettingsError(problem)

    @cached_property
    def _platforms(self) -> list[str]:
        return _platforms(self.settings)

    @cached_property
    def _content(self) -> "Templates":
        from target_airship.rows.templates import Templates  # Liquid is slow to import.

        return Templates(
            {name: self.settings[name] for name in ("title", "body", *_OVERRIDES) if name in self.settings}
        )

    def composer(self, binding: Binding) -> messages.Composer:
        read_segment = binding.fields({"segment_id": ids.uuid}, required=["segment_id"])
        render, envelope = self._content.renderer(binding), self.envelope(self._platforms)

        def compose(record: Record, _: str) -> dict[str, Any]:
            audience = {"segment": read_segment(record)["segment_id"]}
            return {"audience": audience, "notification": self._notification(render(record)), **envelope}

        return compose

    def _notification(self, content: dict[str, Any]) -> dict[str, Any]:
        title, body = content.pop("title", ""), content.pop("body", None)
        if body is not None and not body.strip():
            raise BadRow("The `body` comes out empty for this row.")
        if problem := _email_problem(content["email"]) if "email" in content else None:
            raise BadRow(problem)
        if "sms" in self._platforms and len(content.get("sms", {}).get("alert") or body or "") > _LONGEST_SMS:
            raise BadRow(f"The SMS comes out longer than {_LONGEST_SMS:,} characters.")
        for platform in (each for each in self._platforms if title and each in _TITLED):
            content[platform] = {"title": title, **content.get(platform, {})}
        return content if body is None else {"alert": body, **content}

    def check(self, api: Api) -> Iterator[str]:
        if not (segment := self.constants.get("segment_id")):
            yield "that its segments exist: they come from the rows"
        elif api.credentials.setting == "client_id" or not probes.look_up(
            api, "segment", "/api/segments", segment, "segments", "display_name"
        ):
            yield "that its segment exists: that takes the master secret or a bearer token"
        push = self.sample()
        probes.validate_push(
            api, push if segment or not push else push | {"audience": {"named_user": probes.NOBODY}}
        )
        if not push:
            yield "its payload: its Liquid needs a real row"


def _platforms(settings: Mapping[str, Any]) -> list[str]:
    platforms: list[str] = settings.get("device_types", ["ios", "android"])
    if stray := [name for name in _OVERRIDES if name in settings and name not in platforms]:
        raise SettingsError(
            f"{listed(stray)} is given, but is not in `device_types`. List every platform to send to."
        )
    if "email" in platforms and "email" not in settings:
        raise SettingsError(f"Email needs `email`, with {listed(_EMAIL_NEEDS)}.")
    silent = [name for name in platforms if name != "email" and "alert" not in settings.get(name, {})]
    if silent and "body" not in settings:
        raise SettingsError(f"There is no text for {listed(silent)}. Give `body`.")
    return platforms


def _refuse_handlebars(settings: Mapping[str, Any]) -> None:
    templated = [f"{name}.template" for name in _OVERRIDES if "template" in settings.get(name, {})]
    if settings.get("options", {}).get("personalization"):
        templated.append("options.personalization")
    if templated:
        raise SettingsError(
            f"{listed(templated)} would have Airship evaluate the rows' text as a template. "
            "Remove it, or use a `templated_push` sync."
        )


def _email_problem(email: Mapping[str, Any]) -> str | None:
    if missing := [name for name in _EMAIL_NEEDS if not email.get(name)]:
        return f"`email` needs {listed(missing)}."
    for name, (link, example) in _UNSUBSCRIBE.items():
        body = str(email.get(name, ""))
        if name in email and email["message_type"] == "commercial" and not link.search(body):
            return f"Commercial email needs an unsubscribe link in `email.{name}`: {example}"
        if len(body.encode()) > _LONGEST_EMAIL_BYTES:
            return f"`email.{name}` is larger than Airship's 100 KB."
    return None
