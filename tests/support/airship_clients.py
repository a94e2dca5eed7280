"""Drives Airship's own clients against a sandbox. Runs in their environment, not in the project's.

Takes a scenario and the project's site-packages, and on standard input the sandbox's settings as JSON.
"""

import io
import json
import sys
import tempfile
from itertools import islice
from pathlib import Path

# Their OAuth client needs `cryptography` and does not require it. Last on the path, ours shadows nothing.
sys.path.append(sys.argv[2])

import uaconnect
import urbanairship as ua
from urbanairship.urls import Urls

SETTINGS = json.load(sys.stdin)
URL, KEY = SETTINGS["api_url"], SETTINGS["app_key"]
CHANNEL = "11111111-1111-4111-8111-111111111111"


def on_loopback(client):
    client.urls = Urls(base_url=f"{URL}/api/")
    client.token_url = f"{URL}/token"
    return client


def master():
    return on_loopback(ua.BasicAuthClient(KEY, SETTINGS["master_secret"]))


def read(consumer_class, secret, count, only=None):
    with tempfile.TemporaryDirectory() as folder:
        consumer = consumer_class(KEY, secret, uaconnect.FileRecorder(Path(folder, "offset")), url=f"{URL}/")
        if only:
            consumer.add_filter(only)
        consumer.connect(start="EARLIEST")
        ids = []
        for event in islice(filter(None, consumer.read()), count):
            consumer.ack(event)
            ids.append(event.id)
        return ids


def streams():
    opens = uaconnect.Filter()
    opens.types("open")
    return {
        "events": read(uaconnect.EventConsumer, SETTINGS["rtds_token"], 30, opens),
        "compliance": read(uaconnect.ComplianceConsumer, SETTINGS["master_secret"], 5),
    }


def audience():
    client = master()
    ann = ua.NamedUser(client, "ann")
    ann.associate(CHANNEL, "ios")
    ann.tag("interests", add=["golf"])
    ua.ModifyAttributes(client, [ua.Attribute("set", "first_name", "Ann")], named_user="ann").send()
    ua.Email(client, "ann@example.com", commercial_opted_in="2024-01-01T00:00:00").register()
    ann.email_associate("ann@example.com")
    return ann.lookup()["named_user"]


def lists():
    vip = ua.StaticList(master(), "vip")
    vip.create()
    vip.upload(io.BytesIO(b"named_user,ann\nnamed_user,bob\n"))
    return vip.lookup().channel_count


def messages():
    bearer = on_loopback(ua.BearerTokenClient(KEY, SETTINGS["audience_token"]))
    ua.CustomEvent(bearer, "purchased", {"named_user_id": "ann"}, value=3).send()
    push = ua.Push(
        on_loopback(ua.OAuthClient(KEY, SETTINGS["client_id"], SETTINGS["private_key"], scope=["psh"]))
    )
    push.audience, push.device_types = ua.named_user("ann"), ua.device_types("ios")
    push.notification = ua.notification(alert="Hello")
    return push.send().push_ids


print(json.dumps(globals()[sys.argv[1]]()))
