"""A local, stateful Airship. It imports none of the connectors, so that it can catch their mistakes."""

from airship_sandbox.sandbox import Sandbox

__all__ = ["Sandbox"]
