"""Houses and other things that are built."""

import numpy as np
from numpy.random import Generator

from .fields import Array, ramp
from .materials import GOLD, IRON, PLANKS, STONE, TIMBER, Paint, masonry, mottled, stripes, thatch
from .model import ORIGIN, Model, ring

STOREY = 58
PAVING = masonry(0xB9AF9B, 20, 15)


def _window(shutters: int) -> Model:
    model = Model()
    model.box((0, 0, -2), (20, 3, 25), TIMBER)
    model.sheet((-8, 2, 21), (16, 0, 0), (0, 0, -21), masonry(0xFFD98A, 8, 10.5))
    for side in -1, 1:
        model.box((side * 13, 1, -1), (7, 3, 23), shutters)
    model.box((0, 4, -8), (24, 7, 6), PLANKS)
    for index, x in enumerate(range(-10, 11, 3)):
        model.ball((x, 6, index % 3 - 2), 2.6, (0x4F8A3C, 0xE2564E, 0x6CA444, 0xF7C9D4)[index % 4])
    return model


def _doorway() -> Model:
    model = Model()
    model.box((0, 1, 0), (33, 6, 50), TIMBER)
    model.box((0, 2, 0), (25, 6, 46), PLANKS)
    model.box((0, 8, 0), (38, 14, 5), PAVING)
    model.ball((7, 6, 23), 2, GOLD)
    return model


def _facade(width: int, storeys: int, wall: Paint, shutters: int, door: bool) -> Model:
    """A timber-framed wall that faces south."""
    model, bays, height = Model(), width // 46, storeys * STOREY + 8
    model.sheet((-width / 2, 0, height), (width, 0, 0), (0, 0, -height), wall)
    model.box(ORIGIN, (width + 4, 5, 13), STONE)
    posts = np.linspace(-width / 2, width / 2, bays + 1)
    for x in posts:
        model.box((x, 0, 13), (5, 4, height - 16), TIMBER)
    for floor in range(0, storeys * STOREY, STOREY):
        model.box((0, 0, floor + STOREY), (width, 5, 5), TIMBER)
        for bay, x in enumerate((posts[1:] + posts[:-1]) / 2):
            if door and not floor and bay == bays // 2:
                model.add(_doorway(), (x, 0, 0))
            else:
                model.add(_window(shutters), (x, 0, floor + 24))
    return model


def _roof(length: int, span: int, covering: Paint, wall: Paint) -> Model:
    """A roof with an east-west ridge and a gable at its east end."""
    model, half, rise = Model(), span / 2 + 9, span * 0.5
    for side in -1, 1:
        slope = np.array([0, side * half, -rise])
        model.sheet((-length / 2 - 9, 0, rise), (length + 18, 0, 0), slope, covering)
        for end in np.array([(-length / 2 - 9, 0, rise - 1), (length / 2 + 9, 0, rise - 1)]):
            model.rod(end, end + slope, 2.8, TIMBER)
        model.rod((length / 2, 0, 6), (length / 2, side * span / 4, rise / 2), 2.2, TIMBER)
    model.rod((-length / 2 - 10, 0, rise), (length / 2 + 10, 0, rise), 3.5, covering)
    apex, north, south = np.column_stack([[length / 2] * 3, (0, -span / 2, span / 2), (rise - 2, 6, 6)])
    model.triangle(apex, north, south, wall)
    model.rod(apex, apex * (1, 0, 0), 2.4, TIMBER)
    return model


def house(rng: Generator, width: int, storeys: int, covering: Paint, wing: int | None = None) -> Model:
    """A house, with a gabled wing `wing` pixels east of its middle if asked."""
    wall = mottled(int(rng.choice([0xF6E8C8, 0xF2DAB0, 0xEFE6D6])))
    shutters = int(rng.choice([0x3F7480, 0x557F48, 0xA04838]))
    model, depth, top = Model(), 116, storeys * STOREY + 6
    model.box(ORIGIN, (width, depth - 2, 8), STONE)
    model.add(_facade(width, storeys, wall, shutters, wing is None), (0, depth / 2, 0))
    model.add(_roof(width, depth, covering, wall), (0, 0, top))
    if wing is not None:
        model.add(_facade(94, storeys, wall, shutters, True), (wing, depth / 2 + 24, 0))
        model.add(_roof(76, 94, covering, wall), (wing, depth / 2 - 14, top), turn=90)
    chimney = width * (0.3 if (wing or 0) < 0 else -0.3)
    model.box((chimney, 16, top + 30), (19, 19, 46), masonry(0xA89484, 9, 6))
    model.box((chimney, 16, top + 76), (24, 24, 4), PAVING)
    model.box((chimney, 16, top + 80), (13, 13, 1), 0x201C1C)
    return model


