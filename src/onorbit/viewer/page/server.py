"""viser's server, kept to this host and to its own page, and told which tabs keep up."""

import asyncio
import contextlib
import io
import math
import re
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from http import HTTPStatus
from importlib.resources import files
from time import perf_counter
from typing import Any

from onorbit.base.errors import InputError
from onorbit.base.extras import how_to_install

HOST, USUAL_PORT = "127.0.0.1", 8080
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?")  # at any port, since ssh may forward it
_PING_SECONDS, _LAG_SECONDS = 0.25, 1.0  # a tab whose answer is later than the latter has fallen behind
_STARTING = threading.Lock()


class Server:
    def __init__(self, port: int | None) -> None:
        viser = _import_viser()

        class PrivateServer(viser.ViserServer):  # type: ignore[name-defined]
            def request_share_url(self, verbose: bool = True) -> None:
                """viser would open a tunnel to a public host for any page that asks."""

        if port:
            _check_free(port)
        self._answered_at = -math.inf
        with self._guarding(), contextlib.redirect_stdout(io.StringIO()):  # its banner
            self.viser = PrivateServer(HOST, USUAL_PORT if port is None else port, verbose=False)
        self.url = f"http://{HOST}:{self.viser.get_port()}"
        script = files(__package__).joinpath("typing.js").read_text(encoding="utf-8")
        self.viser._websock_server.queue_message(viser._messages.RunJavascriptMessage(script))  # for every tab

    def is_watched(self) -> bool:
        """Whether some tab is open and has read all that it was sent until a moment ago."""
        return perf_counter() < self._answered_at + _LAG_SECONDS

    def close(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            self.viser.stop()

    @contextlib.contextmanager
    def _guarding(self) -> Iterator[None]:
        """viser has no hook for requests, so ours are put into the call with which it starts to listen."""
        import websockets.asyncio.server as library

        def serve(handle: Any, *address: Any, process_request: Any, **options: Any) -> Any:
            return plain_serve(
                lambda connection: self._attend(connection, handle),
                *address,
                process_request=lambda connection, request: _answer(connection, request, process_request),
                close_timeout=_LAG_SECONDS,
                **options,
            )

        with _STARTING:
            plain_serve, library.serve = library.serve, serve  # type: ignore[misc, assignment]
            try:
                yield
            finally:
                library.serve = plain_serve  # type: ignore[misc]

    async def _attend(self, connection: Any, handle: Callable[[Any], Awaitable[None]]) -> None:
        pinging = asyncio.create_task(self._keep_pinging(connection))
        try:
            await handle(connection)
        finally:
            pinging.cancel()

    async def _keep_pinging(self, connection: Any) -> None:
        """A ping queues behind the frames, so its answer shows that they have been read."""
        from websockets.exceptions import ConnectionClosed

        with contextlib.suppress(ConnectionClosed):
            while True:
                await (await connection.ping())
                self._answered_at = perf_counter()
                await asyncio.sleep(_PING_SECONDS)


def _answer(connection: Any, request: Any, serve_files: Callable[[Any, Any], Any]) -> Any:
    """Return a response, or None to let a websocket open."""
    hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
    # A foreign site can point its own name at loopback, and any site can ask for a websocket.
    if len(hosts) != 1 or not _LOOPBACK.fullmatch(hosts[0]) or origins not in ([], [f"http://{hosts[0]}"]):
        return connection.respond(HTTPStatus.FORBIDDEN, "The view answers only its own page, on localhost.\n")
    if "?" in request.path:  # viser's page would run scripts from any address that a query gives it
        response = connection.respond(HTTPStatus.SEE_OTHER, "")
        response.headers["Location"] = "/"
        return response
    if (response := serve_files(connection, request)) is not None:
        response.headers["Content-Security-Policy"] = "frame-ancestors 'self'"
    return response


def _import_viser() -> Any:
    try:
        import viser
    except ModuleNotFoundError:
        raise InputError("the view in a browser needs viser", mend=how_to_install("view")) from None
    return viser


def _check_free(port: int) -> None:
    """viser would take the next port in silence."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as problem:
        cause = f"port {port} cannot be used: {(problem.strerror or '').partition(' (')[0]}"
        raise InputError(cause, mend="Choose another with --port, or leave it out.") from None
