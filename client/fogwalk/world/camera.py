"""Which part of the map is on screen."""

from typing import NamedTuple, Self

from fogwalk_server.format.geometry import Point, Rect, Size


class Camera(NamedTuple):
    """A view of the map. Window coordinates are pyglet's: origin bottom left, y up.

    >>> camera = Camera.following((100, 2000), (5452, 4000), (1280, 720))
    >>> camera.view
    Rect(x=0.0, y=1640.0, width=1280.0, height=720.0)
    >>> camera.to_window((100, 1640))
    (100.0, 720.0)
    """

    view: Rect
    density: float = 1
    """Framebuffer pixels per map pixel: 2 on a typical HiDPI screen."""

    @classmethod
    def following(cls, focus: Point, map_size: Size, framebuffer: Size, density: float = 1) -> Self:
        """Centre on the focus but stop at the map's edges. A map smaller than the view is centred."""
        width, height = (pixels / density for pixels in framebuffer)

        def start(centre: float, extent: float, limit: int) -> float:
            ideal = (
                (limit - extent) / 2 if extent > limit else min(max(centre - extent / 2, 0), limit - extent)
            )
            return round(ideal * density) / density  # Whole pixels keep a moving picture from shimmering.

        x, y = map(start, focus, (width, height), map_size)
        return cls(Rect(x, y, width, height), density)

    def to_window(self, point: Point) -> Point:
        return point[0] - self.view.x, self.view.bottom - point[1]

    def to_map(self, point: Point) -> Point:
        return point[0] + self.view.x, self.view.bottom - point[1]
