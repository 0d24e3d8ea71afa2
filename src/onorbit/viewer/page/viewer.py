"""The page, which shows one source after another at the same address."""

from typing import Any, Self

from onorbit.live.episode import Watcher
from onorbit.live.playback import Playback
from onorbit.simulation import Simulation
from onorbit.viewer.page.backdrop import add_headlight
from onorbit.viewer.page.display import Display
from onorbit.viewer.page.server import Server
from onorbit.viewer.sources.live import Live
from onorbit.viewer.sources.source import Source
from onorbit.viewer.viewpoint import Viewpoint, chosen_viewpoint


class Viewer:
    """A context manager, which serves from the start."""

    def __init__(self, port: int | None = None) -> None:
        self._server = Server(port)
        self._display: Display | None = None
        self.url = self._server.url
        self._server.viser.on_client_connect(self._welcome)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._display:
            self._display.close()
        self._server.close()

    def show(self, source: Source, viewpoint: Viewpoint | None = None) -> None:
        """If it has the links of the source before, the user's viewpoint, tick boxes and magnification stay."""
        facts, ticked = source.timeline.scene.facts, {}
        if earlier := self._display:
            earlier.close()
            if earlier.source.timeline.scene.facts.links == facts.links:
                viewpoint, ticked = viewpoint or earlier.panel.viewpoint, earlier.panel.shown
                source.timeline.magnification = earlier.source.timeline.magnification
        self._display = Display(self._server, source, viewpoint or chosen_viewpoint(facts), ticked)

    def watch(self, sim: Simulation, playback: Playback) -> Watcher:
        """Show a simulation, and return the page's turn in its loop."""
        self.show(live := Live(sim, playback, self._server.is_watched))

        def take_turn(timeout: float) -> None:
            self.raise_if_failed()
            live.take_turn(timeout)

        return take_turn

    def raise_if_failed(self) -> None:
        if self._display and self._display.failure:
            raise self._display.failure

    def _welcome(self, client: Any) -> None:
        add_headlight(client)
        if self._display:
            self._display.keep_inside_sky(client)
