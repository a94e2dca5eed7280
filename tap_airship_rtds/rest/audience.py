"""The audience as it is now. Only the columns named here leave Airship's answers, so no push token or key does."""

from collections.abc import Iterator

from airship_client.client import Client
from airship_client.named_users import read_named_users
from airship_client.paging import Item
from tap_airship_rtds.rest.table import FLAG, OBJECT, TEXT, TEXTS, TIME, Column, Table, Wanted, listing

_EMAIL_CONSENTS = {
    "commercial": "commercial email",
    "transactional": "transactional email",
    "open_tracking": "the tracking of opens",
    "click_tracking": "the tracking of clicks",
}


def _named_users(client: Client, wanted: Wanted) -> Iterator[Item]:
    for user in read_named_users(client):
        yield {
            "named_user_id": user.id,
            "created_at": user.created,
            "modified_at": user.last_modified,
            "tags": user.tags,
            "attributes": user.attributes,
            "user_attributes": user.user_attributes,
            "subscription_lists": {name: sorted(scopes) for name, scopes in user.subscriptions.items()},
            "channel_ids": [channel["channel_id"] for channel in user.channels],
        }


def _sms_sender(channel: Item) -> Item:
    """Airship shows it only as a tag."""
    senders = (channel.get("tag_groups") or {}).get("ua_sender_id")
    return {"sms_sender": senders[0]} if senders else {}


NAMED_USERS = Table(
    "named_users",
    key=("named_user_id",),
    scope="nu",
    fetch=_named_users,
    columns=(
        Column("named_user_id", TEXT, "Your ID for the person."),
        Column("created_at", TIME, "When the named user was created."),
        Column("modified_at", TIME, "When it last changed."),
        Column("tags", OBJECT, "The user's tags, as a list for each tag group."),
        Column("attributes", OBJECT, "The user's attributes."),
        Column(
            "user_attributes", OBJECT, "Country, language and time zone, from the channel associated last."
        ),
        Column("subscription_lists", OBJECT, "Each subscription list that the user is on, with its scopes."),
        Column("channel_ids", TEXTS, "The user's channels."),
    ),
)

CHANNELS = Table(
    "channels",
    key=("channel_id",),
    scope="chn",
    fetch=listing("/api/channels", "channels", _sms_sender),
    columns=(
        Column("channel_id", TEXT, "Airship's ID for the device, address or number."),
        Column("device_type", TEXT, "The platform, such as `ios`, `web`, `email` or `sms`."),
        Column("named_user_id", TEXT, "The user that it belongs to."),
        Column("installed", FLAG, "False once it is uninstalled."),
        Column(
            "opt_in", FLAG, "Whether it takes messages. Always true for email, which goes by the dates below."
        ),
        Column("background", FLAG, "Whether an iOS device takes background pushes."),
        Column("created_at", TIME, "When the channel was created.", "created"),
        Column("last_registered_at", TIME, "When it last registered.", "last_registration"),
        Column("email_address", TEXT, "An email channel's address."),
        Column("msisdn", TEXT, "An SMS channel's phone number."),
        Column("sms_sender", TEXT, "The sender that texts that number."),
        *(
            Column(f"{consent}_opted_{way}", TIME, f"When the person opted {words} {what}.")
            for consent, what in _EMAIL_CONSENTS.items()
            for way, words in (("in", "in to"), ("out", "out of"))
        ),
        Column("sms_opted_in", TIME, "When the person opted in to texts.", "opt_in_date"),
        Column("sms_opted_out", TIME, "When the person opted out of texts.", "opt_out_date"),
        Column("suppression_state", TEXT, "Why Airship sends it nothing, such as `bounce`."),
        Column("tags", TEXTS, "The tags that the device set itself."),
        Column(
            "tag_groups",
            OBJECT,
            "Its other tags, as a list for each tag group. Its user's tags are not here.",
        ),
        Column("attributes", OBJECT, "The channel's attributes."),
        Column("device_attributes", OBJECT, "What Airship gathers by itself, such as the app's version."),
    ),
)

TABLES = NAMED_USERS, CHANNELS
