"""--audit, --explain, --history and --copy-ledger, on large ledgers that real runs have filled."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from airship_sandbox import Sandbox
from benchmarks.measure import Comparison, Job, sandbox
from benchmarks.scenes import Row, Scene, access, require, user
from tests.support import postgres

SIZES = (None,)
"""Each case has its own, unless --rows is given."""

_TAGS = ["cats", "chess", "hiking", "jazz"]
_SYNCS = [
    {
        "name": "interests",
        "type": "tags",
        "mode": "mirror",
        "key": ["named_user_id"],
        "values": {"group": "interests"},
    },
    {"name": "scores", "type": "attribute_list", "attributes": ["points", "city"], "changed_only": True},
]
_LINES_A_USER = len(_TAGS) + 1


def comparisons(rows: int | None, folder: Path) -> Iterator[Comparison]:
    with Sandbox(keep_history=False) as airship:
        yield Comparison("audit", [*_audits(airship, Scene(access(airship), folder), rows or 1_000_000)])
    users = (rows or 5_000_000) // _LINES_A_USER
    with sandbox() as airship:
        scene = Scene(airship, folder)
        fill = _filling(scene, users)
        yield Comparison("explain", [*_explanations(scene, fill, users)])
        lines, copy = users * _LINES_A_USER, f"sqlite:///{scene.folder}/copy.db"
        yield Comparison(
            "history", [_job("--history", scene, ["--history"], fill, f"changes {lines:,}", lines)]
        )
        yield Comparison(
            "copy-ledger",
            [_job("to SQLite", scene, ["--copy-ledger", copy], fill, "checked the copy", lines)],
        )
    if programs := postgres.find_programs():
        with sandbox() as airship, postgres.running_server(programs) as server:
            scene = Scene(airship, folder, server.url)
            yield Comparison("explain-postgresql", [*_explanations(scene, _filling(scene, users), users)])


def _model(users: int) -> Iterator[Row]:
    return (
        {"named_user_id": user(n), "tags": _TAGS, "points": n, "city": "Oslo", "_row_count": users}
        for n in range(users)
    )


def _filling(scene: Scene, users: int) -> Callable[[], None]:
    return cache(lambda: scene.run(_SYNCS, _model(users)))


def _job(
    label: str, scene: Scene, flags: list[str], prepare: Callable[[], None], says: str, rows: int
) -> Job:
    return Job(
        label,
        scene.command(_SYNCS, *flags),
        prepare,
        lambda log: require(says in log, log),
        rows,
        most_mb=300,
    )


def _audits(airship: Sandbox, scene: Scene, users: int) -> Iterator[Job]:
    """A sandbox that keeps no history stores no tags or uploads either, so its users are made here."""
    stale = users // 100

    @cache
    def healthy() -> None:
        scene.run(_SYNCS, _model(users))
        for row in _model(users):
            found = airship.audience.add_named_user(row["named_user_id"])
            found.tags, found.attributes = tags, {"points": row["points"], "city": row["city"]}

    def drifted() -> None:
        healthy()
        for number in range(stale):
            airship.audience.add_named_user(f"stale-{number}").tags = {"interests": {_TAGS[0]}}

    tags = {"interests": set(_TAGS)}
    counts = f"matching {users * len(_TAGS):,}, missing 0, different 0, extra"
    yield _job("no drift", scene, ["--audit"], healthy, f"{counts} 0", users)
    yield _job("repair", scene, ["--audit", "--repair"], drifted, f"{counts} {stale:,}", users)


def _explanations(scene: Scene, fill: Callable[[], None], users: int) -> Iterator[Job]:
    """The first is the first to read the new lines, which makes PostgreSQL write their pages again."""
    lines, last = users * _LINES_A_USER, users - 1
    for label in ("a named user", "the same again"):
        yield _job(label, scene, ["--explain", user(last)], fill, f'"points":{last}}}', lines)
    yield _job("an address", scene, ["--explain", "Ann@example.com"], fill, "knows nothing", lines)
