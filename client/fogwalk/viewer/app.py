"""The viewer's frame loop and its input."""

import json
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Protocol

import pyglet
from PIL import Image
from pyglet.window import BaseWindow, key, mouse

from .. import FogStyle, FogwalkError, MapView, OccluderMode, Unavailable, World
from ..drawing.macos import at_quit
from .game import Game
from .hud import Hud
from .options import Options
from .overlay import Overlay
from .painting import Easel, terrain_sheets
from .pilots import Keys, Pilot, RouteFollower, Tour

FRAME_SECONDS = 1 / 60
HOLD = 0.2  # seconds after which a click follows the pointer, as the map moves under it
ZOOM_STEP = 2**0.25


class LinkControl(Protocol):
    """A server whose simulated link the keys can change."""

    presets: Sequence[str]
    link: str
    plugged: bool

    def change(self, link: str, *, plugged: bool) -> None: ...


class Edits(Protocol):
    """A builder that follows the map's source."""

    def take(self) -> list[str] | None: ...


def run(window: BaseWindow, url: str, server: LinkControl | None, edits: Edits | None, options: Options) -> None:
    """Play until the window is closed, or the route or tour ends. The server, if any, is the one at `url`."""
    start = options.route.at(0) if options.route else None
    view = MapView(
        window,
        url,
        options.map_id,
        at=start,
        fog=options.fog,
        occluders=options.occluders,
        sight=options.sight,
        zoom=options.zoom,
        look=replace(options.look, terrain=terrain_sheets()),
        streaming=options.streaming,
        save_dir=options.save_dir,
    )
    with closing(Game(view)) as game:
        viewer = Viewer(window, game, server, edits, options)

        def take_screenshot() -> None:
            if options.screenshot:
                viewer.draw(0)
                Image.fromarray(view.screenshot()).save(options.screenshot, "PNG")

        with at_quit(take_screenshot):
            _run_frames()
        if viewer.failure:
            raise viewer.failure
        take_screenshot()


