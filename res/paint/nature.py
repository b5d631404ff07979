"""Trees, small plants and rocks. No two calls give the same one."""

import numpy as np
from numpy.random import Generator

from .fields import Array, fade, ramp, rgb, unit
from .materials import drift, mottled
from .model import DOWN, ORIGIN, RIGHT, SPACING, Model, Vector, globe, ring

Shades = tuple[int, int]

OAK, LIME, PINE = (0x2A5E38, 0x7FAE44), (0x46762F, 0xB0C653), (0x1C4A40, 0x4F8F58)
AMBER, BLOSSOM = (0xA24F26, 0xF0B040), (0xC06C8C, 0xFFD3DC)
GRASS, REED, WHEAT = (0x3C7038, 0x98BA56), (0x356238, 0x93AE55), (0xA88434, 0xF7DA7C)
BARK = mottled(0x6A4C34, 2, 14, 0.25)


def _leaves(model: Model, rng: Generator, centres: Array, normals: Array, shades: Shades) -> None:
    """Dabs that face the camera but catch the light as their normals say."""
    along, across = np.mgrid[-3.6:3.6:SPACING, -2.2:2.2:SPACING]
    dab = (along + 1j * across)[np.hypot(along / 3.6, across / 2.2) < 1]
    dabs = (dab * np.exp(1j * rng.normal(np.pi / 2 - normals[:, :1] * 1.2, 0.6)))[..., None]
    tone = 0.45 + 0.4 * normals[:, 2] + rng.normal(0, 0.11, len(centres))
    colours = ramp(tone, dict(enumerate(shades)))
    model.points(centres[:, None] + dabs.real * RIGHT + dabs.imag * DOWN, normals[:, None], colours[:, None])


def crown(rng: Generator, radius: float, shades: Shades) -> Model:
    """A ball of leafy clumps. On the ground it is a bush."""
    model = Model()
    model.ball(ORIGIN, radius * 0.68, shades[0])
    count = int(radius * 0.5)
    steps = np.arange(count)[:, None]  # golden-angle turns spread the clumps evenly
    for way in globe(steps * 0.382 + rng.random(), np.arccos(1 - 1.45 * (steps + 0.5) / count) / np.pi):
        size = (3 + radius * 0.25) * rng.uniform(0.8, 1.25)
        outward = unit(rng.normal(size=(int(size**2 * 0.75), 3)))
        centres = way * radius * rng.uniform(0.62, 0.92) + outward * size * (1, 1, 0.8)
        _leaves(model, rng, centres, unit(outward + way * 0.6), shades)
    return model


def tree(rng: Generator, radius: float, shades: Shades) -> Model:
    model, height = Model(), radius * 1.15 + 34
    model.lathe(ORIGIN, [(5, height), (6, 16), (7.5, 6), (12, 0)], BARK)
    for side in -1, 1:
        model.rod((0, 0, 24), (side * radius * 0.5, 4, height), 4, BARK, taper=0.5)
    return model.add(crown(rng, radius, shades), (0, 0, height))


def pine(rng: Generator, height: float) -> Model:
    model = Model()
    model.rod(ORIGIN, (0, 0, height * 0.8), 7, BARK, taper=0.2)
    for level in np.linspace(0, 1, 6):
        radius, top = height * (0.29 - 0.22 * level), height * (0.42 + 0.58 * level)
        turns, reach = rng.random((2, int(radius**2 * 0.6) + 20, 1))
        reach = reach**0.5 * (1 + 0.14 * np.sin(turns * 18 * np.pi + level * 20))
        centres = ring(turns) * reach * radius + (top - reach * (radius * 0.7 + 12)) * (0, 0, 1)
        _leaves(model, rng, centres, unit(ring(turns) + reach**2 * (0, 0, 1.1)), PINE)
    return model


def lily(rng: Generator, flowering: bool) -> Model:
    model = Model()
    model.ball((0, 0, 1), np.array([7, 7, 0.5]) * rng.uniform(0.7, 1.3), mottled(0x6CAC54))
    model.ball((2, 0, 2), (3.4, 3.4, 3) if flowering else 0.6, 0xFFD0E0)
    return model


def tuft(rng: Generator, height: float, shades: Shades, blades: int = 9, petals: int = 0) -> Model:
    """Curved blades, with a flower on each if `petals` is a colour."""
    model, along = Model(), np.linspace(0, 1, int(height * 5))[:, None, None]
    width = np.linspace(-1, 1, 7)[:, None] * RIGHT * (1.1 - along * 0.8)
    for _ in range(blades):
        root, lean = rng.normal(0, 4, 3) * (1, 0.7, 0), rng.normal(0, height * 0.22, 3) * (1, 1, 0.6)
        spine = root + along * (0, 0, height) + along**2 * (lean + root * 0.5)
        model.points(spine + width, np.array([0, 0.4, 0.9]), ramp(along[..., 0], dict(enumerate(shades))))
        if petals:
            model.ball(spine[-1, 0], (2.3, 2.3, 1.5), petals)
    return model


def rock(rng: Generator, radii: Vector, colour: int = 0x9A958C, moss: float = 0.8) -> Model:
    """A ball cut by random planes, half sunk, and mossy where it faces the sky."""
    cuts = unit(rng.normal(size=(26, 3)))
    cuts = np.vstack([cuts / rng.uniform(0.75, 1, (26, 1)), np.eye(3), -np.eye(3)])

    def shape(s: Array, t: Array) -> Array:
        way = globe(s, t * 0.66)
        return np.asarray((way / (way @ cuts.T).max(axis=-1, keepdims=True) + (0, 0, 0.35)) * radii)

    model = Model()
    model.surface(shape, (max(radii[:2]) * 8, max(radii) * 3.4), colour)
    (x, y, z), normals, colours = model.parts[0].transpose(1, 2, 0)
    colours *= 1 + 0.12 * drift(x / 30, z / 4 + x / 25) + 0.07 * drift(x / 4, (y - z) / 4)
    cover = fade(np.abs(normals[2]) + 0.3 * drift(x / 6, y / 6), 0.75, 0.95) * moss
    colours += (rgb(0x718F42)[:, None] - colours) * cover
    return model
