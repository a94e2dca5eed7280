"""The Reports API: the messages in the activity log, and each day's totals."""

from collections.abc import Iterator
from urllib.parse import quote, urlencode

from airship_client.client import Client
from airship_client.errors import Invalid, NotFound
from airship_client.paging import Item, items
from tap_airship_rtds.message_text import categories_of, decoded, text_of
from tap_airship_rtds.rest.table import (
    COUNT,
    DATE,
    FLAG,
    NUMBER,
    OBJECT,
    TEXT,
    TEXTS,
    TIME,
    Column,
    Table,
    Wanted,
    moment,
)

_FROM_PAYLOAD = {"name", "title", "text", "categories"}
_DAILY_REPORTS = "sends", "opens", "optins", "optouts", "timeinapp", "responses"


def _messages(client: Client, wanted: Wanted) -> Iterator[Item]:
    for activity in items(client, _report("activity/details", wanted, limit="100"), "activities"):
        # The specs put `delivery` beside `details`. Live projects are said to have it inside.
        details = {"delivery": activity.get("delivery"), **(activity.get("details") or {})}
        message = activity | {"kind": activity.get("type", "").lower() or None, "details": details}
        if _FROM_PAYLOAD.intersection(wanted.columns):
            payload = _payload(client, activity["push_id"])
            message |= {**text_of(payload)._asdict(), "categories": categories_of(payload)}
        yield message


def _payload(client: Client, push_id: str) -> object:
    """None for a message whose payload Airship has not kept."""
    try:
        answer = client.get(f"/api/reports/perpush/pushbody/{quote(push_id, safe='')}")
    except (NotFound, Invalid):
        return None
    return decoded(answer.get("push_body") or "")


def _daily_totals(client: Client, wanted: Wanted) -> list[Item]:
    totals: dict[tuple[str, str], Item] = {}
    for name in _DAILY_REPORTS:
        # The specs give the rows of `timeinapp` under `sends`, which may well be their slip.
        for day in items(client, _report(name, wanted, precision="DAILY"), name, "sends"):
            date = moment(day["date"]).date().isoformat()
            for platform in day.keys() - {"date"}:
                totals.setdefault((date, platform), {"date": date, "platform": platform})[name] = day[
                    platform
                ]
    return [totals[key] for key in sorted(totals)]


def _report(name: str, wanted: Wanted, **query: str) -> str:
    assert wanted.period
    period = {end: f"{time:%Y-%m-%dT%H:%M:%S}" for end, time in wanted.period._asdict().items()}
    return f"/api/reports/{name}?{urlencode(period | query)}"


MESSAGES = Table(
    "messages",
    key=("id",),
    dated_by="sent_at",
    scope="rpt",
    fetch=_messages,
    columns=(
        Column(
            "id", TEXT, "Joins to the events' `body_push_id`, or for a group to `body_group_id`.", "push_id"
        ),
        Column(
            "kind", TEXT, "`push`, or `group` for a message that is sent many times, as an automation's is."
        ),
        Column("name", TEXT, "The message's name."),
        Column("title", TEXT, "Its title, or an email's subject."),
        Column("text", TEXT, "Its text, before personalization."),
        Column("categories", TEXTS, "Its campaign categories."),
        Column("sent_at", TIME, "Its time in the activity log.", "timestamp"),
        Column("is_experiment", FLAG, "Whether it is an A/B test.", "experiment"),
        Column("app_alerting_sends", COUNT, "Visible pushes sent to apps.", "details.delivery.app.alerting"),
        Column("app_silent_sends", COUNT, "Silent pushes sent to apps.", "details.delivery.app.silent"),
        Column("app_rich_sends", COUNT, "Message Center messages sent.", "details.delivery.app.rich"),
        Column("web_sends", COUNT, "Pushes sent to browsers.", "details.delivery.web.total"),
        Column("app_direct_opens", COUNT, "App opens by a tap on it.", "details.interaction.app.direct"),
        Column(
            "app_indirect_opens",
            COUNT,
            "App opens that followed it without a tap.",
            "details.interaction.app.indirect",
        ),
        Column(
            "app_influenced_opens",
            COUNT,
            "App opens that Airship credits to it.",
            "details.interaction.app.influenced",
        ),
        Column("app_rich_reads", COUNT, "Message Center messages read.", "details.interaction.app.rich_read"),
        Column("web_clicks", COUNT, "Clicks on it in browsers.", "details.interaction.web.clicks"),
        Column("web_sessions", COUNT, "Web sessions that followed it.", "details.interaction.web.sessions"),
        Column("details", OBJECT, "All of its counts as Airship gives them, with those that have no column."),
    ),
)

DAILY_TOTALS = Table(
    "daily_totals",
    key=("date", "platform"),
    dated_by="date",
    scope="rpt",
    fetch=_daily_totals,
    columns=(
        Column("date", DATE, "The day, in UTC."),
        Column("platform", TEXT, "Such as `ios` or `android`."),
        Column("sends", COUNT, "Pushes sent."),
        Column("opens", COUNT, "App opens."),
        Column("opt_ins", COUNT, "Opted-in users who used the app.", "optins"),
        Column("opt_outs", COUNT, "Opted-out users who used the app.", "optouts"),
        Column(
            "time_in_app", NUMBER, "Airship's figure for the time spent in the app, in seconds.", "timeinapp"
        ),
        Column("direct_opens", COUNT, "App opens by a tap on a push.", "responses.direct"),
        Column(
            "influenced_opens", COUNT, "App opens that Airship credits to a push.", "responses.influenced"
        ),
    ),
)

TABLES = MESSAGES, DAILY_TOTALS
