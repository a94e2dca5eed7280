"""Correcting the ledger, so that each sync's next whole model ends the drift. It sends nothing."""

from airship_plugin.errors import Failure
from target_airship.audit.comparison import DRIFT, Comparison, Finding
from target_airship.audit.scope import Scope, sources_of
from target_airship.ledger.auditing import Corrections, StoredLine
from target_airship.ledger.database import Database
from target_airship.recovery import recover

_NOTED_AT_A_TIME = 1000
_BY_USER = "named_user_id"  # The body of a named user's tag.


def lock_syncs(db: Database, app_key: str) -> None:
    """Those whose lines a repair may change. A run beside it would act on lines that are about to be corrected."""
    for ledger, state in sources_of(db, app_key):
        if state.identity.get("mode") == "model":
            if not db.try_lock(ledger.id):
                raise Failure(
                    f"Nothing was repaired: `{ledger.name}` is running. Try again when it has ended."
                )
            recover(ledger)


class Repair:
    def __init__(self, db: Database, scope: Scope) -> None:
        self._db = db
        self._scope = scope
        self._corrections = Corrections(db)
        self._drifted: list[StoredLine] = []
        self._extras: list[tuple[int, str, str]] = []
        self.left = 0
        """The drifted values that cannot be sent again without undoing another sync's work."""

    def add(self, user: str, comparison: Comparison, findings: list[Finding]) -> None:
        if not (drift := [each for each in findings if each.kind in DRIFT]):
            return
        lines = [each.line for each in drift if each.line]
        if overruled := comparison.overruled():
            safe = [line for line in lines if overruled.isdisjoint(comparison.to_send_again([line]))]
            self.left += len(lines) - len(safe)
            lines = safe
        self._drifted += comparison.to_send_again(lines)
        for tag in (each.item for each in drift if each.item and not each.line):
            mirror, item = self._scope.mirror_of[tag["group"], tag["tag"]]
            self._extras.append((mirror.ledger.id, user, item))
        if len(self._drifted) + len(self._extras) >= _NOTED_AT_A_TIME:
            self._note()

    def apply(self) -> None:
        self._note()
        with self._db.transaction():
            sources = self._scope.sources
            self._corrections.mark_drifted([each for each in sources if sources[each].is_compared])
            for mirror in {mirror for mirror, _ in self._scope.mirror_of.values()}:
                self._corrections.add_extras(mirror.ledger, body=_BY_USER, next_seq=mirror.state.next_seq)

    def _note(self) -> None:
        self._corrections.note(self._drifted, self._extras)
        self._drifted, self._extras = [], []
