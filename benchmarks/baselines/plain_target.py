"""The target that one would write from the SDK's guide: its defaults, batching where Airship allows, no ledger.

It reads the same config as target-airship, for the syncs in `benchmarks.target`.
"""

import csv
import gzip
import tempfile
import time
from collections import defaultdict
from datetime import datetime
from urllib.parse import quote

import requests
import simplejson
from singer_sdk import Target
from singer_sdk.sinks import BatchSink


def chunks(items, size):
    return (items[start : start + size] for start in range(0, len(items), size))


def value_of(cell):
    return cell.strftime("%Y-%m-%dT%H:%M:%S") if isinstance(cell, datetime) else cell


class AirshipSink(BatchSink):
    def setup(self):
        self.sync = self.config["syncs"][0]
        self.values = self.sync.get("values", {})
        self.session = requests.Session()
        self.session.headers.update({"Accept": "application/vnd.urbanairship+json; version=3"})
        self.session.headers.update({"X-UA-Appkey": self.config["app_key"], "Authorization": self.bearer()})

    def bearer(self):
        login = (self.config["client_id"], self.config["client_secret"])
        form = {"grant_type": "client_credentials", "sub": f"app:{self.config['app_key']}"}
        answer = requests.post(f"{self.config['api_url']}/token", data=form, auth=login, timeout=60)
        return f"Bearer {answer.json()['access_token']}"

    def call(self, method, path, **options):
        response = self.session.request(method, self.config["api_url"] + path, timeout=600, **options)
        response.raise_for_status()
        return response.json()

    def post(self, path, body):
        return self.call(
            "POST", path, data=simplejson.dumps(body), headers={"Content-Type": "application/json"}
        )

    def mapped(self, setting, record):
        return {name: value_of(record[name]) for name in self.sync[setting] if record[name] is not None}

    def operations(self, record):
        attributes = self.mapped("attributes", record)
        return [{"action": "set", "key": key, "value": value} for key, value in attributes.items()]


class RowSink(AirshipSink):
    def process_batch(self, context):
        getattr(self, self.sync["type"])(context["records"])

    def named_users(self, records):
        for record in records:
            self.post(
                f"/api/named_users/{quote(record['named_user_id'])}", {"attributes": self.operations(record)}
            )

    def channels(self, records):
        for record in records:
            audience = {f"{record['device_type']}_channel": [record["channel_id"]]}
            self.post(
                "/api/channels/attributes", {"audience": audience, "attributes": self.operations(record)}
            )

    def email_channels(self, records):
        for record in records:
            channel = {"type": "email", "address": record["email_address"]}
            channel["commercial_opted_in"] = value_of(record["commercial_opted_in"])
            self.post(
                "/api/channels/email", {"channel": channel, "attributes": self.mapped("attributes", record)}
            )

    def subscription_lists(self, records):
        scoped = [{"scope": self.values["scopes"], "subscription_lists": {"subscribe": self.values["lists"]}}]
        for record in records:
            self.post(f"/api/named_users/scoped/{quote(record['named_user_id'])}", {"scoped": scoped})

    def tags(self, records):
        by_tag = defaultdict(list)
        for record in records:
            by_tag[record[self.sync["columns"]["tags"]]].append(record["named_user_id"])
        for tag, users in by_tag.items():
            for some in chunks(users, 1000):
                body = {"audience": {"named_user_id": some}, "add": {self.values["group"]: [tag]}}
                self.post("/api/named_users/tags", body)

    def custom_events(self, records):
        for some in chunks(records, 100):
            self.post("/api/custom-events", [self.event(record) for record in some])

    def event(self, record):
        body = {"name": self.values["event_name"], "value": record["value"]}
        body["properties"] = self.mapped("properties", record)
        user = {"named_user_id": record["named_user_id"]}
        return {"occurred": value_of(record["occurred"]), "user": user, "body": body}

    def templated_push(self, records):
        for some in chunks(records, 100):
            self.post("/api/push", [self.templated(record) for record in some])

    def templated(self, record):
        template = {"template": {"template_id": self.values["template_id"]}}
        return {
            "audience": {"named_user": record["named_user_id"]},
            "device_types": ["ios", "android"],
            "notification": {"ios": template, "android": template},
            "global_attributes": self.mapped("personalization", record),
        }

    def push(self, records):
        for record in records:
            notification = {"alert": f"Back in stock: {record['sku']}"}
            audience = {"segment": self.values["segment_id"]}
            self.post(
                "/api/push",
                {"audience": audience, "device_types": ["ios", "android"], "notification": notification},
            )

    def sequence(self, records):
        for record in records:
            body = {"audience": {"named_user": record["named_user_id"]}, **self.values}
            self.post(
                "/api/journeys/trigger", body | {"global_attributes": self.mapped("personalization", record)}
            )


class ListSink(AirshipSink):
    def setup(self):
        super().setup()
        self.columns = self.sync.get("attributes")
        self.spool = tempfile.TemporaryFile()  # noqa: SIM115
        self.text = gzip.open(self.spool, "wt", newline="")  # noqa: SIM115
        self.writer = csv.writer(self.text)
        if self.columns:
            self.writer.writerow(["named_user", *self.columns])

    def process_batch(self, context):
        for record in context["records"]:
            user = record["named_user_id"]
            cells = (
                [user, *(value_of(record[name]) for name in self.columns)]
                if self.columns
                else ["named_user", user]
            )
            self.writer.writerow(cells)

    def clean_up(self):
        path, name = (
            ("/api/attribute-lists", "ua_attributes_plain") if self.columns else ("/api/lists", "plain")
        )
        name += str(time.time_ns())
        self.text.close()
        self.spool.seek(0)
        self.post(path, {"name": name})
        headers = {"Content-Type": "text/csv", "Content-Encoding": "gzip"}
        self.call("PUT", f"{path}/{name}/csv", data=self.spool, headers=headers)
        while {each["name"]: each["status"] for each in self.call("GET", path)["lists"]}.get(name) != "ready":
            time.sleep(0.1)
        super().clean_up()


class PlainTarget(Target):
    name = "plain-target"

    def get_sink_class(self, stream_name):
        return ListSink if self.config["syncs"][0]["type"] in ("static_list", "attribute_list") else RowSink


if __name__ == "__main__":
    PlainTarget.cli()
