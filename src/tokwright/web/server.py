"""Running the playground on the loopback address."""

import os
import socket
import threading
import webbrowser
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from tokwright.errors import TokwrightError, import_extra
from tokwright.loading import TokenizerLike, load_each

DEFAULT_PORT = 8377
DEFAULT_TOKENIZERS = (
    "gpt2",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
)
"""One each of BPE, WordPiece and Unigram."""

_LOOPBACK = "127.0.0.1"


def serve(
    tokenizers: TokenizerLike | Iterable[TokenizerLike] = (),
    *,
    port: int | None = None,
    open_browser: bool = False,
) -> None:
    """Serve the playground until interrupted. Port 0 means any free one."""
    with suppress(KeyboardInterrupt), serving(tokenizers, port=port) as address:
        print(f"The playground is at {address} (Ctrl+C stops it).", flush=True)
        if open_browser:
            webbrowser.open(address)
        # Waiting in steps lets Ctrl+C through on every platform.
        while not threading.Event().wait(1):
            pass


@contextmanager
def serving(
    tokenizers: TokenizerLike | Iterable[TokenizerLike] = (), *, port: int | None = None
) -> Iterator[str]:
    """Serve the playground in the background, and yield its address."""
    uvicorn = import_extra("uvicorn", "web")
    application = import_extra("tokwright.web.application", "web")
    with _listen(port) as listener:
        app = application.build(load_each(tokenizers) or load_each(DEFAULT_TOKENIZERS))
        config = uvicorn.Config(
            app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=1
        )
        server = uvicorn.Server(config)
        # A thread of its own also suits a notebook, whose main thread already runs an event loop.
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise TokwrightError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another --port."
        ) from error
    # Connections inherit this. Without it, a short reply waits 40 ms behind its own headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
