"""Content templates from Airship's dashboard, sent to each row's named user."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from airship_plugin.errors import SettingsError, listed
from airship_plugin.settings import closed, setting
from target_airship.input.objects import Record
from target_airship.model import Change
from target_airship.rows import dates
from target_airship.rows import identifiers as ids
from target_airship.rows.binding import Binding
from target_airship.syncs import messages, probes
from target_airship.syncs.api import Access, Api
from target_airship.syncs.declaring import not_identifying
from target_airship.syncs.once import firing

_APPS = ("ios", "android", "amazon")
_INBOX = "message_center"
_OTHERS = ("web", "email", "sms", _INBOX)
_SENDER = ("sender_name", "sender_address", "reply_to")
_EMAIL = closed(
    {
        "message_type": setting("string", "The kind of email.", enum=["commercial", "transactional"]),
        **{name: setting("string", "Part of the email's header.") for name in _SENDER},
    },
    "message_type",
    *_SENDER,
)


class TemplatedPush(messages.PushSync):
    type = "templated_push"
    access = Access("psh", role="All Access")
    modes = firing("upsert", "mirror", "stream")
    identifiers = {"named_user_id": ids.named_user}
    fields = {
        "template_id": ids.uuid,
        **{f"{name}_template_id": ids.uuid for name in _OTHERS},
        "global_attributes": messages.global_attributes,
        "occurred": dates.moment,
    }
    options = {
        **not_identifying(
            {
                "device_types": setting(
                    "array",
                    "Where to send it.",
                    items={"type": "string", "enum": [*_APPS, *_OTHERS]},
                    minItems=1,
                    default=["ios", "android"],
                ),
                "email": _EMAIL | {"description": f"For email: {listed(_EMAIL['required'])}."},
            }
        ),
        **messages.PERSONALIZATION,
        **messages.PUSH_EXTRAS,
        **messages.message_options(most=1000),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if ("email" in self.settings) != ("email" in self.settings["device_types"]):
            needs = listed(_EMAIL["required"])
            raise SettingsError(
                f"Email needs both `email` in `device_types` and the setting `email`, with {needs}."
            )

    @cached_property
    def _template_fields(self) -> dict[str, str]:
        """The field with the template for each destination. A template is of one type, and the apps share theirs.

        Where there is only one type to send, `template_id` will do for it.
        """
        own = {
            name: "template_id" if name in _APPS else f"{name}_template_id"
            for name in self.settings["device_types"]
        }
        is_named = any(
            name in self.settings.get(where, {}) for name in own.values() for where in ("columns", "values")
        )
        return own if is_named or len(set(own.values())) > 1 else dict.fromkeys(own, "template_id")

    def composer(self, binding: Binding) -> messages.Composer:
        fields = self._template_fields
        read_templates = binding.fields(
            dict.fromkeys(fields.values(), ids.uuid), required=list(fields.values())
        )
        read_personalization = messages.personalization(binding)
        platforms = [name for name in fields if name != _INBOX]
        # The Message Center is part of the apps, so they must be among the device types.
        inbox_only = ["ios", "android"] * (_INBOX in fields and set(platforms).isdisjoint(_APPS))
        envelope = self.envelope(platforms + inbox_only)

        def content(record: Record) -> dict[str, Any]:
            templates = read_templates(record)
            parts = {name: {"template": {"template_id": templates[field]}} for name, field in fields.items()}
            if "email" in parts:
                parts["email"] = self.settings["email"] | parts["email"]
            inbox = {"message": parts.pop(_INBOX)} if _INBOX in parts else {}
            return ({"notification": parts} if parts else {}) | inbox | envelope

        read_content = binding.remembering(set(fields.values()), content)

        def compose(record: Record, user: str) -> dict[str, Any]:
            push = {"audience": {"named_user": user}, **read_content(record, user)}
            return push | {"global_attributes": found} if (found := read_personalization(record)) else push

        return compose

    def batch_size(self, change: Change) -> int:
        return 100

    def check(self, api: Api) -> Iterator[str]:
        templates = [self.constants.get(field) for field in dict.fromkeys(self._template_fields.values())]
        may_look = api.credentials.setting != "access_token"
        for template in filter(None, templates):
            may_look = may_look and probes.look_up(
                api, "template", "/api/content/templates", template, "content_templates", "name"
            )
        probes.validate_push(api, self.sample() if all(templates) else None)
        if not all(templates):
            yield "its payload, or that its templates exist: they come from the rows"
        elif not may_look:
            yield "that its template exists: that takes the master secret, or OAuth with the scope `tpl`"