def windmill() -> Model:
    model, hub = Model(), np.array([0, 66, 150])
    model.lathe(ORIGIN, [(42, 150), (60, 0), (0, 0)], masonry(0xDDD2BA, 20, 12))
    model.lathe(ORIGIN, [(0, 205), (32, 180), (52, 144)], thatch)
    model.rod((0, 0, 155), hub, 5, TIMBER)
    for x, z, _ in ring(np.arange(4)[:, None] / 4 + 0.09):
        arm = np.array([x, 0, z])
        model.rod(hub, hub + arm * 112, 3, TIMBER)
        model.sheet(hub + arm * 26, arm * 84, (-z * 28, 0, x * 28), masonry(0xFFF4DC, 14, 14))
    return model.add(_doorway(), (0, 57, 0))


def bridge() -> Model:
    """A humped stone bridge, 240 px from west to east."""

    def deck(s: Array, y: float) -> Array:
        return np.asarray((s - 0.5) * (240, 0, 0) + (0, y, 1) + np.sin(s * np.pi) * (0, 0, 24))

    model = Model()
    model.surface(lambda s, t: deck(s, -62) + t * (0, 124, 0), (250, 124), PAVING)
    for y in -62, 62:
        for s in np.linspace(0, 1, 15)[:, None]:
            model.box(deck(s, y) - (0, 0, 9), (16.4, 11, 22), STONE)
        for x in -122, 122:
            model.box((x, y, 0), (18, 18, 26), STONE)
            model.ball((x, y, 31), 7, 0xC4BDAE)
    return model


def gate(beyond: int) -> Model:
    """A stone arch over steps that fade into the colour beyond."""
    model = Model()
    model.box((0, -16, 0), (140, 30, 132), masonry(0x8E8A84, 26, 15))

    def steps(_: Array, down: Array) -> Array:
        return np.asarray(ramp(down, {20: beyond, 110: 0x948C80}) * (1 - down % 14 / 36)[..., None])

    model.sheet((-42, 1, 64), (84, 0, 0), (0, 0, -64), steps)
    model.sheet((-42, 0, 1), (84, 0, 0), (0, 48, 0), lambda u, v: steps(u, v + 64))
    model.ball((0, 0, 64), (42, 1, 42), beyond)
    for x, z, _ in ring(np.linspace(0, 0.5, 9)[:, None]):
        way, along = np.array([(x, 0, z), (-z, 0, x)])
        model.sheet(way * 42 - along * 9 + (0, 8, 62), way * 22, along * 18, masonry(0xD2C9B4, 99, 18))
    for side in -1, 1:
        model.box((side * 52, 4, 0), (21, 20, 60), STONE)
    return model


def stairs() -> Model:
    """A flight that climbs 130 px of the screen northwards."""
    model = Model()
    for step in range(8):
        y, height = -step * 14, 10 + step * 10
        model.box((0, y, 0), (96, 14, height - 1), masonry(0x847C70, 30, 10))
        model.box((0, y, height - 1), (96, 14, 1), mottled(0xC2B8A2))
        for x in -55, 55:
            model.box((x, y, 0), (16, 14, height + 16), STONE)
    return model


def stall(cloth: int, wares: tuple[int, int, int]) -> Model:
    model = Model()
    model.box((0, 8, 0), (84, 34, 22), PLANKS)
    for x, colour in zip((-27, 0, 27), wares, strict=True):
        for dx, dy in np.mgrid[-8:9:5, 2:22:6].reshape(2, -1).T:
            model.ball((x + dx + dy % 4, dy, 28 - abs(dx) / 3), 3.3, colour)
    for x in -42, 42:
        model.rod((x, 24, 0), (x, 14, 68), 2, TIMBER)
        model.rod((x, -26, 0), (x, -26, 82), 2, TIMBER)
    model.sheet((-48, -30, 84), (96, 0, 0), (0, 46, -16), stripes(cloth, 12))
    for index in range(8):
        model.ball((index * 12 - 42, 16, 67), (6, 1, 8), 0xF4E8CC if index % 2 else cloth)
    return model


def tent(cloth: int) -> Model:
    model = Model()
    model.lathe(ORIGIN, [(0, 92), (20, 62), (50, 36), (56, 0), (0, 0)], stripes(cloth, 22))
    model.rod((0, 53, 0), (0, 51, 38), 13, 0x2A2020, taper=0.1)
    model.rod((0, 0, 90), (0, 0, 116), 1.3, IRON)
    model.rod((0, 0, 110), (22, 0, 108), 5, cloth, taper=0)
    return model
