"""Static lists and attribute lists, and their processing in the background."""

from collections.abc import Callable
from dataclasses import dataclass, field

from airship_sandbox.clock import Clock


@dataclass
class Upload:
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)  # Left empty when no history is kept.
    count: int = 0
    apply: Callable[[], list[list[str]]] = list  # Runs when processing ends, and returns the error rows.
    channel_count: int = 0  # The channels that a static list's rows stand for.
    noticed_at: float = 0
    done_at: float = 0


@dataclass
class AudienceList:
    name: str
    created: float
    last_updated: float
    description: str = ""
    extra: dict[str, str] = field(default_factory=dict)
    outcome: str = "ready"
    uploads: int = 0
    pending: Upload | None = None
    current: Upload = field(default_factory=Upload)  # The last that was processed successfully.
    errors: list[list[str]] = field(default_factory=list)

    @property
    def rows(self) -> list[list[str]]:
        return self.current.rows

    def status(self, now: float) -> str:
        return "processing" if self.pending and now >= self.pending.noticed_at else self.outcome


class Lists(dict[str, AudienceList]):
    def __init__(self, clock: Clock) -> None:
        self.stale_seconds: float = 0
        self.processing_seconds: float = 0
        self.fail_with: str | None = None
        self.max_lists = 100
        self.max_rows = 10_000_000
        self.deleted: set[str] = set()
        self._clock = clock

    def add(self, name: str, description: str = "", extra: dict[str, str] | None = None) -> AudienceList:
        now = self._clock.now()
        self[name] = AudienceList(name, now, now, description, extra or {})
        return self[name]

    def submit(self, target: AudienceList, upload: Upload) -> None:
        upload.noticed_at = self._clock.now() + self.stale_seconds
        upload.done_at = upload.noticed_at + self.processing_seconds
        target.uploads += 1
        target.pending = upload

    def process(self) -> None:
        """Finish the uploads whose time has come."""
        now = self._clock.now()
        for each in list(self.values()):
            if each.pending and each.pending.done_at <= now:
                self._finish(each, each.pending, now)

    def _finish(self, target: AudienceList, upload: Upload, now: float) -> None:
        target.outcome, target.errors = self.fail_with or "ready", []
        if not self.fail_with:
            target.current, target.errors = upload, upload.apply()
            # The API shows whole seconds, and real processing never takes less than one.
            target.last_updated = max(now, target.last_updated + 1)
        target.pending = None
