"""Shares compiled SQL between the runs that one process makes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import sqlalchemy as sa

_COMPILED = sa.util.LRUCache(2000)


@contextmanager
def compiled_once() -> Iterator[None]:
    """SQLAlchemy compiles each statement anew for each engine, which is over a third of a tiny run's time."""
    remembering = partial(sa.create_engine, execution_options={"compiled_cache": _COMPILED})
    by_database = {
        "__eq__": lambda one, other: one.name == other.name,
        "__hash__": lambda one: hash(one.name),
    }
    with patch("sqlalchemy.create_engine", remembering), patch.multiple(sa.Dialect, **by_database):
        yield
