"""What is known of each subscription, address and number. It belongs to the project, and outlasts any sync."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import msgspec
import sqlalchemy as sa

from target_airship.ledger.database import Database, columns
from target_airship.ledger.hashes import hashed
from target_airship.ledger.lines import Lines
from target_airship.ledger.scratch import holders, seqs
from target_airship.ledger.staged import Staged
from target_airship.ledger.tables import consents, lines
from target_airship.model import Change, Consent, Verdict, opts_in

Holding = tuple[str, str]
"""A subject and an item."""

_decode = msgspec.json.Decoder(Consent).decode


class Consents:
    def __init__(self, db: Database, app_key: str) -> None:
        self._db = db
        self._prefix = f"{app_key} "

    def of(self, holdings: Iterable[Holding]) -> dict[Holding, Consent]:
        hashes = {holding: self._hash(holding) for holding in holdings}
        stored = dict(
            self._db.all(sa.select(consents).where(self._db.among(consents.c.hash, list(hashes.values()))))
        )
        return {holding: _decode(stored.get(each, "{}")) for holding, each in hashes.items()}

    def store(self, known: dict[Holding, Consent]) -> None:
        """Call it in a transaction."""
        texts = {
            self._hash(holding): msgspec.json.encode(consent).decode() for holding, consent in known.items()
        }
        self._db.put(
            consents,
            [{"hash": each, "consent": text} for each, text in sorted(texts.items()) if text != "{}"],
        )

    def assume_sent(self, changes: Sequence[Change], now: int) -> None:
        known = self.of((change.subject, change.item) for change in changes)
        self.store(
            {holding: Consent(each.choices, each.opted_in_at or now) for holding, each in known.items()}
        )

    def forget_opt_ins(self, holdings: Sequence[Holding]) -> None:
        """Of an erased person's channels. Their opt-outs stay, in case the suppression is ever ended."""
        known = self.of(holdings)
        self._db.run(consents.delete().where(self._db.among(consents.c.hash, [*map(self._hash, known)])))
        outs = {
            holding: {topic: each for topic, each in consent.choices.items() if not opts_in(each)}
            for holding, consent in known.items()
        }
        self.store({holding: Consent(choices) for holding, choices in outs.items()})

    def attach(self, changes: Sequence[Change], staged: Staged) -> None:
        """Changes to one holding share its `Consent`, so that each sees what the one before it did."""
        known = self.of((change.subject, change.item) for change in changes)
        latest: dict[Holding, dict[str, int]] = defaultdict(dict)
        if staged.has_choices:
            choices = staged.choices.c
            of_topic = choices["subject", "item", "topic"]
            theirs = self._db.among(choices.subject, [subject for subject, _ in known])
            query = sa.select(*of_topic, sa.func.max(choices.choice)).where(theirs).group_by(*of_topic)
            for subject, item, topic, choice in self._db.all(query):
                latest[subject, item][topic] = choice
        for change in changes:
            change.consent, change.choices = (
                known[change.subject, change.item],
                latest[change.subject, change.item],
            )

    def stray_news(self, staged: Staged) -> list[list[int]]:
        """Pages of the records that will not be sent, but hold a later choice than Airship has accepted."""
        return list(self._stray_news(staged)) if staged.has_choices else []

    def _stray_news(self, staged: Staged) -> Iterator[list[int]]:
        choices, new = staged.choices.c, staged.c
        is_sendable = sa.exists().where(
            new.key == choices.key, new.seq == choices.seq, new.verdict == Verdict.SEND
        )
        # Sending an opt-in creates its channel. So it counts only if its row still has that channel and can be sent.
        is_same = (new.key == choices.key) & (new.subject == choices.subject) & (new.item == choices.item)
        is_backed = sa.exists().where(is_same, new.verdict == Verdict.SEND)
        self._db.run(staged.choices.delete().where(choices.choice % 2 == 0, ~is_backed))
        last = staged.choices.alias().c
        is_as_late = sa.and_(
            *(last[name] == choices[name] for name in ("subject", "key", "item", "topic", "request")),
            last.choice >= choices.choice,
        )
        goes_anyway = sa.exists().where(
            is_as_late, new.key == last.key, new.seq == last.seq, new.verdict == Verdict.SEND
        )
        # Of the records that repeat a choice, only the last is queued. Otherwise each failed run would keep one more.
        is_repeated = sa.exists().where(is_as_late, last.seq > choices.seq)
        self._db.fill(seqs, sa.select(choices.seq).where(~is_sendable, ~goes_anyway, ~is_repeated).distinct())
        self._db.sql(f"CREATE INDEX IF NOT EXISTS {staged.choices.name}_seq ON {staged.choices.name} (seq)")
        for page in self._db.pages(sa.select(seqs), tuple[int]):
            theirs = self._db.among(choices.seq, [seq for (seq,) in page])
            found = self._db.all(
                sa.select(*choices["seq", "subject", "item", "topic", "choice"]).where(theirs)
            )
            known = self.of((row.subject, row.item) for row in found)
            yield sorted(
                {
                    row.seq
                    for row in found
                    if row.choice > known[row.subject, row.item].choices.get(row.topic, 0)
                }
            )

    def _hash(self, holding: Holding) -> str:
        return hashed(self._prefix + "\t".join(holding))


def place_opt_outs(stored: Lines, staged: Staged) -> None:
    """One whose record has no address or number is about those that its row had, unless they are another's by now."""
    db, choices, new = stored.db, staged.choices, staged.c
    is_unplaced = choices.c.subject == ""
    if not (staged.has_choices and db.any(is_unplaced)):
        return
    theirs = choices.join(lines, stored.mine & (lines.c.key == choices.c.key))
    addresses = sa.select(lines.c.subject).select_from(theirs).where(is_unplaced).correlate(None)
    held = sa.select(*lines.c[tuple(holders.c.keys())]).where(stored.mine, lines.c.subject.in_(addresses))
    arriving = sa.select(*new[tuple(holders.c.keys())]).where(
        new.verdict == Verdict.SEND, new.subject.in_(addresses)
    )
    db.fill(holders, sa.union(held, arriving))
    later = sa.select(holders.c.subject).where(
        holders.c.subject == lines.c.subject, holders.c.item == lines.c.item, holders.c.seq > lines.c.seq
    )
    is_anothers = later.where(holders.c.owner.not_in(["", lines.c.owner])).exists() & (lines.c.owner != "")
    placed = dict(choices.c.items()) | columns(lines.c, "subject", "item")
    db.insert(choices, placed, theirs, is_unplaced, ~is_anothers)
    db.run(choices.delete().where(is_unplaced))
