"""What a push may hold."""

import re
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, field

from airship_sandbox.rest.values import Campaigns, Uuid, read_time
from airship_sandbox.shapes import Omittable, Some, Strict, given

APP_PLATFORMS = frozenset({"ios", "android", "amazon"})

Text = Omittable[str]
Flag = Omittable[bool]
Object = Omittable[dict[str, Any]]  # Taken as it comes.
Expiry = Omittable[Annotated[int, Meta(ge=0)] | str]
MessageType = Literal["transactional", "commercial"]
EmailBody = Omittable[Annotated[str, Meta(max_length=100 * 1024)]]


class TemplateRef(Strict):
    template_id: Omittable[Uuid] = UNSET
    fields: Omittable[dict[str, str]] = UNSET

    def __post_init__(self) -> None:
        if given(self.template_id, self.fields) != 1:
            raise ValueError("A template takes either template_id or fields")


class Override(Strict):
    template: Omittable[TemplateRef] = UNSET

    def __post_init__(self) -> None:
        for name in ("expiry", "time_to_live", "expires_after"):
            if isinstance(expiry := getattr(self, name, None), str):
                read_time(expiry)


class AppOverride(Override):
    title: Text = UNSET
    sound: Text = UNSET
    extra: Omittable[dict[str, str]] = UNSET
    actions: Object = UNSET
    interactive: Object = UNSET


class MediaAttachment(Strict):
    url: str
    content: Object = UNSET
    options: Object = UNSET


class Ios(AppOverride):
    alert: Omittable[str | dict[str, Any]] = UNSET
    subtitle: Text = UNSET
    badge: Omittable[int | str] = UNSET
    media_attachment: Omittable[MediaAttachment] = UNSET
    expiry: Expiry = UNSET
    priority: Omittable[int] = UNSET
    interruption_level: Omittable[Literal["passive", "active", "time-sensitive", "critical"]] = UNSET
    relevance_score: Omittable[float] = UNSET
    content_available: Flag = UNSET
    mutable_content: Flag = UNSET
    category: Text = UNSET
    collapse_id: Text = UNSET
    thread_id: Text = UNSET
    target_content_id: Text = UNSET
    filter_criteria: Text = UNSET
    live_activity: Object = UNSET


class AndroidFamily(AppOverride):
    alert: Text = UNSET
    summary: Text = UNSET
    icon: Text = UNSET
    icon_color: Text = UNSET
    notification_channel: Text = UNSET
    notification_tag: Text = UNSET
    style: Object = UNSET


class Android(AndroidFamily):
    time_to_live: Expiry = UNSET
    priority: Omittable[Annotated[int, Meta(ge=-2, le=2)]] = UNSET
    delivery_priority: Omittable[Literal["high", "normal"]] = UNSET
    deliver_to: Omittable[Literal["all", "opted_in"]] = UNSET
    visibility: Omittable[Literal[-1, 0, 1]] = UNSET
    category: Text = UNSET
    collapse_key: Text = UNSET
    delay_while_idle: Flag = UNSET
    local_only: Flag = UNSET
    live_update: Object = UNSET
    public_notification: Object = UNSET
    wearable: Object = UNSET


class Amazon(AndroidFamily):
    expires_after: Expiry = UNSET
    consolidation_key: Text = UNSET


class Web(Override):
    alert: Text = UNSET
    title: Text = UNSET
    actions: Object = UNSET
    buttons: Omittable[Annotated[list[dict[str, Any]], Meta(max_length=2)]] = UNSET
    extra: Omittable[dict[str, str]] = UNSET
    icon: Object = UNSET
    image: Object = UNSET
    require_interaction: Flag = UNSET
    time_to_live: Expiry = UNSET


class MessageCenter(Override):
    title: Text = UNSET
    body: Text = UNSET
    content_type: Text = UNSET
    content_encoding: Text = UNSET
    expiry: Expiry = UNSET
    extra: Omittable[dict[str, str]] = UNSET
    icons: Object = UNSET

    def __post_init__(self) -> None:
        super().__post_init__()
        if given(self.title, self.body) != (0 if self.template else 2):
            raise ValueError("A message takes either title and body, or template")


class Sms(Override):
    alert: Omittable[Annotated[str, Meta(max_length=1600)]] = UNSET
    expiry: Omittable[Annotated[int, Meta(ge=0, le=48 * 3600)] | str] = UNSET
    shorten_links: Flag = UNSET


class Email(Override, kw_only=True):
    message_type: MessageType
    sender_name: str
    sender_address: str
    reply_to: str
    subject: Text = UNSET
    plaintext_body: EmailBody = UNSET
    html_body: EmailBody = UNSET
    bcc: Omittable[list[str]] = UNSET
    attachments: Omittable[Some[dict[str, str]]] = UNSET
    bypass_opt_in_level: Flag = UNSET
    click_tracking: Flag = UNSET
    open_tracking: Flag = UNSET
    url_parameters: Object = UNSET


class Notification(Strict):
    alert: Text = UNSET
    actions: Object = UNSET
    interactive: Object = UNSET
    ios: Omittable[Ios] = UNSET
    android: Omittable[Android] = UNSET
    amazon: Omittable[Amazon] = UNSET
    web: Omittable[Web] = UNSET
    sms: Omittable[Sms] = UNSET
    email: Omittable[Email] = UNSET


class Options(Strict):
    personalization: Flag = UNSET
    expiry: Expiry = UNSET
    no_throttle: Flag = UNSET
    redact_payload: Flag = UNSET
    omit_from_activity_log: Flag = UNSET
    bypass_frequency_limits: Flag = UNSET
    bypass_holdout_groups: Flag = UNSET
    bypass_ban_list_processing: Flag = UNSET
    ban_list_parameters: Object = UNSET
    audience_limits: Object = UNSET


class PushBody(Strict):
    audience: Any
    device_types: Some[Literal["ios", "android", "amazon", "web", "sms", "email"]]
    notification: Omittable[Notification] = UNSET
    message: Omittable[MessageCenter] = UNSET
    global_attributes: dict[str, Any] = field(default_factory=dict)
    campaigns: Omittable[Campaigns] = UNSET
    message_type: Omittable[MessageType] = UNSET
    options: Omittable[Options] = UNSET

    def __post_init__(self) -> None:
        for key in self.global_attributes:
            if not re.match("(?!ua_)[A-Za-z]", key):
                raise ValueError(f"The global attribute '{key}' must start with a letter, and not with ua_")
        if not given(self.notification, self.message):
            raise ValueError("A push needs notification or message")
        if self.message and APP_PLATFORMS.isdisjoint(self.device_types):
            raise ValueError("Only apps have a Message Center")
        email = self.notification.email if self.notification else UNSET
        if "email" in self.device_types and not email:
            raise ValueError("The device type email needs notification.email")
        if email and self.message_type not in (UNSET, email.message_type):
            raise ValueError("The push and its email differ in message_type")


Pushes = PushBody | Annotated[list[PushBody], Meta(min_length=1, max_length=100)]
