"""How a run hears that it is to stop."""

import _thread
import signal
import threading


class Stop(threading.Event):
    is_ctrl_c = False
    """A person stopped it, and not a scheduler."""

    def on_signal(self, number: int) -> None:
        self.is_ctrl_c |= number == signal.SIGINT
        # From another thread: the code that the signal interrupted may hold the event's lock.
        _thread.start_new_thread(self.set, ())
