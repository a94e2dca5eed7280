"""Telling Airship's own answers from those of whatever stands in between: a proxy, a gateway, a sign-in page.

JSON is judged by what it holds, since Airship gives it two media types and a gateway may echo the one asked for.
"""

from collections.abc import Callable

import requests

from airship_client.answers import body

Form = Callable[[requests.Response], bool]
"""Whether a response is what Airship gives to one kind of request."""

# Airship promises `ok` in every answer, but its specs and examples leave it out of lookups and listings.
_RESULTS = {
    *("named_users", "channel", "channels", "lists", "subscription_lists", "segments", "criteria"),
    *("content_template", "content_templates", "pipelines", "activities", "push_body"),
    *("sends", "opens", "optins", "optouts", "timeinapp", "responses"),
}


def rest(response: requests.Response) -> bool:
    if not succeeded(response):
        return _is_refusal(response)
    answer = body(response)
    if "ok" in answer or response.request.method != "GET":
        return answer.get("ok") is True
    return not _RESULTS.isdisjoint(answer)


def csv(response: requests.Response) -> bool:
    if not succeeded(response):
        return _is_refusal(response)
    return _media_type(response).endswith(("csv", "octet-stream"))


def events(response: requests.Response) -> bool:
    if succeeded(response):
        return "Content-Type" not in response.headers or _media_type(response).endswith("ndjson")
    # The stream's specs give its refusals no body. A 404 passes for "no data yet", so it gets the least latitude.
    if response.status_code == 404:
        return not response.content or _is_refusal(response)
    return not _is_page(response)


def token(response: requests.Response) -> bool:
    """The token service speaks OAuth (RFC 6749, 5.1 and 5.2), which has no use for a 404."""
    if succeeded(response):
        return isinstance(body(response).get("access_token"), str)
    is_oauth_error = response.status_code != 404 and isinstance(body(response).get("error"), str)
    return is_oauth_error or _is_refusal(response)


def succeeded(response: requests.Response) -> bool:
    return 200 <= response.status_code < 300


def _is_refusal(response: requests.Response) -> bool:
    answer = body(response)
    if answer.get("ok") is False or ("error" in answer and "error_code" in answer):
        return True
    return response.status_code == 401 and not _is_page(response)  # The specs give a 401 as plain text.


def _is_page(response: requests.Response) -> bool:
    return "html" in _media_type(response) or response.content.lstrip().startswith(b"<")


def _media_type(response: requests.Response) -> str:
    return response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
