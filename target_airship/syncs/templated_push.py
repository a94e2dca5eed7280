"""A content template from Airship's dashboard, sent to each row's named user."""

from collections.abc import Iterator
from typing import Any

from airship_plugin.settings import setting
from target_airship.input.objects import Record
from target_airship.rows import dates
from target_airship.rows import identifiers as ids
from target_airship.rows.binding import Binding
from target_airship.syncs import messages, probes
from target_airship.syncs.base import Access, Api, Entry


class TemplatedPush(messages.PushSync):
    type = "templated_push"
    access = Access("psh", role="All Access")
    modes = ("upsert", "mirror", "stream")
    identifiers = {"named_user_id": ids.named_user}
    fields = {
        "template_id": ids.uuid,
        "global_attributes": messages.global_attributes,
        "occurred": dates.moment,
    }
    options = {
        "device_types": setting(
            "array",
            "The platforms to send to.",
            items={"type": "string", "enum": ["ios", "android", "amazon"]},
            minItems=1,
            default=["ios", "android"],
        ),
        **messages.PERSONALIZATION,
        **messages.PUSH_EXTRAS,
        **messages.message_options(most=1000),
    }

    def composer(self, binding: Binding) -> messages.Composer:
        read_template = binding.fields({"template_id": ids.uuid}, required=["template_id"])
        read_personalization = messages.personalization(binding)
        platforms = self.settings["device_types"]
        envelope = self.envelope(platforms)

        def compose(record: Record, user: str) -> dict[str, Any]:
            template = read_template(record)
            notification = {platform: {"template": template} for platform in platforms}
            push = {"audience": {"named_user": user}, "notification": notification, **envelope}
            return push | {"global_attributes": found} if (found := read_personalization(record)) else push

        return compose

    def batch_size(self, entry: Entry) -> int:
        return 100

    def check(self, api: Api) -> Iterator[str]:
        probes.reach_pushes(api)
        if not (template := self.constants.get("template_id")):
            yield "that its templates exist: they come from the rows"
        elif api.credentials.setting == "access_token" or not probes.look_up(
            api, "template", "/api/content/templates", template, "content_templates", "name"
        ):
            yield "that its template exists: that takes the master secret, or OAuth with the scope `tpl`"
