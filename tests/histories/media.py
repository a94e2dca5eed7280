"""Email and SMS behind one face, since their rules of consent are the same."""

from dataclasses import dataclass

IN_2024, IN_2025, IN_2026 = (f"{year}-01-01T00:00:00Z" for year in (2024, 2025, 2026))
SENDER = "12345"


@dataclass(frozen=True)
class Medium:
    sync: dict
    columns: tuple[str, str, str]
    pattern: str
    suffix: str = ""

    def row(self, key=1, address=0, *, opted_in=None, opted_out=None, **others):
        given = self.pattern.format(address) if isinstance(address, int) else address
        cells = dict(zip(self.columns, (given, opted_in, opted_out), strict=True))
        return {"id": key, "named_user_id": "bo", "city": None, **cells, **others}

    def channel(self, sandbox, address=0):
        return sandbox.audience.by_address.get(self.pattern.format(address) + self.suffix)

    def reachable(self, sandbox):
        return {
            channel.address.removesuffix(self.suffix)
            for channel in sandbox.channels.values()
            if channel.consents()
        }


_KEYED = {"name": "consent", "key": ["id"], "attributes": ["city"]}
EMAIL = Medium(
    {"type": "email_channels", **_KEYED},
    ("email_address", "commercial_opted_in", "commercial_opted_out"),
    "bo{}@x.com",
)
SMS = Medium(
    {"type": "sms_channels", "values": {"sms_sender": SENDER}, **_KEYED},
    ("msisdn", "opted_in", "opted_out"),
    "150355501{:02}",
    f"/{SENDER}",
)
