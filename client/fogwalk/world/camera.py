"""Which part of the map is on screen."""

import math
from typing import NamedTuple

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Point, Rect, Size

MAX_ZOOM = 4
ZOOM_RATE = 14  # per second
RECENTRE = 0.35  # view widths of walking in which most of a pan is undone


def zoom_for(scale: float) -> float:
    """The zoom at which a map of this scale opens. Small tiles are enlarged a whole number of times, to about
    32 units, and large ones are shown at 64.

    >>> [zoom_for(tile / 32) for tile in (8, 16, 24, 32, 64, 128, 256)]
    [4, 2, 2, 1, 1, 0.5, 0.25]
    """
    return 2 / scale if scale > 2 else min(max(round(1 / scale + 0.25), 1), MAX_ZOOM)


class Screen(NamedTuple):
    """Where the map is drawn, in window units."""

    viewport: Rect
    size: tuple[float, float]
    """Of the whole window."""
    density: float = 1
    """Screen pixels per window unit: 2 on a typical HiDPI screen."""
    point: float = 1
    """Window units per map pixel at a zoom of 1: 2 where a window counts in the pixels of a Retina screen."""
    y_down: bool = False
    """Whether points count from the top left, as in pygame, and not from the bottom left, as in pyglet."""

    @property
    def pixels(self) -> Size:
        return round(self.size[0] * self.density), round(self.size[1] * self.density)

    def from_bottom(self, box: Rect) -> Rect:
        """A box of the window as GL counts it."""
        return box._replace(y=self.size[1] - box.bottom) if self.y_down else box


class Camera(NamedTuple):
    """A view of the map, and where in the window it is. Points may be pairs of numbers or of arrays.

    >>> camera = Camera(Rect(1000, 500, 640, 360), 2, Screen(Rect(0, 0, 1280, 720), (1280, 720)))
    >>> camera.to_window((1100, 500)), camera.to_map((0, 0))
    ((200, 720), (1000.0, 860.0))
    """

    view: Rect
    zoom: float
    """Window units per map pixel: the view's zoom, times `screen.point`."""
    screen: Screen

    @property
    def scale(self) -> float:
        """Screen pixels per map pixel."""
        return self.zoom * self.screen.density

    @property
    def whole(self) -> Rect:
        """What the view would be if its viewport reached to the window's edges."""
        width, height = self.screen.size
        return Rect(*self.to_map((0, 0 if self.screen.y_down else height)), width / self.zoom, height / self.zoom)

    def to_window(self, point: Point) -> Point:
        box, (x, y) = self.screen.viewport, _axes(point)
        along = y - self.view.y if self.screen.y_down else self.view.bottom - y
        return box.x + (x - self.view.x) * self.zoom, box.y + along * self.zoom

    def to_map(self, point: Point) -> Point:
        box, (x, y) = self.screen.viewport, _axes(point)
        across, along = (x - box.x) / self.zoom, (y - box.y) / self.zoom
        return self.view.x + across, self.view.y + along if self.screen.y_down else self.view.bottom - along


class Minimap(NamedTuple):
    """The whole map in a box of the window. Points may be pairs of numbers or of arrays.

    >>> minimap = Minimap.fitted(Rect(0, 0, 200, 200), (2000, 1000))
    >>> minimap.box, minimap.to_window((500, 0)), minimap.to_map((200, 50))
    (Rect(x=0, y=50, width=200, height=100), (50.0, 150.0), (2000.0, 1000.0))
    >>> minimap.outline(Rect(-100, 0, 600, 300))
    Rect(x=0, y=120.0, width=50.0, height=30.0)
    """

    box: Rect
    """In window units."""
    size: Size
    """Of the map."""
    y_down: bool = False
    """As the `Screen`'s."""

    @classmethod
    def fitted(cls, area: Rect, size: Size, *, y_down: bool = False) -> "Minimap":
        """As large as fits in the middle of an area with the map's shape kept, on whole window units."""
        scale = min(area.width / size[0], area.height / size[1])
        box = Rect(0, 0, *(max(round(side * scale), 1) for side in size)).centred_on(area.centre)
        return cls(box._replace(x=round(box.x), y=round(box.y)), size, y_down)

    def to_window(self, point: Point) -> Point:
        box, (width, height), y_down = self
        x, y = _axes(point)
        down = y / height * box.height
        return box.x + x / width * box.width, box.y + down if y_down else box.bottom - down

    def to_map(self, point: Point) -> Point:
        box, (width, height), y_down = self
        x, y = _axes(point)
        down = y - box.y if y_down else box.bottom - y
        return (x - box.x) / box.width * width, down / box.height * height

    def outline(self, area: Rect) -> Rect:
        """Where an area of the map, such as the camera's view, lies in the box."""
        return Rect.around(map(self.to_window, [(area.x, area.y), (area.right, area.bottom)])).clipped(self.box)


def _axes(point: Point) -> Point:
    if len(point) != 2 and hasattr(point[0], "__len__"):
        raise InvalidValue(f"give many points as their xs and their ys, such as points.T, and not as {len(point)} rows")
    return point[0], point[1]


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

    def aim(self, focus: Point, bounds: Rect | None, screen: Screen, dt: float) -> Camera:
        _, _, width, height = screen.viewport
        if not (width > 0 and height > 0):
            raise InvalidValue(f"a viewport must have a width and a height, unlike {tuple(screen.viewport)}")
        width, height = width / screen.point, height / screen.point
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
            shift = (1 / before - 1 / self.zoom) / screen.point
            centre = x + self._pivot[0] * shift, y + self._pivot[1] * shift
        self._pan, self._focus = (centre[0] - focus[0], centre[1] - focus[1]), focus

        view = view.centred_on(centre).slid_into(bounds) if bounds else view.centred_on(centre)
        # Starting on a whole pixel keeps a moving picture from shimmering. Rounding down keeps it on the map.
        zoom = self.zoom * screen.point
        scale = zoom * screen.density
        x, y = (math.floor(start * scale + 1e-6) / scale for start in view[:2])
        return Camera(view._replace(x=x, y=y), zoom, screen)
