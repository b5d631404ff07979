"""Brushes for open country. Most take a distance field that is negative inside what they paint."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from . import nature
from .camera import Sprite, shoot
from .fields import Array, Box, Point, blur, fade, grow, ramp
from .materials import cobbles, masonry, mottled
from .scene import CLEARANCE, Scene

CLIFF = 84  # height of the plateau on screen


def meadow(scene: Scene, dryness: Array) -> None:
    """Rolling grass, in patches with ragged edges as if dabbed on."""
    hills, dabs = scene.noise(520, 2), scene.noise(7, 2, stretch=0.7)
    patches = fade(scene.noise(110, 3) + dabs * 0.3, -0.1, 0.4)
    tone = hills * 0.4 + scene.noise(260, 3) * 0.3 + patches * 0.42 + dabs * 0.1 + dryness
    scene.ground = ramp(tone, {-1.6: 0x3F7544, -0.5: 0x588E42, 0.5: 0x7BA648, 1.4: 0xA2B656, 3.6: 0xCCC674})
    south, east = np.gradient(blur(hills, 4))
    scene.darken((east * -50 - south * 25).clip(-0.3, 0.4) + dabs * 0.03)


def roads(scene: Scene, centre: Array) -> None:
    """Dirt with two ruts, given the distance to the centre line."""
    rough, wear = scene.noise(14, 3), scene.noise(90, 2)
    edge = centre + rough * 2.4 + wear * 3
    scene.brush(0xA5A659, fade(edge, 62, 28) * 0.5)
    scene.brush(0x6B7038, fade(edge, 38, 33) * 0.5)
    scene.brush(mottled(0xC6A674, 12, 7, 0.06), fade(edge, 35, 30))
    for offset, colour in (15, 0x96744C), (21, 0xDCC090):
        scene.brush(colour, fade(np.abs(centre - offset + rough * 0.7), 5, 1) * fade(wear, -1.8, 1.5) * 0.7)
    scene.brush(0x8BA04C, fade(centre + rough * 3, 5, 0) * fade(wear, -0.2, 0.8) * 0.8)


def paving(scene: Scene, distance: Array, middle: Point) -> None:
    """Cobbles that fray into earth, with rings of dressed stone round the middle."""
    edge = distance + scene.noise(16, 2) * 4
    scene.brush(mottled(0xA8936A), fade(edge, 20, 4) * 0.85)
    scene.brush(cobbles(0xB4A792, 14), fade(edge, 3, -3))
    rings, inside = masonry(0xD0B99A, 22, 16), scene.to_ovals([(*middle, 128, 87)])

    def circular(x: Array, y: Array) -> Array:
        offset = x - middle[0] + 1j * (y - middle[1]) * 128 / 87
        return rings(np.angle(offset) * 110, np.abs(offset))

    scene.brush(circular, fade(inside, 1, -1))
    scene.brush(0x6F8C48, fade(scene.noise(40, 3) + distance / 50, 0.2, 1.6) * (edge < 0) * 0.55)


def water(scene: Scene, shore: Array) -> None:
    ripple, swell = scene.noise(5, 1, stretch=4), scene.noise(70, 2)
    scene.brush(mottled(0xD9C48E), fade(shore + ripple - swell * 6, 18, 11))
    scene.brush(0x96835C, fade(shore, 8, 0) * 0.8)
    depth = -shore * (1 + swell * 0.1) + ripple * 1.6
    deeps = ramp(depth, {0: 0x9CCBB0, 12: 0x62B6B0, 38: 0x3B94AC, 90: 0x2C74A0, 300: 0x1F4E84})
    scene.brush(deeps, fade(shore, 1, -2))
    wet = shore < 0
    scene.darken(blur(np.roll(~wet, (5, 7), axis=(0, 1)), 3) * wet * 0.35)
    crests = fade(np.abs(scene.noise(17, 2, stretch=2.6)), 0.22, 0.02) * fade(swell, -0.8, 1.6)
    scene.brush(0xC4ECF0, (crests * 0.3 + fade(ripple, 1.7, 2.3) * 0.5) * wet)
    for offset, strength in (2.5, 0.85), (12, 0.4):
        line = fade(np.abs(shore + offset + ripple * 0.9), 2.4, 0.6)
        scene.brush(0xF4FCF4, line * fade(swell, -1.4, 0.4) * strength)
    scene.wall |= shore < CLEARANCE


def plateau(scene: Scene, rim: Array) -> None:
    """Crags all round the rim, with the turf laid back over their tops."""
    turf, rng = scene.ground.copy(), scene.rng
    top = rim < 0
    body = top | np.roll(top, CLIFF // 2, axis=0) | np.roll(top, CLIFF, axis=0)
    scene.darken(blur(np.roll(body, 26, axis=1), 14))
    scene.brush(0x6E665E, body)
    band = (rim > -22) & (rim < 4)
    for drop, radii, spacing in (CLIFF - 10, (27, 24, 96), 20), (CLIFF + 12, (21, 18, 30), 44):
        crags = [nature.rock(rng, radii * rng.uniform(0.8, 1.15, 3), 0xA69A88) for _ in range(7)]
        places = [(x, y + drop) for x, y in scene.scatter(band, spacing)]
        scene.strew([shoot(crag, shade=0.4) for crag in crags], places, solid=True)
    scene.flush()
    lip = rim + scene.noise(9, 2, stretch=0.6) * 2.5
    scene.darken(fade(np.roll(lip, 5, axis=0), -8, -16) * 0.7)
    scene.brush(turf, fade(lip, -12, -14))
    scene.wall = (body | scene.wall) & (rim > -14 - CLEARANCE)
    scene.masks["height"] = rim < -14


def woods(scene: Scene, edge: Array, conifers: Array) -> None:
    rng = scene.rng
    scene.brush(0x3C6038, fade(edge, 110, 0) * 0.6)
    scene.brush(0x1C3428, fade(edge, 10, -40))
    scene.sight |= edge < -10
    pines = [shoot(nature.pine(rng, height), shade=0.75) for height in (135, 155, 175, 195)]
    shades = [nature.OAK] * 4 + [nature.LIME] * 3 + [nature.AMBER]
    oaks = [shoot(nature.tree(rng, rng.uniform(46, 64), each), shade=0.75) for each in shades]
    grove = scene.noise(240, 2)
    stands = defaultdict(list)
    for x, y in scene.scatter(edge < 0, 64):
        oak = oaks[int(np.clip(3.4 + grove[y, x] * 1.8 + rng.normal(0, 1.6), 0, len(oaks) - 1))]
        stands[pines[rng.integers(len(pines))] if rng.random() < conifers[y, x] else oak].append((x, y + 60))
    for kind, places in stands.items():
        scene.paint(kind, *places, opaque=True)
    scene.sight |= (blur(scene.sight, 10) > 0.5) & (edge < 90)  # close the chinks between crowns
    scene.wall |= grow(scene.sight, CLEARANCE) & (edge < 90)


def field(scene: Scene, box: Box, crop: Sequence[Sprite], spacing: int) -> None:
    x, y, width, height = box
    plot, soil = scene.boxes(box), mottled(0x7D5A3A, 8, 5, 0.12)
    scene.brush(lambda u, v: soil(u, v) * (1 + 0.2 * np.cos((v - y) * np.pi / 11))[:, None], blur(plot, 4))
    rows = np.mgrid[x + 12 : x + width - 6 : spacing, y + 22 : y + height : 22].reshape(2, -1).T
    scene.strew(crop, list(scene.rng.permutation(rows + scene.rng.integers(-2, 3, rows.shape))))
    scene.taken |= plot


def tufts(scene: Scene, height: int, shades: nature.Shades, blades: int, petals: int = 0) -> list[Sprite]:
    models = (nature.tuft(scene.rng, height, shades, blades, petals) for _ in range(5))
    return [shoot(model, outline=0, shade=0.3) for model in models]


def undergrowth(scene: Scene, free: Array, shore: Array) -> None:
    rng, lush = scene.rng, scene.noise(170, 3)
    scene.strew(tufts(scene, 10, nature.GRASS, 6), scene.scatter(free * fade(lush, -1.5, 2.5), 30))
    scene.strew(tufts(scene, 27, nature.GRASS, 11), scene.scatter(free * fade(lush, 1.15, 1.45), 14))
    scene.masks["brush"] = blur(free & (lush > 1.3), 14) > 0.7
    reeds = (np.abs(shore - 4) < 10) * ~scene.taken * fade(lush, 0.2, 1)
    scene.strew(tufts(scene, 34, nature.REED, 9), scene.scatter(reeds, 15))
    for petals in 0xFFF8EC, 0xFFD84A, 0xE8605A, 0xA890F0:
        drifts = free * (fade(scene.noise(110, 2), 1.2, 2.2) + 0.003)
        scene.strew(tufts(scene, 11, nature.GRASS, 4, petals), scene.scatter(drifts, 18))
    pads = [shoot(nature.lily(rng, flowering=not index)) for index in range(3)]
    scene.strew(pads, scene.scatter((np.abs(shore + 36) < 16) * ~scene.taken * fade(-lush, 0.3, 2.4), 20))
    pebbles = [shoot(nature.rock(rng, (size, size, size * 0.6), moss=0)) for size in (3, 4, 5, 8)]
    scene.strew(pebbles, scene.scatter(~scene.taken * (np.abs(shore - 6) < 12) * 0.25 + free * 0.008, 24))