def _run_frames() -> None:
    """The first Ctrl-C ends the loop, and raises nothing: where the system calls the frame, that would be lost."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        pyglet.app.exit()

    usual = signal.signal(signal.SIGINT, stop)
    try:
        pyglet.app.run(FRAME_SECONDS)  # Given no interval, an M1 Mac polls every 0.1 ms.
    finally:
        signal.signal(signal.SIGINT, usual)


class Viewer:
    """Its `on_` methods handle the events of the window and of the view."""

    def __init__(
        self, window: BaseWindow, game: Game, server: LinkControl | None, edits: Edits | None, options: Options
    ) -> None:
        self._game, self._view, self._server, self._trace = game, game.view, server, options.trace
        self._window, self._easel, self._is_painting = window, Easel(game.view), False
        self._edits = edits
        self._broken: list[str] = []
        self._warned: set[str] = set()
        self._hud = Hud(game) if options.hud else None
        self._overlay: Overlay | None = None
        self._frame_seconds = 0.0
        self._pointer = 0.0, 0.0
        self._held_for: float | None = None
        self._has_played, self._fresh = False, options.fresh
        self.failure: FogwalkError | None = None

        held = key.KeyStateHandler()
        self._pilot: Pilot = Keys(game, held)
        if options.route:
            self._pilot = RouteFollower(game, options.route)
        elif options.tour:
            self._pilot = Tour(game)
        window.push_handlers(held)
        window.push_handlers(self)
        self._view.push_handlers(self)

    def draw(self, dt: float) -> None:
        self._game.draw()
        if self._hud:
            self._hud.draw(dt, self._easel.help if self._is_painting else None)
        if self._overlay:
            self._overlay.draw(dt, self._frame_seconds)

    def on_refresh(self, dt: float) -> None:
        now, started = time.time(), time.perf_counter()
        self._follow_edits()
        if self._held_for is not None:
            self._held_for += dt
            if self._held_for > HOLD:
                self._game.walk_to(self._view.camera.to_map(self._pointer))
        if not self._pilot.steer(dt):
            pyglet.app.exit()
        self._game.update(dt)
        self.draw(dt)
        pyglet.gl.glFlush()  # A headless window has no flip to start the drawing.
        self._frame_seconds = time.perf_counter() - started
        if self._trace and self._view.manifest:
            view = self._view
            line = {
                "t": now,
                "view": view.camera.view,
                "map": view.map_id,
                "player": view.focus,
                "sharp": view.is_sharp,
                "net": self._server and self._server.link,
            }
            print(json.dumps(line | {"ms": round(self._frame_seconds * 1000, 2)}), file=self._trace, flush=True)

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        if button in (mouse.LEFT, mouse.RIGHT) and isinstance(self._pilot, Keys):
            on_minimap = self._hud.pick((x, y)) if self._hud else None
            self._game.walk_to(on_minimap or self._view.camera.to_map((x, y)))
            self._pointer, self._held_for = (x, y), None if on_minimap else 0

    def on_mouse_drag(self, x: float, y: float, dx: float, dy: float, buttons: int, modifiers: int) -> None:
        self._pointer = x, y

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._held_for = None

    def on_mouse_scroll(self, x: float, y: float, scroll_x: float, scroll_y: float) -> None:
        self._view.zoom_by(ZOOM_STEP ** min(max(scroll_y, -8), 8), (x, y))

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        match symbol:
            case key.E | key.SPACE:
                self._game.work_door()
            case key.F:
                self._view.fog = _next(list(FogStyle), self._view.fog)
                self._notify(f"Fog: {self._view.fog}")
            case key.O:
                self._view.occluders = _next(list(OccluderMode), self._view.occluders)
                self._notify(f"Occluders: {self._view.occluders}")
            case key.T:
                self._is_painting = not self._is_painting
                (self._window.push_handlers if self._is_painting else self._window.remove_handlers)(self._easel)
            case key.N | key.P:
                self._notify(self._change_link(next_preset=symbol == key.N))
            case key.H if self._hud:
                self._hud.show_help = not self._hud.show_help
            case key.F3:
                self._overlay = None if self._overlay else Overlay(self._view)

    def on_close(self) -> bool:
        pyglet.app.exit()
        return True  # The window must outlive the loop, for the screenshot and to free the textures.

    def on_open(self, world: World) -> None:
        if self._fresh and not self._has_played:  # Not sooner, or a mistyped map would cost the saves.
            self._view.forget(every_team=True)
        self._has_played = True

    def on_error(self, error: FogwalkError, vital: bool) -> bool:
        has_answered = self._has_played or self._view.manifest is not None
        can_wait = isinstance(error, Unavailable) and has_answered and isinstance(self._pilot, Keys)
        if vital and not can_wait:
            self.failure = error
            pyglet.app.exit()
        elif str(error) not in self._warned:
            self._warned.add(str(error))
            print(f"Warning: {error}", file=sys.stderr)
            self._notify(str(error))
        return True

    def _follow_edits(self) -> None:
        if self._edits and (errors := self._edits.take()) is not None:
            self._view.refresh()
            for error in errors:
                if error not in self._broken:
                    print(f"Warning: {error}", file=sys.stderr)
            self._broken = errors
            if self._hud:
                self._hud.alert = errors[0] if errors else ""

    def _change_link(self, *, next_preset: bool) -> str:
        if (server := self._server) is None:
            return "To simulate a link to this server, start with --net"
        if next_preset:
            server.change(_next(server.presets, server.link), plugged=True)
        else:
            server.change(server.link, plugged=not server.plugged)
        return f"Network: {server.link}" if server.plugged else "The plug is pulled; P puts it back"

    def _notify(self, words: str) -> None:
        if self._hud:
            self._hud.notify(words)


def _next(choices: Sequence[str], current: str) -> str:
    return choices[(choices.index(current) + 1) % len(choices) if current in choices else 0]
