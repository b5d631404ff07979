"""How much of the screen a part of the map is likely to fill in the next few seconds."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Point, Rect

from .messages import Interest

Floats = NDArray[np.float64]

# These come from a search over random routes, speeds, paintings and links: tests/benchmarks/tune.py.
PATIENCE = 0.5  # seconds over which a gain loses most of its worth
DRIFT = 0.02  # view widths a second by which even a player who stands still may stray
SWERVE = 0.15  # of the distance travelled, by which a heading misleads; a known path does not
MOMENTS = np.array([0, 0.3, 0.7, 1.2, 1.9, 2.8, 4])  # seconds after a request would be answered
MOTION_WINDOW = 0.2  # seconds


class Motion:
    """The camera's velocity, from positions alone. A jump is no motion."""

    def __init__(self) -> None:
        self._trail: deque[tuple[float, Point]] = deque()

    def note(self, now: float, interest: Interest) -> bool:
        """Return whether the camera has jumped."""
        jumped = not self._trail or math.dist(self._trail[-1][1], interest.target) > interest.view.height / 2
        if jumped:
            self._trail.clear()
        self._trail.append((now, interest.target))
        while len(self._trail) > 2 and self._trail[1][0] < now - MOTION_WINDOW:
            self._trail.popleft()
        return jumped

    def velocity(self, now: float) -> Point:
        if len(self._trail) < 2 or now - self._trail[-1][0] > MOTION_WINDOW:
            return 0, 0
        (then, start), (latest, end) = self._trail[0], self._trail[-1]
        seconds = min(max(latest - then, MOTION_WINDOW / 4), 2 * MOTION_WINDOW)
        return (end[0] - start[0]) / seconds, (end[1] - start[1]) / seconds


class Forecast:
    """Where the view will be at a few moments after `lead` seconds, each with how unsure that is."""

    def __init__(self, interest: Interest, bounds: Rect, velocity: Point = (0, 0), lead: float = 0) -> None:
        self.interest = interest
        view, times, speed = interest.view, lead + MOMENTS, math.hypot(*velocity)
        moves = _along(interest, speed * times) if interest.path else np.outer(times, velocity)
        self._extent = np.array(view[2:])
        self._corners = np.clip(
            view[:2] + moves, np.minimum(view[:2], 0), np.maximum(view[:2], bounds[2:] - self._extent)
        )
        self._doubt = 1 + times * (DRIFT * view.width + (0 if interest.path else SWERVE * speed))
        weights = np.exp(-MOMENTS / PATIENCE) * np.gradient(MOMENTS)
        self._weights = weights / weights.sum()

    @property
    def reach(self) -> Rect:
        """Nothing outside this is likely to be seen."""
        margin = 2 * self._doubt[:, None]
        low, high = (self._corners - margin).min(axis=0), (self._corners + margin).max(axis=0) + self._extent
        near = Rect(*low.tolist(), *(high - low).tolist()).joined(self.interest.view)
        return near.clipped(self.interest.view.grown(3 * self.interest.view.width))

    def exposure(self, rects: list[Rect]) -> tuple[list[float], list[float]]:
        """For each rectangle: the area that will show, favouring soon, and the largest share that will."""
        boxes = np.array(rects, float).reshape(-1, 1, 4)
        start, size = boxes[..., :2] - self._corners, boxes[..., 2:]
        doubt = self._doubt[:, None]

        def ramp(x: Floats) -> Floats:
            """max(x, 0), as it is expected to be when x is uncertain."""
            expected: Floats = np.logaddexp(0, x / doubt) * doubt
            return expected

        overlap = ramp(start + size) - ramp(start) - ramp(start + size - self._extent) + ramp(start - self._extent)
        areas = overlap[..., 0] * overlap[..., 1]
        return (areas @ self._weights).tolist(), (areas.max(axis=1) / size.prod(axis=2)[:, 0]).tolist()


def _along(interest: Interest, distances: Floats) -> Floats:
    """How far the player will have moved, after walking each distance along the path."""
    points = np.array([interest.target, *interest.path]) - interest.target
    walked = np.cumsum(np.hypot(*np.diff(points, axis=0, prepend=0).T))
    return np.stack([np.interp(distances, walked, axis) for axis in points.T], axis=1)
