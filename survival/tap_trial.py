"""The tap, struck again and again while events arrive. Its loader keeps whole lines and the last STATE."""

import gzip
import json
import os
from collections import Counter
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import urlsplit

from airship_sandbox import Sandbox
from survival import Broken, forbid
from survival.faults import Blow, Fault
from survival.inside import Conditions
from survival.processes import Ending, Process
from survival.trial import SHORT_WAITS, Trial, patience

VARIANTS = ("plain", "gzip", "batch")

_EVENTS_BETWEEN_RUNS = 200
_BYTES_BETWEEN_RUNS = {"plain": 150_000, "batch": 150_000, "gzip": 15_000}


class Loader:
    """Checks each of the tap's runs against the stream's events, given in order as (id, offset)."""

    def __init__(self) -> None:
        self.state: dict[str, Any] | None = None
        self._loaded: set[str] = set()
        self._saved: set[str] = set()

    def load(self, output: bytes, events: list[tuple[str, str]], *, ended_by_itself: bool) -> None:
        in_this_run: Counter[str] = Counter()
        for message in map(json.loads, output.split(b"\n")[:-1]):
            ids = [record["id"] for record in _records(message)]
            in_this_run.update(ids)
            forbid("Sent again after a STATE that covered them", self._saved.intersection(ids))
            self._loaded.update(ids)
            if message["type"] == "STATE":
                self._save(message["value"], events)
        forbid("Repeated within a run", [name for name, times in in_this_run.items() if times > 1])
        if ended_by_itself:
            forbid("The output ends in a torn line", output.rpartition(b"\n")[2][:50])
            forbid("The last STATE is behind the records", in_this_run.keys() - self._saved)

    def check_complete(self, events: list[tuple[str, str]]) -> None:
        forbid("Lost", {name for name, _ in events} - self._saved)

    def _save(self, state: dict[str, Any], events: list[tuple[str, str]]) -> None:
        self.state = state
        if offset := state["bookmarks"]["events"].get("replication_key_value"):
            covered = [offset for _, offset in events].index(offset) + 1
            self._saved = {name for name, _ in events[:covered]}
            forbid("STATE ran ahead of", self._saved - self._loaded)


def _records(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if message["type"] == "RECORD":
        yield message["record"]
    for url in message.get("manifest", ()):
        try:
            yield from map(json.loads, gzip.decompress(Path(urlsplit(url).path).read_bytes()).splitlines())
        except (OSError, EOFError, ValueError) as error:
            raise Broken(f"A BATCH message names a file that is not whole: {error}") from None


class TapTrial(Trial):
    def __init__(self, dice: Random, sandbox: Sandbox, folder: Path, variant: str) -> None:
        super().__init__(dice, sandbox, folder)
        self._variant = variant
        self._loader = Loader()
        stream = sandbox.stream
        stream.page_size, stream.page_delay, stream.keepalive_seconds = 20, 0.01, 0.02
        stream.gzip = "asked" if variant == "gzip" else "never"

    def _run_struck(self, fault: Fault) -> None:
        self._sandbox.events.generate(_EVENTS_BETWEEN_RUNS, hours=0.001)
        place = {"at_byte": self._dice.randrange(_BYTES_BETWEEN_RUNS[self._variant])}
        self._run(Blow(fault, self._dice, place, has_ledger=False))

    def _finish_round(self) -> None:
        if self._run(None).code:
            raise Broken("A run without a fault failed")
        self._loader.check_complete(self._events())

    def _run(self, blow: Blow | None) -> Ending:
        fault, output = blow and blow.fault, self._folder / "output"
        file = Connection(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), readable=False)
        constants = SHORT_WAITS | {"tap_airship_rtds.connection.SILENCE_SECONDS": patience(fault)}
        conditions = Conditions(constants=constants)
        process = Process(
            "tap", self._folder, self._config(), *self._state_flags(), conditions=conditions, stdout=file
        )
        if blow:
            blow.aim(process, self._sandbox)
        with process:
            ending = process.end()
        self._note(ending, fault, blow and blow.landing(ending))
        ended_by_itself = fault not in (Fault.KILL, Fault.FULL_DISK)
        self._loader.load(output.read_bytes(), self._events(), ended_by_itself=ended_by_itself)
        return ending

    def _config(self) -> dict[str, Any]:
        config = self._project() | {"access_token": self._sandbox.credentials.rtds_token}
        batches = {
            "encoding": {"format": "jsonl", "compression": "gzip"},
            "storage": {"root": (self._folder / "batches").as_uri()},
            "batch_size": 50,
        }
        return (
            config
            | {"event_types": ["all"]}
            | ({"batch_config": batches} if self._variant == "batch" else {})
        )

    def _state_flags(self) -> list[str]:
        if not self._loader.state:
            return []
        path = self._folder / "state.json"
        path.write_text(json.dumps(self._loader.state))
        return ["--state", str(path)]

    def _events(self) -> list[tuple[str, str]]:
        return [(event["id"], event["offset"]) for event in self._sandbox.events.all()]
