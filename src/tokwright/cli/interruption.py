"""Ctrl-C ends the process even while a long call into compiled code cannot be stopped."""

import os
import signal
import socket
import threading
import time

from tokwright.outputs import discard_unfinished

INTERRUPTED = 128 + signal.SIGINT
_SECONDS_TO_CLEAN_UP = 2


def exit_soon_after_interrupt() -> None:
    """Python acts on a signal only between calls, but writes its number to a socket at once."""
    listener, notifier = socket.socketpair()
    notifier.setblocking(False)
    signal.set_wakeup_fd(notifier.detach())

    def watch() -> None:
        while listener.recv(1)[0] != signal.SIGINT:
            pass
        time.sleep(_SECONDS_TO_CLEAN_UP)
        discard_unfinished()
        os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
