"""A made-up day in the life of a shop: varied events of about 1 KB, the same for the same seed."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice

import msgspec

from airship_sandbox.clock import rest_time
from airship_sandbox.stream.made_up import Dice
from airship_sandbox.stream.shop import Happening, Shop

Entry = tuple[bytes, str, int, float]  # Line, type, shard, time of arrival.

SCRIPTED_ROUNDS = 8
STRAYS_A_ROUND = 250  # Of each type that is asked for, and that no story has.


class Backlog:
    """A few rounds are encoded once and then replayed with new IDs, so a million events take seconds."""

    def __init__(self, seed: str, count: int, types: Iterable[str] | None) -> None:
        self._dice = Dice(seed)
        self._count = count
        self._node = self._dice.randbytes(6).hex()
        shop = Shop(self._dice, self._node)
        wanted = list(types or ())
        rounds = (_of_types(shop, wanted) if wanted else shop.round() for _ in range(SCRIPTED_ROUNDS))
        self._script = [(each.type, _members(each)) for each in islice(chain.from_iterable(rounds), count)]

    def entries(self, offsets: Iterable[str], until: float, span: float) -> Iterator[Entry]:
        random, uuid = self._dice.random, self._dice.uuid
        for number, (offset, (kind, members)) in enumerate(zip(offsets, self._replayed(), strict=False)):
            arrival = until - span * (1 - number / self._count)
            # Airship's times are only roughly in order, but no open may seem to come before its send.
            occurred = arrival - 2 - (random() * 5 if kind == "SEND" else 0)
            event_id = uuid()
            envelope = (
                f'"id":"{event_id}","offset":"{offset}",'
                f'"occurred":"{_stamp(occurred)}","processed":"{_stamp(arrival - random() * 2)}"'
            )
            yield b"{%b,%b\n" % (envelope.encode(), members), kind, zlib.crc32(event_id.encode()), arrival

    def _replayed(self) -> Iterator[tuple[str, bytes]]:
        """Each replay is of new pushes, to the same customers."""
        yield from self._script
        while self._script:
            old, new = self._node.encode(), self._dice.randbytes(6).hex().encode()
            for kind, members in self._script:
                yield kind, members.replace(old, new)


def events_in_a_round() -> int:
    """A backlog of this many events, or a multiple, has exactly the rates in `campaigns.py`."""
    return _types_in_a_round().total()


@cache
def _types_in_a_round() -> Counter[str]:
    return Counter(happening.type for happening in Shop(Dice(), "0").round())


def _of_types(shop: Shop, types: list[str]) -> Iterator[Happening]:
    strays = [kind for kind in types if kind not in _types_in_a_round()]
    if len(strays) == len(types):
        yield from map(shop.stray, strays * STRAYS_A_ROUND)
        return
    for happening in shop.round():
        if happening.type in types:
            yield happening
            yield from map(shop.stray, strays)


def _members(happening: Happening) -> bytes:
    """The end of an event's JSON, ready to follow its envelope."""
    return msgspec.json.encode({**happening.who, "body": happening.body, "type": happening.type})[1:]


_second = lru_cache(maxsize=64)(rest_time)


def _stamp(moment: float) -> str:
    return f"{_second(int(moment))}.{int(moment % 1 * 1000):03}Z"
