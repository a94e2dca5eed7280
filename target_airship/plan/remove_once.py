"""`remove` mode: each row is a request for a removal. It is acted on once, and again when it is made again."""

from target_airship.model import Action
from target_airship.plan.identity import READING, Response
from target_airship.plan.planner import Planner
from target_airship.stage.keys import row_key
from target_airship.stage.translator import Staging
from target_airship.syncs.base import Sync

_MOST_FINGERPRINT_CHARACTERS = 13_000  # A thousand different records for one key.


class RemoveOnce(Planner):
    kind_of_mode = "remove"

    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return Staging(row_key, lapses="where" in sync.settings)

    @property
    def _matches_count_from(self) -> int:
        """A person's kept request stands, whatever other row of theirs comes."""
        return 0

    def _response_to(self, part: str) -> Response:
        return Response(asks=True) if part == READING else super()._response_to(part)

    def _weigh_records(self) -> None:
        self._diff.weigh_requests()

    def _find_changes(self) -> None:
        self._diff.find_requested(resync=self._sync.settings["resync"])
        self._skip_suppressed()

    def _queue_changes(self) -> None:
        diff, request = self._diff, self._sync.removal_request(self._context.notes)
        self._queue.add_lines(
            diff.is_to_send,
            order=self._sync.order,
            action=Action.REMOVE,
            novelty=diff.novelty(by_key=False),
            body=None,
            source=diff.fingerprints(_MOST_FINGERPRINT_CHARACTERS),
            **({"request": request} if request else {}),
        )

    def _commit_lines(self) -> None:
        self._suppressed.note_as_done(self._stored, self._now, only_requested=self._context.expects_revivals)
        self._stored.adopt_fingerprints(
            self._staged, self._diff.fingerprints(_MOST_FINGERPRINT_CHARACTERS), ~self._diff.is_fresh
        )
        if self.staging(self._sync).lapses:
            self._stored.lapse(self._staged)


class ObjectOnce(RemoveOnce):
    """Each row passes on a person's wish to leave."""

    def _skip_suppressed(self) -> None:
        """Their wish goes even if they are suppressed."""
