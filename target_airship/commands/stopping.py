"""How a command that takes a while obeys a signal."""

from airship_plugin.errors import Failure
from target_airship.signals import Stop


def obey(stop: Stop) -> None:
    if stop.is_set():
        raise Failure("Stopped by a signal before it had finished. Run it again.")
