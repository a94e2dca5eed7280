"""Proof that the connectors survive faults: `python -m survival`. See docs/survival.md."""


class Broken(Exception):
    """A guarantee did not hold. The message says which, and for which rows."""


def forbid(what: str, offenders: object) -> None:
    if offenders:
        shown = sorted(offenders)[:10] if isinstance(offenders, set | list) else offenders
        raise Broken(f"{what}: {shown}")
