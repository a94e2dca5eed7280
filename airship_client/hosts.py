"""Where Airship is."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from airship_client.errors import AirshipError

_DOMAINS = {
    "us": ("go.urbanairship.com", "api.asnapius.com", "oauth2.asnapius.com", "connect.urbanairship.com"),
    "eu": ("go.airship.eu", "api.asnapieu.com", "oauth2.asnapieu.com", "connect.asnapieu.com"),
}


@dataclass(frozen=True)
class Hosts:
    region: str
    rest: str
    oauth_rest: str
    tokens: str
    events: str

    @classmethod
    def of(cls, region: str = "us", api_url: str | None = None) -> "Hosts":
        region = region.lower()
        return cls(
            region, *(_checked(api_url) if api_url else f"https://{name}" for name in _DOMAINS[region])
        )

    @property
    def region_advice(self) -> str:
        other = "eu" if self.region == "us" else "us"
        return (
            f"The wrong region looks the same: `region` is `{self.region}`; set it to `{other}` "
            f"if your dashboard is at {_DOMAINS[other][0]}."
        )


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _checked(api_url: str) -> str:
    try:
        parts = urlsplit(api_url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or set("@?#\\ ") & set(api_url):
        raise AirshipError(
            "`api_url` must look like https://host or https://host:port, with no login or query."
        )
    if parts.scheme == "http" and not is_loopback(api_url):
        raise AirshipError(
            "`api_url` must use https: plain http would expose credentials, so is for loopback only."
        )
    return api_url.rstrip("/")
