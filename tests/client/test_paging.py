from decimal import Decimal
from itertools import count

import pytest
from requests_mock import ANY

from airship_client.client import Client
from airship_client.credentials import BearerToken
from airship_client.errors import AirshipError
from airship_client.hosts import Hosts
from airship_client.named_users import read_named_users
from airship_client.paging import items


def page(ids, next_page=None, **more):
    return {"ok": True, "things": [{"id": each} for each in ids], "next_page": next_page, **more}


def offline():
    return Client("key", Hosts.of("us", "https://proxy.example/airship"), BearerToken("a-token"))


def read(requests_mock, pages):
    pages = iter(pages)
    requests_mock.get(ANY, json=lambda request, context: next(pages))
    return "".join(each["id"] for each in items(offline(), "/api/things?limit=2", "things"))


def test_only_the_query_of_a_link_is_followed(requests_mock):
    links = ["https://elsewhere.example/api/other?start=c%2B1", "/api/things?start=d#1", "?start=e"]
    assert read(requests_mock, map(page, ["ab", "c", "d", "e"], [*links, None])) == "abcde"
    assert [each.url for each in requests_mock.request_history] == [
        f"https://proxy.example/airship/api/things?{query}"
        for query in ("limit=2", "start=c%2B1", "start=d%231", "start=e")
    ]


@pytest.mark.parametrize(
    "pages",
    [
        [page("ab", "?p=2"), page("", "?p=3"), page("c")],
        [page("ab", "?start=b"), page("bc", "?start=c"), page("c", "?start=c")],
        [page("abc", "?offset=3", total_count=3), page("", "?offset=6", total_count=3)],
    ],
    ids=["an empty page on the way", "links that name the last item", "a link past the end"],
)
def test_a_listing_is_read_whole_and_once(requests_mock, pages):
    assert read(requests_mock, pages) == "abc"


@pytest.mark.parametrize(
    "pages",
    [
        [page("ab", "?p=2"), page("cd", "?p=3"), page("ef", "?p=2")],
        (page("ab", f"?p={number}") for number in count()),
        (page("", f"?p={number}") for number in count()),
    ],
    ids=["a circle", "one page under new links", "empty pages for ever"],
)
def test_a_listing_that_never_ends_is_an_error(requests_mock, pages):
    with pytest.raises(AirshipError, match="stopped advancing"):
        read(requests_mock, pages)


def test_an_answer_without_the_listing_is_not_an_empty_listing(requests_mock):
    with pytest.raises(AirshipError, match="no list of objects under `things`"):
        read(requests_mock, [{"ok": True}])


def test_every_named_user_is_read_with_exact_values_a_page_at_a_time(sandbox, connect):
    names = [f"user {number:04} +&#é" for number in range(2500)]
    first, *_ = [sandbox.audience.add_named_user(name) for name in names]
    first.tags, first.subscriptions = {"crm": {"vip"}}, {"newsletter": {"app", "sms"}}
    first.attributes = {"points": Decimal("0.1234567890123456789012")}
    channel = sandbox.audience.add_channel("ios", named_user_id=first.id)
    users = read_named_users(connect())
    user = next(users)
    assert (user.tags, user.attributes, user.subscriptions) == (
        {"crm": ["vip"]},
        first.attributes,
        first.subscriptions,
    )
    assert ([each["channel_id"] for each in user.channels], len(sandbox.requests)) == ([channel.id], 1)
    assert [user.id, *(each.id for each in users)] == names


def test_a_scope_named_twice_and_half_an_emoji_are_read(requests_mock):
    lists = [{"scope": "web", "list_ids": ["a"]}, {"scope": "web", "list_ids": ["b"]}, {"list_ids": ["a"]}]
    requests_mock.get(
        ANY, json={"named_users": [{"named_user_id": "ann\ud83d", "subscription_lists": lists}]}
    )
    [user] = read_named_users(offline())
    assert (user.id, user.subscriptions) == ("ann\ud83d", {"a": {"web", ""}, "b": {"web"}})
