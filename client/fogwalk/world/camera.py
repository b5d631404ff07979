"""Which part of the map is on screen."""

import math
from typing import NamedTuple

from fogwalk_server.errors import InvalidValue
from fogwalk_server.format.geometry import Point, Rect, Size

MAX_ZOOM = 4
ZOOM_RATE = 14  # per second
RECENTRE = 0.35  # view widths of walking in which most of a pan is undone


class Camera(NamedTuple):
    """A view of the map. Window coordinates are pyglet's: origin bottom left, y up.

    >>> camera = Camera(Rect(1000, 500, 640, 360), zoom=2)
    >>> camera.to_window((1100, 500)), camera.to_map((0, 0))
    ((200, 720), (1000.0, 860.0))
    """

    view: Rect
    zoom: float = 1
    """Window units per map pixel."""
    density: float = 1
    """Screen pixels per window unit: 2 on a typical HiDPI screen."""

    @property
    def scale(self) -> float:
        """Screen pixels per map pixel."""
        return self.zoom * self.density

    @property
    def window(self) -> Rect:
        return Rect(0, 0, self.view.width * self.zoom, self.view.height * self.zoom)

    def to_window(self, point: Point) -> Point:
        return (point[0] - self.view.x) * self.zoom, (self.view.bottom - point[1]) * self.zoom

    def to_map(self, point: Point) -> Point:
        return self.view.x + point[0] / self.zoom, self.view.bottom - point[1] / self.zoom


class Rig:
    """Moves the camera: it follows the focus, stops at the map's edges, and zooms about a point.

    Zooming about a point pans away from the focus, and walking draws the camera back.
    """

    def __init__(self) -> None:
        self.zoom = self._goal = 1.0
        self._pivot = (0.0, 0.0)  # Window units from the middle of the window, y down.
        self._pan = (0.0, 0.0)
        self._focus: Point | None = None

    def zoom_by(self, factor: float, pivot: Point = (0, 0)) -> None:
        if not 0 < factor < math.inf:
            raise InvalidValue(f"a zoom must be above 0, not {factor}")
        self._goal, self._pivot = min(self._goal * factor, MAX_ZOOM), pivot
        if abs(math.log(self._goal)) < 0.02:  # Stopping at the map's true size must be easy.
            self._goal = 1

    def zoom_at_once(self, zoom: float) -> None:
        self._goal = 1
        self.zoom_by(zoom)
        self.zoom = self._goal

    def recentre(self) -> None:
        self._pan, self._focus = (0, 0), None

    def aim(self, focus: Point, bounds: Rect | None, framebuffer: Size, density: float, dt: float) -> Camera:
        width, height = framebuffer[0] / density, framebuffer[1] / density
        widest = min(width / bounds.width, height / bounds.height, 1) if bounds else 0
        self._goal, before = max(self._goal, widest), max(self.zoom, widest)
        self.zoom = before * (self._goal / before) ** (1 - math.exp(-ZOOM_RATE * dt))
        if math.isclose(self.zoom, self._goal, rel_tol=0.002):
            self.zoom = self._goal

        view = Rect(0, 0, width / self.zoom, height / self.zoom)
        kept = math.exp(-math.dist(focus, self._focus or focus) / (RECENTRE * view.width))
        centre = focus[0] + self._pan[0] * kept, focus[1] + self._pan[1] * kept
        if self.zoom != before and bounds:
            # Start from where the camera really is, which at the map's edge is not where it wants to be.
            x, y = Rect(0, 0, width / before, height / before).centred_on(centre).slid_into(bounds).centre
            shift = 1 / before - 1 / self.zoom
            centre = x + self._pivot[0] * shift, y + self._pivot[1] * shift
        self._pan, self._focus = (centre[0] - focus[0], centre[1] - focus[1]), focus

        view = view.centred_on(centre).slid_into(bounds) if bounds else view.centred_on(centre)
        # Starting on a whole pixel keeps a moving picture from shimmering. Rounding down keeps it on the map.
        scale = self.zoom * density
        x, y = (math.floor(start * scale + 1e-6) / scale for start in view[:2])
        return Camera(view._replace(x=x, y=y), self.zoom, density)
