"""The catalogues that give IDs their names."""

from collections.abc import Iterator

from airship_client.client import Client
from airship_client.paging import Item, items
from tap_airship_rtds.message_text import categories_of, text_of
from tap_airship_rtds.rest.table import (
    COUNT,
    FLAG,
    NUMBER,
    OBJECT,
    OBJECTS,
    TEXT,
    TEXTS,
    TIME,
    Column,
    Table,
    Wanted,
    listing,
)


def _automation(pipeline: Item) -> Item:
    return {
        "id": pipeline.get("uid") or pipeline["url"].rstrip("/").rpartition("/")[2],
        **text_of(pipeline)._asdict(),
        "categories": categories_of(pipeline),
        "definition": pipeline,
    }


def _experiment(experiment: Item) -> Item:
    variants = [_variant(position, each) for position, each in enumerate(experiment.get("variants") or [])]
    return {"variants": variants, "categories": categories_of(experiment)}


def _variant(position: int, variant: Item) -> Item:
    message = text_of(variant)
    described = {name: variant.get(name) for name in ("name", "description", "weight")}
    return {"id": variant.get("id", position), **described, "title": message.title, "text": message.text}


def _lists(client: Client, wanted: Wanted) -> Iterator[Item]:
    for kind, path in (("static", "/api/lists"), ("attribute", "/api/attribute-lists")):
        yield from (each | {"kind": kind} for each in items(client, path, "lists"))


AUTOMATIONS = Table(
    "automations",
    key=("id",),
    scope="pln",
    fetch=listing("/api/pipelines?limit=100", "pipelines", _automation),
    columns=(
        Column("id", TEXT, "The automation's ID, which its events carry as `body_group_id`."),
        Column("name", TEXT, "Its name."),
        Column("enabled", FLAG, "Whether it is switched on."),
        Column("status", TEXT, "`pending`, `live`, `completed` or `disabled`."),
        Column("created_at", TIME, "When it was created.", "creation_time"),
        Column("modified_at", TIME, "When it last changed.", "last_modified_time"),
        Column("title", TEXT, "Its message's title."),
        Column("text", TEXT, "Its message's text."),
        Column("categories", TEXTS, "Its campaign categories."),
        Column("definition", OBJECT, "Airship's whole pipeline object, with its triggers and conditions."),
    ),
)

EXPERIMENTS = Table(
    "experiments",
    key=("id",),
    scope=None,
    fetch=listing("/api/experiments?limit=100", "experiments", _experiment),
    columns=(
        Column("id", TEXT, "The A/B test's ID."),
        Column("push_id", TEXT, "The ID of its push, as in `messages`."),
        Column("name", TEXT, "Its name."),
        Column("description", TEXT, "Its description."),
        Column("control", NUMBER, "The share of its audience that gets no message, from 0 to 1."),
        Column("categories", TEXTS, "Its campaign categories."),
        Column("device_types", TEXTS, "The platforms that it goes to."),
        Column(
            "variants", OBJECTS, "Each variant's `id`, `name`, `description`, `weight`, `title` and `text`."
        ),
        Column("created_at", TIME, "When it was created."),
    ),
)

SEGMENTS = Table(
    "segments",
    key=("id",),
    scope=None,
    fetch=listing("/api/segments?limit=200", "segments"),
    columns=(
        Column("id", TEXT, "The segment's ID."),
        Column("name", TEXT, "Its name.", "display_name"),
        Column("created_at", TIME, "When it was created.", "creation_date"),
        Column("modified_at", TIME, "When it last changed.", "modification_date"),
    ),
)

LISTS = Table(
    "lists",
    key=("name",),
    scope="lst",
    fetch=_lists,
    columns=(
        Column("name", TEXT, "The uploaded list's name."),
        Column("kind", TEXT, "`static` or `attribute`."),
        Column("description", TEXT, "Its description."),
        Column("status", TEXT, "Whether its last upload is ready, is processing or has failed."),
        Column("channel_count", COUNT, "The channels in a static list. It is 0 for an attribute list."),
        Column("extra", OBJECT, "The keys and values that its creator gave it."),
        Column("created_at", TIME, "When it was created.", "created"),
        Column("modified_at", TIME, "When an upload last succeeded.", "last_updated", "last_modified"),
    ),
)

SUBSCRIPTION_LISTS = Table(
    "subscription_lists",
    key=("id",),
    scope="lst",
    fetch=listing("/api/subscription_lists", "subscription_lists"),
    columns=(
        Column("id", TEXT, "The subscription list's ID.", "list_id"),
        Column("name", TEXT, "Its name."),
        Column("description", TEXT, "Its description."),
        Column("scopes", TEXTS, "Where it applies: any of `app`, `web`, `email` and `sms`."),
        Column("message_type", TEXT, "`commercial` or `transactional`.", "message_type", "messaging_type"),
        Column("default_opted_in", FLAG, "Whether people are on it until they leave."),
    ),
)

TABLES = AUTOMATIONS, EXPERIMENTS, SEGMENTS, LISTS, SUBSCRIPTION_LISTS
