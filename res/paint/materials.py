"""Textures: functions from surface coordinates in pixels, u across and v down, to colours."""

from collections.abc import Callable

import numpy as np

from .fields import Array, fade, rgb

Texture = Callable[[Array, Array], Array]
Paint = int | Texture

_LATTICE = np.random.default_rng(0).uniform(-1, 1, (256, 256)).astype(np.float32)


def apply(paint: Paint, u: Array, v: Array) -> Array:
    return np.broadcast_to(rgb(paint), (*u.shape, 3)) if isinstance(paint, int) else paint(u, v)


def chance(u: Array, v: Array) -> Array:
    """A fixed random number in -1..1 for each unit square."""
    return np.asarray(_LATTICE[np.floor(u).astype(int) & 255, np.floor(v).astype(int) & 255])


def drift(u: Array, v: Array) -> Array:
    """`chance`, interpolated."""
    upper, lower = (chance(u, row) * (1 - u % 1) + chance(u + 1, row) * (u % 1) for row in (v, v + 1))
    return np.asarray(upper + (lower - upper) * (v % 1))


def _tinted(colour: int, light: Array, warmth: Array) -> Array:
    return np.asarray(rgb(colour) * light[..., None] * (1 + warmth[..., None] * [0.05, 0, -0.06]))


def mottled(colour: int, width: float = 7, height: float = 7, depth: float = 0.08) -> Texture:
    return lambda u, v: _tinted(colour, 1 + depth * drift(u / width, v / height), drift(v / 19, u / 19) / 2)


def masonry(colour: int, width: float, height: float, joint: float = 1.3) -> Texture:
    """Staggered blocks, each with its own tone and a lit upper edge. Long thin ones are planks."""

    def texture(u: Array, v: Array) -> Array:
        row = v / height + drift(u / 11, v / 11) * joint * 0.4 / height
        column = u / width + chance(row, row * 0) + drift(u / width, np.floor(row)) * 0.3
        x, y = column % 1 * width, row % 1 * height
        inside = fade(np.minimum(np.minimum(x, width - x), np.minimum(y, height - y)), 0, joint)
        light = 1 + 0.11 * chance(column, row) + 0.06 * drift(u / 9, v / 7)
        light += 0.16 * fade(np.minimum(x, y), joint * 2.6, joint)
        return _tinted(colour, light * (0.5 + 0.5 * inside), chance(row, column))

    return texture


def tiles(colour: int) -> Texture:
    def texture(u: Array, v: Array) -> Array:
        across = np.abs((u / 10) % 1 - 0.5) * 2
        row = v / 10 + 0.3 * across**2
        light = 0.68 + 0.45 * (row % 1) ** 0.6 + 0.09 * chance(u / 10, row) + 0.1 * drift(u / 37, v / 29)
        return _tinted(colour, light - 0.2 * across**4, chance(row, u / 10))

    return texture


def thatch(u: Array, v: Array) -> Array:
    layer = (v / 24 + 0.13 * drift(u / 3, v / 40)) % 1
    light = 0.74 + 0.32 * layer**0.5 + 0.14 * drift(u / 1.4, v / 13)
    return _tinted(0xC4A060, light, drift(u / 25, v / 25) * 1.5)


def stripes(colour: int, width: float) -> Texture:
    return lambda u, v: np.where((u // width % 2 == 0)[..., None], rgb(colour), rgb(0xF4E8CC))


def cobbles(colour: int, size: float) -> Texture:
    """Domed stones: the cells of a jittered lattice."""

    def texture(u: Array, v: Array) -> Array:
        u, v = u / size, v / size * 1.35
        i, j = (np.floor([u, v])[:, None] + np.mgrid[-1:2, -1:2].reshape(2, 9, 1)).astype(np.float32)
        dx, dy = u - i - 0.5 - 0.3 * chance(i, j), v - j - 0.5 - 0.3 * chance(j + 9, i)
        order = np.hypot(dx, dy).argsort(axis=0)[:2]
        dx, dy, i, j = (np.take_along_axis(each, order, 0) for each in (dx, dy, i, j))
        first, second = np.hypot(dx, dy)
        light = 1 + 0.08 * chance(i[0] + 5, j[0]) - 0.14 * (dx[0] + dy[0]) + 0.07 * drift(u / 6, v / 6)
        return _tinted(colour, light * (0.66 + 0.34 * fade(second - first, 0, 0.2)), chance(j[0], i[0]))

    return texture


STONE = masonry(0xADA596, 17, 10)
MARBLE = mottled(0xD9D6CA)
TIMBER = mottled(0x68462E, 3, 12, 0.15)
PLANKS = masonry(0x9C7044, 7, 90, 0.9)
IRON, GOLD = 0x3C3D48, 0xEDBB48
