"""Solids as dense clouds of coloured points. x runs east, y south and z up."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .fields import Array, rgb, unit
from .materials import Paint, apply

SQUASH, RISE = 0.68, 0.73  # screen pixels for a step south, and for a step up
RIGHT, DOWN, EYE = np.array([(1, 0, 0), (0, SQUASH, -RISE), (0, RISE, SQUASH)])
SPACING = 0.33  # close enough that no supersampled pixel falls between points
ORIGIN = (0, 0, 0)

Vector = Sequence[float] | Array


class Model:
    """Each part has a row per point: position, normal, colour. Points with no normal shine by themselves."""

    def __init__(self) -> None:
        self.parts: list[Array] = []

    def points(self, positions: Array, normals: Array, colours: Array) -> None:
        rows = np.concatenate(np.broadcast_arrays(positions, normals, colours), axis=-1, dtype=np.float32)
        self.parts.append(rows.reshape(-1, 3, 3))

    def add(self, other: "Model", at: Vector = ORIGIN, turn: float = 0) -> "Model":
        """Copy another model in, turned clockwise by some degrees."""
        part = np.concatenate(other.parts)
        part[:, :2, :2].view(np.complex64)[:] *= np.complex64(1j ** (turn / 90))
        part[:, 0] += at
        self.parts.append(part)
        return self

    def surface(self, shape: Callable[[Array, Array], Array], size: Vector, paint: Paint) -> None:
        """Sample `shape(s, t)`, both from 0 to 1, over a surface that unrolls to about `size`."""
        s, t = np.meshgrid(*(np.linspace(0, 1, int(side / SPACING) + 3) for side in size))
        positions = shape(s[..., None], t[..., None])
        normals = unit(np.cross(*np.gradient(positions, axis=(0, 1))) + np.array([0, 0, 1e-7]))
        self.points(positions, normals, apply(paint, s * size[0], t * size[1]))

    def sheet(self, corner: Vector, across: Vector, down: Vector, paint: Paint) -> None:
        size = np.linalg.norm(np.array([across, down]), axis=1)
        self.surface(lambda s, t: corner + s * across + t * down, size, paint)

    def triangle(self, apex: Array, left: Array, right: Array, paint: Paint) -> None:
        size = np.linalg.norm(np.array([right - left, left - apex]), axis=1) * 1.3
        self.surface(lambda s, t: apex + t * (left - apex + s * (right - left)), size, paint)

    def box(self, base: Vector, size: Vector, paint: Paint) -> None:
        """A block standing on the centre of its base."""
        x, y, z = np.diag(size)
        corner = base + z - (x + y) / 2
        for start, across, down in (0, x, y), (0, x, -z), (y, x, -z), (0, y, -z), (x, y, -z):
            self.sheet(corner + start, across, down, paint)

    def lathe(self, base: Vector, profile: Sequence[tuple[float, float]], paint: Paint) -> None:
        """Spin a line of (radius, height) points round the upright through `base`."""
        radii, heights = np.transpose(profile)
        run = np.append(0, np.hypot(np.diff(radii), np.diff(heights)).cumsum())

        def shape(s: Array, t: Array) -> Array:
            radius, height = (np.interp(t * run[-1], run, each) for each in (radii, heights))
            return np.asarray(base + radius * ring(s) + height * (0, 0, 1))

        self.surface(shape, (2 * np.pi * radii.max(), run[-1]), paint)

    def ball(self, centre: Vector, radii: ArrayLike, paint: Paint) -> None:
        girth = np.pi * np.max(np.asarray(radii))
        self.surface(lambda s, t: centre + globe(s, t) * radii, (2 * girth, girth), paint)

    def glow(self, centre: Vector, radii: ArrayLike, colour: int) -> None:
        self.ball(centre, radii, colour)
        self.parts[-1][:, 1:] = np.zeros(3), rgb(colour)

    def rod(self, start: Vector, end: Vector, radius: float, paint: Paint, taper: float = 1) -> None:
        axis = np.subtract(end, start)
        side = unit(np.cross(axis, (0.3, 0.8, 0.1)))
        frame = np.array([side, unit(np.cross(axis, side)), axis]) * radius
        size = (2 * np.pi * radius * max(taper, 1), float(np.linalg.norm(axis)))
        self.surface(lambda s, t: start + t * axis + ring(s) @ frame * (1 + t * (taper - 1)), size, paint)


def ring(turns: Array) -> Array:
    """Points on the flat unit circle, for turns shaped (..., 1)."""
    return np.concatenate([np.cos(turns * 2 * np.pi), np.sin(turns * 2 * np.pi), turns * 0], axis=-1)


def globe(s: Array, t: Array) -> Array:
    return np.asarray(ring(s) * np.sin(t * np.pi) + np.cos(t * np.pi) * (0, 0, 1))


def spokes(count: int) -> Array:
    return ring(np.arange(count)[:, None] / count)
