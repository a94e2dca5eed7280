"""The SDK's metrics, which log themselves about once a minute and at the end."""

from collections.abc import Sequence

from singer_sdk import metrics

from target_airship.reporting.tally import Tally
from target_airship.reporting.traffic import Traffic


class Meters:
    def __init__(self, tallies: Sequence[Tally], traffic: Traffic) -> None:
        self._tallies = tallies
        self._traffic = traffic
        records = [metrics.record_counter(tally.name) for tally in tallies]
        self._counted = dict.fromkeys([*records, metrics.Counter(metrics.Metric.HTTP_REQUEST_COUNT)], 0)

    def update(self) -> None:
        totals = [*(tally.read for tally in self._tallies), self._traffic.requests]
        for counter, total in zip(self._counted, totals, strict=True):
            counter.increment(total - self._counted[counter])
            self._counted[counter] = total

    def close(self) -> None:
        self.update()
        for counter in self._counted:
            counter.exit()
