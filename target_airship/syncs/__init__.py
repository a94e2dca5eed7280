"""The sync types. A new one is a file here and a line below."""

from pkgutil import resolve_name

from target_airship.syncs.base import Sync

_CLASSES = (
    "named_users:NamedUsers",
    "channels:Channels",
    "email_channels:EmailChannels",
    "sms_channels:SmsChannels",
    "tags:Tags",
    "subscription_lists:SubscriptionLists",
    "custom_events:CustomEvents",
    "static_list:StaticList",
    "attribute_list:AttributeList",
    "templated_push:TemplatedPush",
    "push:Push",
    "sequence:SequenceTrigger",
)
TYPES: dict[str, type[Sync]] = {
    kind.type: kind for kind in (resolve_name(f"{__name__}.{name}") for name in _CLASSES)
}
