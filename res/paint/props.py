"""The furniture of the town and of the dungeon."""

import numpy as np

from .materials import GOLD, IRON, MARBLE, PLANKS, STONE, TIMBER, Paint, masonry, mottled
from .model import ORIGIN, Model, Vector, spokes


def statue() -> Model:
    """A winged guardian, resting on a sword."""
    model, paint = Model(), mottled(0x72B4A2, 5, 9, 0.14)
    for z, side, height in (0, 46, 8), (8, 35, 24), (32, 42, 5):
        model.box((0, 0, z), (side, side, height), STONE if z < 32 else MARBLE)
    model.lathe((0, 0, 37), [(0, 60), (10, 55), (7, 38), (10, 20), (14, 0)], paint)
    model.ball((0, 2, 104), (6.5, 7, 8), paint)
    for side in -1, 1:
        model.ball((side * 11, 0, 90), 5, paint)
        model.rod((side * 12, 0, 89), (side * 12, 8, 76), 3.6, paint)
        model.rod((side * 12, 8, 76), (0, 15, 78), 3.2, paint)
        for feather in range(7):
            root = (side * (7 + feather * 2.6), -7, 88 + feather * 4.6)
            model.rod(root, (side * (15 + feather * 3.6), -8, 52 + feather * 7), 4, paint, taper=0.3)
    model.rod((0, 16, 82), (0, 17, 38), 2.4, GOLD, taper=0.4)
    model.rod((-8, 17, 72), (8, 17, 72), 1.6, GOLD)
    return model


def fountain() -> Model:
    model, water = Model(), mottled(0x58B4C8, 14, 3, 0.2)
    model.lathe(ORIGIN, [(57, 8), (57, 19), (67, 19), (65, 5), (73, 5), (73, 0)], masonry(0xCFC8B6, 22, 12))
    model.lathe(ORIGIN, [(0, 9), (57, 9)], water)
    model.lathe(ORIGIN, [(26, 50), (28, 54), (31, 53), (22, 43), (8, 38), (7, 20), (14, 9)], MARBLE)
    model.lathe(ORIGIN, [(0, 51), (27, 51)], water)
    model.lathe(ORIGIN, [(0, 80), (14, 79), (4, 70), (6, 51)], MARBLE)
    for way in spokes(9):
        for t in np.linspace(0, 1, 26):
            model.glow(way * (30 + 15 * t) + (0, 0, 53 - 44 * t * t), 0.9 + 2.2 * t**12, 0xD8F4F8)
            model.glow(way * 19 * t + (0, 0, 82 + 66 * t - 96 * t * t), 0.7, 0xE8FAFC)
    return model


def pillar(height: int, paint: Paint) -> Model:
    """A fluted column. A short one is a broken one, and has lost its capital."""
    model = Model()
    model.box(ORIGIN, (36, 36, 9), paint)
    model.lathe(ORIGIN, [(0, height), (11, height), (12, 17), (16, 13), (16, 9)], paint)
    for index, way in enumerate(spokes(12) * 11):
        model.rod(way, way + np.array([0, 0, height + index * 5 % 7]), 2.8, paint)
    if height > 90:
        model.lathe((0, 0, height), [(18, 6), (12, -6)], paint)
        model.box((0, 0, height + 5), (36, 36, 8), paint)
    return model


def lamp() -> Model:
    model = Model()
    model.lathe(ORIGIN, [(0, 92), (8, 83), (1, 83), (1, 69), (5, 68), (1.7, 64), (2, 12), (6, 0)], IRON)
    model.glow((0, 1, 75), (5.5, 5.5, 7), 0xFFE39A)
    return model


def fence(to: Vector) -> Model:
    model, wood = Model(), mottled(0xA9875C)
    for end in ORIGIN, to:
        model.box(end, (5, 5, 27), wood)
    for z in 10, 21:
        model.rod((0, 0, z), (to[0], to[1], z), 1.8, wood)
    return model


def stores() -> Model:
    """Two barrels and a crate."""
    model = Model()
    for at in (-20, -4, 0), (-3, 12, 0):
        model.lathe(at, [(0, 25), (9, 25), (9.5, 28), (12, 18), (12, 10), (9.5, 0)], PLANKS)
        for z in 6, 20:
            model.lathe(at, [(11.9, z + 2), (11.9, z)], IRON)
    crate = Model()
    crate.box(ORIGIN, (25, 25, 24), masonry(0xBE955C, 80, 6, 0.9))
    return model.add(crate, (17, -8, 0), turn=20)


def fire(height: int) -> Model:
    """Flames in an iron bowl on a stem."""
    model = Model()
    model.lathe((0, 0, height), [(0, 4), (13, 7), (8, 0), (2, -3), (2, 4 - height), (9, -height)], IRON)
    for way in spokes(5):
        model.glow(way * 5 + (0, 0, height + 12), (3.5, 3.5, 10 + way[0] * 3), 0xF2762B)
    model.glow((0, 4, height + 18), (5, 5, 16), 0xFFB23E)
    model.glow((0, 9, height + 17), (3, 3, 8), 0xFFF3B8)
    return model


def chest() -> Model:
    model = Model()
    model.box(ORIGIN, (36, 22, 16), PLANKS)
    model.rod((-18, 0, 15), (18, 0, 15), 11, 0x8A4A2C)
    for x in -14, 0, 14:
        model.ball((x, 0, 14), (2.4, 13.5, 14), GOLD)
    for x, y in np.random.default_rng(0).normal((0, 16), (20, 8), (50, 2)):
        model.ball((x, y, 1.5), (2.6, 2.6, 1), GOLD)
    return model


def tomb() -> Model:
    model, lid = Model(), mottled(0xA9A8A8)
    model.box(ORIGIN, (44, 92, 22), masonry(0x85838A, 22, 11))
    model.box((0, 0, 22), (50, 98, 5), lid)
    model.ball((0, 8, 28), (12, 33, 8), lid)
    model.ball((0, -31, 32), 7.5, lid)
    model.rod((0, -16, 37), (0, 30, 36), 1.8, GOLD)
    model.rod((-7, -7, 37), (7, -7, 37), 1.5, GOLD)
    return model


def shelves() -> Model:
    model, rng, bindings = Model(), np.random.default_rng(0), (0xA84038, 0x40709C, 0x58884C, GOLD)
    for x in -41, 41:
        model.box((x, 0, 0), (4, 16, 78), TIMBER)
    for z in 0, 25, 50, 75:
        model.box((0, 0, z), (84, 16, 3), PLANKS)
    for x, z in np.mgrid[-36:37:6, 3:54:25].reshape(2, -1).T:
        model.box((x, 2, z), (5, 10, rng.uniform(12, 20)), bindings[rng.integers(4)])
    return model


def banner() -> Model:
    model = Model()
    model.sheet((-14, 0, 80), (28, 0, 0), (0, 0, -54), mottled(0xA82C38, 4, 60, 0.25))
    model.rod((-18, 1, 80), (18, 1, 80), 2, GOLD)
    model.ball((0, 0, 54), (6, 1, 11), GOLD)
    return model


def crystals() -> Model:
    model = Model()
    for index, way in enumerate(spokes(7)):
        tip = way * (6 + index * 3) + (0, 0, 58 - index * 5)
        model.rod(way * 6, tip * 0.75, 3.5, 0x7FE0F0, taper=1.6)
        model.rod(tip * 0.75, tip, 5.6, 0xD0FAFF, taper=0)
    return model
