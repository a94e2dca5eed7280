"""The sync types. A new one is a file here and a line below."""

from target_airship.syncs.attribute_list import AttributeList
from target_airship.syncs.base import Sync
from target_airship.syncs.channels import Channels
from target_airship.syncs.custom_events import CustomEvents
from target_airship.syncs.email_channels import EmailChannels
from target_airship.syncs.named_users import NamedUsers
from target_airship.syncs.push import Push
from target_airship.syncs.sequence import SequenceTrigger
from target_airship.syncs.static_list import StaticList
from target_airship.syncs.subscription_lists import SubscriptionLists
from target_airship.syncs.tags import Tags
from target_airship.syncs.templated_push import TemplatedPush

_ALL: tuple[type[Sync], ...] = (
    NamedUsers,
    Channels,
    EmailChannels,
    Tags,
    SubscriptionLists,
    CustomEvents,
    StaticList,
    AttributeList,
    TemplatedPush,
    Push,
    SequenceTrigger,
)
TYPES = {each.type: each for each in _ALL}
