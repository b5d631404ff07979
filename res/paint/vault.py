"""The dungeon under the plateau."""

from itertools import product

import numpy as np

from . import buildings, nature, props, terrain
from .camera import shoot
from .fields import Array, Point, blur, fade, grow, rgb
from .materials import cobbles, masonry, mottled
from .scene import CLEARANCE, Scene

GATE, ARRIVAL = (3950, 1390), (700, 1420)  # the way in, on the vale, and where it leads
EXIT = (520, 1270)
FACE = 76  # height of a wall on screen
ROOMS = {
    "entry": (340, 1270, 560, 380),
    "hall": (1080, 760, 620, 800),
    "library": (340, 660, 560, 340),
    "crypt": (1900, 1120, 520, 560),
    "grotto": (1880, 300, 540, 520),
    "treasury": (1140, 220, 500, 290),
    "cellar": (220, 200, 520, 230),
}
CORRIDORS = [(900, 1400, 180, 80), (740, 1000, 80, 270), (900, 840, 180, 80), (1350, 510, 80, 250)]
CORRIDORS += [(1700, 1320, 200, 80), (2120, 820, 80, 300), (1640, 380, 240, 80), (420, 430, 80, 230)]
DOORS = [(980, 1400, 20, 80), (740, 1130, 80, 20), (980, 840, 20, 80), (1350, 640, 80, 20)]
DOORS += [(1790, 1320, 20, 80), (2120, 980, 80, 20), (420, 530, 80, 20)]
TORCHES = [(400, 1270), (650, 1270), (870, 1270), (1130, 760), (1650, 760), (1300, 760), (1480, 760)]
TORCHES += [(2000, 1120), (2320, 1120), (1230, 220), (1550, 220), (380, 660), (860, 660), (480, 200)]
TORCHES += [(990, 1400), (990, 840), (1800, 1320), (1760, 380)]
BRAZIERS = [(1290, 1130), (1490, 1130), (1150, 1520), (1630, 1520), (2160, 1610), (420, 1590), (620, 900)]
CRYSTALS = [(1950, 350), (2350, 380), (2370, 720), (1960, 740), (2150, 540)]


def _dig(scene: Scene, floor: Array) -> Array:
    """Paint rock, the tops and faces of the walls, and the floor. Returns all that is not rock."""
    above = np.full(floor.shape, np.inf, np.float32)  # height over the floor to the south
    for height in range(FACE, 0, -1):
        above[np.roll(floor, -height, axis=0)] = height
    face = (above <= FACE) & ~floor
    hollow = floor | face
    scene.brush(cobbles(0x34323E, 60), ~hollow)
    coping = np.any([np.roll(hollow, step, (0, 1)) for step in product((-22, 22), repeat=2)], 0) & ~hollow
    scene.darken(blur(coping, 10) * 1.5)
    scene.brush(masonry(0xB8B4B8, 30, 22), coping)
    scene.brush(masonry(0x6C6470, 34, 15, 1.8), face)
    scene.brush(masonry(0x8E8E8A, 46, 34, 1.8), floor)
    damp = fade(scene.noise(130, 4), 0.5, 1.6) * hollow
    scene.brush(mottled(0x55704A, 4, 4, 0.2), damp * 0.6)
    scene.darken(face * (fade(above, FACE, 0) * 0.8 + fade(above, FACE - 12, FACE)))
    scene.darken(floor * fade(blur(np.roll(floor, (6, 10), (0, 1)), 14), 1, 0.4) * 1.3)
    scene.sight |= ~floor
    scene.wall |= grow(~floor, CLEARANCE)
    return np.asarray(hollow)


def _furnish(scene: Scene, floor: Array) -> None:
    for inset, colour in (0, 0x6E1E28), (6, 0xC89A48), (10, 0x962C34):
        carpet = scene.boxes((1336 + inset, 790 + inset, 108 - 2 * inset, 740 - 2 * inset))
        scene.brush(mottled(colour, 4, 4), carpet)
    pool = scene.to_ovals([(2150, 550, 140, 95)]) + scene.noise(70, 2) * 5
    scene.brush(cobbles(0x77808A, 22), fade(pool, 110, 70) * floor)
    terrain.water(scene, pool)
    pillars = [(x, y) for x in (1220, 1560) for y in (900, 1060, 1220, 1380)]
    scene.stand("pillar", shoot(props.pillar(112, mottled(0x9C8E84))), *pillars)
    scene.stand("guardian", shoot(props.statue()), (1390, 300), (2160, 1400))
    scene.paint(shoot(props.tomb()), *[(x, y) for x in (2020, 2310) for y in (1240, 1420, 1590)])
    scene.paint(shoot(props.shelves()), *[(x, 668) for x in (570, 660, 750)], (440, 830), (440, 950))
    scene.paint(shoot(props.chest()), (1240, 290), (1540, 290), (1200, 440), (290, 380))
    scene.paint(shoot(props.stores()), (850, 1610), (280, 240), (370, 235), (680, 240), (670, 390))
    scene.paint(shoot(props.crystals()), *CRYSTALS)
    scene.paint(shoot(props.fire(30)), *BRAZIERS)
    scene.paint(shoot(props.fire(3)), *[(x, y - 34) for x, y in TORCHES], solid=False)
    banners = [(1215, 760), (1565, 760), (1300, 220), (1480, 220), (1940, 1120), (2380, 1120)]
    scene.paint(shoot(props.banner()), *banners, solid=False)
    rubble = [shoot(nature.rock(scene.rng, (size, size, size * 0.7), moss=0)) for size in (2, 3, 4, 7)]
    scene.strew(rubble, scene.scatter(~scene.wall * fade(blur(floor, 20), 1, 0.5), 24))
    scene.flush()
    x, y = EXIT
    scene.paint(shoot(buildings.gate(0xC8DCD0)), EXIT, solid=False)
    scene.record("portal", area=(x - 40, y, 80, 40), to="vale", arrive=(GATE[0], GATE[1] + 110))


def _glow(scene: Scene, lights: list[Point], colour: int, reach: int) -> Array:
    y, x = np.ogrid[: scene.height, : scene.width]
    light = np.sum([(1 + ((x - u) ** 2 + 1.5 * (y - v) ** 2) / reach**2) ** -1.6 for u, v in lights], axis=0)
    return np.asarray(light[..., None] * rgb(colour))


def paint(seed: int) -> Scene:
    scene = Scene("The Ember Vault", (2630, 1870), ARRIVAL, seed)
    scene.mark(
        tour=[(1220, 1340), (1220, 1020), (780, 900)],
        slime=[(1390, 960), (2160, 730), (500, 330), (700, 1560)],
        bat=[(1480, 1300), (2160, 1240), (1390, 420), (700, 790)],
    )
    floor = scene.boxes(*ROOMS.values(), *CORRIDORS)
    hollow = _dig(scene, floor)
    scene.brush(masonry(0xB0A48E, 20, 20), scene.boxes(*DOORS))
    for area in DOORS:
        scene.record("door", area=area)
    _furnish(scene, floor)
    scene.flush()
    fires = [(x, y - 30) for x, y in TORCHES + BRAZIERS]
    light = _glow(scene, fires, 0xFFA04A, 130) + _glow(scene, CRYSTALS, 0x40B0E0, 120)
    light += _glow(scene, [EXIT], 0x505850, 110)
    scene.ground *= rgb(0x626C94) + light * (0.2 + 0.8 * blur(hollow, 10))[..., None]
    return scene
