"""The least that a client of the sandbox can be, so that its tests depend on no connector."""

import base64
import json
from collections.abc import Mapping
from typing import Any

import requests

JSON = "application/vnd.urbanairship+json; version=3"
NDJSON = "application/vnd.urbanairship+x-ndjson; version=3;"
PATIENCE_SECONDS = 60


class RawClient(requests.Session):
    def __init__(self, url: str, credentials: Mapping[str, str]) -> None:
        super().__init__()
        self.url, self.credentials = url, credentials
        self.trust_env = False
        self.headers.update({"Accept": JSON, "X-UA-Appkey": credentials["app_key"]})

    def request(
        self, method: str, path: str, *, by: str = "master_secret", **options: Any
    ) -> requests.Response:
        """`by` names one of the sandbox's credentials, or is a bearer token."""
        secret = self.credentials.get(by, by)
        pair = base64.b64encode(f"{self.credentials['app_key']}:{secret}".encode()).decode()
        authorization = f"Basic {pair}" if by.endswith("_secret") else f"Bearer {secret}"
        options["headers"] = {"Authorization": authorization, **options.get("headers", {})}
        return super().request(method, self.url + path, **{"timeout": PATIENCE_SECONDS, **options})

    def ask_token(self, **form: Any) -> requests.Response:
        auth = (
            None
            if "assertion" in form
            else (self.credentials["client_id"], self.credentials["client_secret"])
        )
        subject = {"sub": f"app:{self.credentials['app_key']}"} if auth else {}
        form = {"grant_type": "client_credentials", **subject, **form}
        headers = {"Accept": "application/json"}
        return super().request(
            "POST", f"{self.url}/token", data=form, auth=auth, headers=headers, timeout=PATIENCE_SECONDS
        )

    def token(self, **form: Any) -> str:
        return self.ask_token(**form).json()["access_token"]

    def open_stream(self, path: str = "/api/events", **query: Any) -> requests.Response:
        by = "master_secret" if path.endswith("general") else "rtds_token"
        position = {} if "resume_offset" in query else {"start": "EARLIEST"}
        body = {**position, "enable_offset_updates": True, **query}
        return self.post(path, json=body, by=by, headers={"Accept": NDJSON}, stream=True)

    def read_stream(self, path: str = "/api/events", **query: Any) -> list[dict[str, Any]]:
        """The events before the first keep-alive."""
        events = []
        with self.open_stream(path, **query) as response:
            response.raise_for_status()
            for event in map(json.loads, response.iter_lines(1 << 16)):
                if event["type"] == "OFFSET_UPDATE":
                    break
                events.append(event)
        return events

    def upload(self, path: str, data: Any, **headers: str) -> requests.Response:
        return self.put(f"{path}/csv", data=data, headers={"Content-Type": "text/csv", **headers})
