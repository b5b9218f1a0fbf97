"""Connecting to a Ray cluster, or starting one that stays on this machine."""

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from tokwright.errors import TokwrightError, import_extra

LOCAL = "local"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_CONNECT_SECONDS = 10
_OBJECT_STORE_BYTES = 512 << 20

_our_address: str | None = None


def connect(address: str, cpus: int | None = None) -> Any:
    """The `ray` module, connected. The connection is kept for the next pass, and the next job."""
    global _our_address
    if sys.version_info >= (3, 15) and not find_spec("ray"):
        raise TokwrightError(
            "This needs Ray, which has no build for Python 3.15. In the tokwright folder, with "
            'Python 3.14, run: pip install ".[ray]"'
        )
    ray: Any = import_extra("ray", "ray")
    if ray.is_initialized():
        if address in (_our_address, "auto", ray.get_runtime_context().gcs_address):
            return ray
        if _our_address is None:
            raise TokwrightError(
                f"This program is already connected to a Ray cluster other than {address!r}. "
                "Pass ray='auto' to use that one, or call ray.shutdown() first."
            )
        ray.shutdown()
    _our_address = None
    settings: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == LOCAL:
        settings |= {"num_cpus": cpus, "object_store_memory": _OBJECT_STORE_BYTES}
    is_here = address == LOCAL or (address != "auto" and _reach(address) in _LOOPBACK)
    try:
        with on_this_machine_only() if is_here else nullcontext():
            ray.init(address, include_dashboard=False, **settings)
    except Exception as error:  # Ray raises a bare one when a node is slow to start.
        raise TokwrightError(f"The Ray cluster {address!r} cannot be used: {error}") from error
    _our_address = address
    return ray


def _reach(address: str) -> str:
    """The host of an address that answers. Ray itself would keep trying for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise TokwrightError(
            f"--ray is {address!r}. Give the head's HOST:PORT as `ray start` prints it, "
            f"'auto' or '{LOCAL}'."
        )
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise TokwrightError(
            f"No Ray cluster answers at {address} ({error.strerror or error}). "
            f"Start one with `ray start --head`, or pass --ray {LOCAL}."
        ) from error
    return host


@contextmanager
def on_this_machine_only() -> Iterator[None]:
    """Ray nodes that are started in this block listen on loopback, and call no other host.

    Ray has no setting that leaves out its API server. Even with the dashboard and usage
    statistics off, that process asks cloud metadata services where it is running.
    """
    variables = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        patch.dict(os.environ, variables),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield
