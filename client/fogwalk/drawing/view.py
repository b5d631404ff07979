"""The class that a game embeds."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from os import PathLike
from typing import TYPE_CHECKING

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Point, Rect, as_point
from fogwalk_format.pictures import Pixels

from ..client import MapClient
from ..client.client import SIGHT
from ..fog import Look
from ..streaming.hosts import Source
from ..streaming.settings import Streaming
from ..styles import FogStyle, OccluderMode, choose
from ..world import Minimap, Screen
from .actors import Actor
from .gpu import read_pixels
from .macos import at_quit, units_per_point
from .renderer import Renderer
from .windows import GameWindow, host_of

if TYPE_CHECKING:
    from pygame import Surface
    from pygame.typing import SequenceLike


class MapView(MapClient):
    """A `MapClient` that draws itself, in a window that the game owns. Each frame, call `update` and then `draw`.

    `window` is pyglet's, Arcade's, or the Surface of pygame's OPENGL display. `url` is a server's URL or a res folder.
    Points and rectangles of the window count as its own library's do: from the bottom left or, in pygame, the top left.
    """

    def __init__(
        self,
        window: GameWindow,
        url: Source,
        map_id: str | None = None,
        *,
        at: Point | None = None,
        fog: str = FogStyle.SMOOTH,
        occluders: str = OccluderMode.FADE,
        sight: float | None = SIGHT,
        zoom: float | None = 1,
        viewport: tuple[float, float, float, float] | None = None,
        look: Look | None = None,
        streaming: Streaming | None = None,
        save_dir: str | PathLike[str] | None = None,
    ) -> None:
        self.occluders: str = choose(OccluderMode, occluders)
        """Their mode: "solid", "fade" or "ghost"."""
        self.viewport = viewport
        """The part of the window to draw in, as (x, y, width, height); by default all of it."""
        self._window, self._host = window, host_of(window)
        self._renderer = Renderer()
        super().__init__(
            url, map_id, at=at, fog=fog, sight=sight, zoom=zoom, look=look, streaming=streaming, save_dir=save_dir
        )
        self._saving_at_quit = at_quit(self._save_at_last)

    def draw(self, actors: Actor | Iterable[Actor] = ()) -> None:
        """Draw all the layers. To draw between them, call the next three instead, the ground first."""
        self.draw_ground()
        self.draw_fog()
        self.draw_actors(actors)

    def draw_ground(self) -> None:
        """Draw the painting and the terrain. They cover the viewport, so the game need not clear it."""
        self._check_open()
        self._renderer.draw_ground(self)

    def draw_actors(self, actors: Actor | Iterable[Actor] = ()) -> None:
        """Draw the occluders, and those actors that the fog does not hide, from back to front.

        Each is fogged as a whole, by its foot. That looks the same before `draw_fog` as after it, but after is faster.
        """
        self._check_open()
        given = [actors] if isinstance(actors, Actor) else list(actors)
        if wrong := [each for each in given if not isinstance(each, Actor)]:
            raise InvalidValue(f"{wrong[0]!r} is no Actor; make one with Actor.at, or of a Surface with Actor.of")
        self._renderer.draw_actors(self, given, choose(OccluderMode, self.occluders))

    def draw_fog(self) -> None:
        """Draw the fog over all that has been drawn so far, bar the occluders and actors."""
        self._check_open()
        self._renderer.draw_fog(self)

    def minimap_in(self, x: float, y: float, width: float, height: float) -> Minimap | None:
        """The map fitted into a rectangle of the window, once its size is known. Give its `box` to `draw_minimap`."""
        if self.manifest is None:
            return None
        return Minimap.fitted(Rect(x, y, width, height), self.manifest.size, y_down=self._host.y_down)

    def draw_minimap(self, x: float, y: float, width: float, height: float) -> None:
        """Draw the whole map, fogged, into a rectangle of the window."""
        self._renderer.draw_minimap(self, Rect(x, y, width, height))

    def blit(self, surface: "Surface", dest: "SequenceLike[float]" = (0, 0), *, opacity: float = 1) -> None:
        """Draw a pygame Surface in the window, as `Surface.blit` would. `dest` is a point or a Rect."""
        self._check_open()
        self._renderer.surfaces.blit(self.camera.screen, surface, as_point((dest[0], dest[1])), opacity)

    def clipped(self) -> AbstractContextManager[None]:
        """Keep what the game draws in a `with` block inside the viewport."""
        return self._renderer.clipped(self.camera.screen)

    def screenshot(self) -> Pixels:
        """All that has been drawn in the window this frame, as an RGB array."""
        return read_pixels(self._host.sizes()[1])[..., :3]

    def close(self) -> None:
        """Save, stop loading and free the textures. Call it before the window closes."""
        self._saving_at_quit.close()
        super().close()
        if self._host.has_context():
            self._renderer.delete()

    def _screen(self) -> Screen:
        units, pixels = ([max(side, 1) for side in size] for size in self._host.sizes())
        density = pixels[0] / units[0]
        size = pixels[0] / density, pixels[1] / density
        viewport = Rect(*(self.viewport or (0, 0, *size)))
        self.size = viewport.width, viewport.height
        return Screen(viewport, size, density, units_per_point(self._window), self._host.y_down)

    def _show(self, dt: float) -> None:
        self._renderer.update(self, dt)

    def _lacking(self) -> set[str]:
        return super()._lacking() | self._renderer.lacking(self)
