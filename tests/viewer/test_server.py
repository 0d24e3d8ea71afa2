"""Whom the server answers, and what a tab that does not read can do to a run."""

import http.client
import os
import signal
import socket
import sys
from contextlib import closing

import pytest
import viser
from scenes import simulate
from viewer_scenes import craft, swinging
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import onorbit
from onorbit.live.run import record_live
from onorbit.live.settings import Settings
from onorbit.viewer.page.server import Server
from onorbit.viewer.page.viewer import Viewer
from onorbit.viewer.sources.posing import Posing

PATIENCE = 120  # s; only a failure waits this long


@pytest.fixture(scope="module")
def viewer():
    with Viewer(port=0) as viewer:
        viewer.show(Posing(simulate(craft()), "craft"))
        yield viewer


def port_of(viewer):
    return int(viewer.url.removeprefix("http://127.0.0.1:"))


def get(viewer, path="/", **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port_of(viewer))) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse()


def open_tab(viewer, host="127.0.0.1", origin=None):
    """`host` is only named in the request: the socket is always the viewer's. Unless it is read, the tab stalls."""
    plug = socket.create_connection(("127.0.0.1", port_of(viewer)))
    version = [f"viser-v{viser.__version__}"]
    return connect(f"ws://{host}", sock=plug, origin=origin, subprotocols=version, max_size=None, close_timeout=0.1)


def test_the_server_is_on_loopback_shares_nothing_and_frees_its_port():
    with closing(Server(port=0)) as server:
        port = port_of(server)
        assert get(server).status == 200
        assert server.viser.get_host() == "127.0.0.1"
        assert type(server.viser).request_share_url.__module__ == Server.__module__
        with pytest.raises(onorbit.InputError, match=f"port {port} cannot be used"):
            Server(port)
    socket.create_server(("127.0.0.1", port)).close()


@pytest.mark.parametrize("host", ["127.0.0.1:8080", "localhost:9000", "[::1]:9000", "localhost"])
def test_its_own_page_is_answered_through_any_forwarded_port(viewer, host):
    assert get(viewer, Host=host).status == 200
    with open_tab(viewer, host, f"http://{host}") as tab:
        assert tab.recv(PATIENCE)


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("127.0.0.1:8080", "https://site.invalid"),
        ("127.0.0.1:8080", "null"),
        ("localhost:8080", "http://localhost:8888"),
        ("site.invalid:8080", "http://site.invalid:8080"),
        ("localhost.site.invalid", "http://localhost.site.invalid"),
    ],
)
def test_other_pages_are_refused(viewer, host, origin):
    assert get(viewer, Host=host, Origin=origin).status == 403
    with pytest.raises(InvalidStatus, match="403"):
        open_tab(viewer, host, origin)


def test_other_pages_can_neither_frame_it_nor_give_it_another_server(viewer):
    assert get(viewer).headers["Content-Security-Policy"] == "frame-ancestors 'self'"
    answer = get(viewer, "/?websocket=ws://site.invalid")
    assert (answer.status, answer.headers["Location"]) == (303, "/")


def test_a_stalled_tab_holds_up_nothing_and_is_not_drawn_for(tmp_path):
    """The stages go on inside the run's own loop, and the last of them ends it."""

    def stages(sim, server):
        def advance_by(seconds):
            end = sim.time + seconds
            while sim.time < end:
                yield

        with open_tab(viewer):
            with open_tab(viewer) as reader:
                for _ in range(30):  # far more than a socket can hold
                    server.viser.scene.add_glb("/ballast", os.urandom(1_000_000))
                    while len(reader.recv(PATIENCE)) < 1_000_000:
                        pass
                    yield from advance_by(0.01)
            waiting = [*server.viser._websock_server.get_message_buffer().message_from_id.values()]
            assert sum(hasattr(getattr(each, "props", None), "glb_data") for each in waiting) == 3  # two are links
            while server.is_watched():
                yield
            yield from advance_by(0.5)
            assert not server.is_watched()
        signal.raise_signal(signal.SIGINT)

    def watch(sim, playback):
        take_turn, script = viewer.watch(sim, playback), stages(sim, viewer._server)

        def turn(timeout):
            take_turn(timeout)
            next(script, None)

        return turn

    with Viewer(port=0) as viewer:
        [result] = record_live(swinging(tmp_path), tmp_path / "run", PATIENCE, Settings(), report=False, watch=watch)
    assert result.status == "interrupted"
    assert result.end_time > 0.8


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "viser", None)
    with pytest.raises(onorbit.InputError, match=r"pip install '.\[view\]'"):
        Viewer()
