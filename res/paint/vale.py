"""The open country: a town by a river, a farm, a camp, a lake, ruins and a plateau."""

import numpy as np

from . import buildings, nature, props, terrain
from .camera import shoot
from .fields import Array, fade, grow
from .materials import MARBLE, mottled, thatch, tiles
from .model import SQUASH, spokes
from .scene import Scene
from .vault import ARRIVAL, GATE

SQUARE, SPAWN = (2330, 2130), (2440, 2165)
CAMP, CIRCLE, RUINS, ISLAND = (950, 900), (4450, 620), (4750, 2330), (3900, 3100)
BRIDGES = [(2800, 2190), (2960, 960)]
ALLY = (3060, 2190)
STAIRS = (4750, 1372)
RIVER = [(2750, -60), (2900, 450), (2960, 960), (2930, 1500), (2810, 1900), (2800, 2190), (2860, 2560)]
RIVER += [(3200, 2950), (3900, 3200), (4350, 3650), (4300, 4060)]
LAKE = [(3900, 3180, 680, 380), (4300, 3050, 380, 260), (1650, 1350, 170, 100)]
PLATEAU = [(4500, 400, 1150, 860), (3950, 900, 420, 400), (4780, 900, 600, 370)]
WOODS = [(350, 500, 700, 700), (1700, 420, 750, 430), (500, 1600, 600, 300), (2200, 1250, 330, 190)]
WOODS += [(3700, 2480, 250, 140), (2250, 3550, 480, 380), (5300, 3450, 500, 750), (4350, 1830, 280, 130)]
ROADS = [
    [SQUARE, (2600, 2190), (2800, 2190), (3000, 2190), (3350, 2060), (3800, 1680), (GATE[0], GATE[1] + 50)],
    [(3350, 2060), (3900, 2130), (4400, 2200), (4780, 1900), (4750, 1500), (4750, 1130), (4560, 800)],
    [SQUARE, (1950, 2170), (1550, 2300), (1250, 2650), (1190, 3000), (1230, 3400)],
    [(1950, 2170), (1790, 1900), (1400, 1560), (1200, 1200), (1020, 980)],
    [(1200, 1200), (1700, 1040), (2300, 940), (2760, 960), (3160, 960), (3330, 1400), (3800, 1680)],
    [SQUARE, (2330, 2450), (2420, 2780), (2900, 3100), (3250, 3330)],
]
TOUR = [(2150, 2090), (1650, 2060), (3040, 2190), (3560, 1900)]
SLIMES = [(2620, 2330), (3030, 2080), (2335, 2290), (3450, 1850), (1400, 2750), (3150, 3250), (4200, 2500)]
SLIMES += [(1500, 1560), (2500, 900), (2520, 2900)]
BATS = [(3850, 1560), (4450, 660), (4750, 2340), (1150, 1000)]


def _town(scene: Scene) -> None:
    rng, red, blue, brown = scene.rng, tiles(0xBA6244), tiles(0x5C7CA0), tiles(0x5E8C7C)
    houses = {
        "inn": (buildings.house(rng, 236, 2, red, wing=0), [(2330, 1930)]),
        "manor": (buildings.house(rng, 190, 1, blue, wing=-44), [(2585, 1985), (1690, 2500), (3200, 1930)]),
        "cottage": (buildings.house(rng, 150, 1, thatch), [(2075, 1985), (2580, 2690), (1650, 2130)]),
        "shop": (buildings.house(rng, 186, 1, brown, wing=44), [(2130, 2490), (3170, 2370), (2000, 1700)]),
        "lodge": (buildings.house(rng, 144, 1, red), [(2540, 2490), (2620, 1680), (2180, 2760)]),
        "farmhouse": (buildings.house(rng, 236, 1, thatch, wing=-60), [(950, 2620), (3050, 3480)]),
        "windmill": (buildings.windmill(), [(1480, 2960)]),
    }
    for name, (model, places) in houses.items():
        scene.stand(name, shoot(model), *places, house=True)
    scene.stand("fountain", shoot(props.fountain()), SQUARE)
    scene.stand("statue", shoot(props.statue()), (2150, 2130), (2520, 2130), (RUINS[0], RUINS[1] - 70))
    scene.stand("fruit-stall", shoot(buildings.stall(0xD04A40, (0xE04434, 0xF4A830, 0x8CC044))), (2215, 2300))
    scene.stand("fish-stall", shoot(buildings.stall(0x3C84A8, (0xB8CCD8, 0xE8B870, 0xF08C70))), (2455, 2320))
    scene.stand("lamp", shoot(props.lamp()), (2650, 2140), (2950, 2140), (1990, 2120), (2380, 2420))
    cherry = nature.tree(rng, 46, nature.BLOSSOM)
    scene.stand("cherry", shoot(cherry), (2975, 2040), (2010, 2330), (2690, 2400), ISLAND)
    roses = nature.crown(rng, 15, nature.OAK).add(nature.tuft(rng, 17, nature.GRASS, 9, 0xF06878), (0, 5, 0))
    scene.paint(shoot(roses), *[(x, 2552) for x in (2060, 2100, 2490, 2590)], (1982, 2020), (2700, 2020))
    scene.paint(shoot(props.stores()), (2190, 1995), (2130, 2290), (2470, 1995), (1110, 2670), (880, 990))
    bridge = shoot(buildings.bridge())
    for x, y in BRIDGES:
        scene.paint(bridge, (x, y + 8))
        scene.clear((x - 150, y - 30, 300, 60))


def _farm(scene: Scene) -> None:
    wheat = terrain.tufts(scene, 26, nature.WHEAT, 12)
    cabbages = [shoot(nature.crown(scene.rng, 7, nature.LIME)) for _ in range(3)]
    lavender = terrain.tufts(scene, 15, nature.REED, 9, 0xA088E0)
    terrain.field(scene, (620, 2780, 480, 300), wheat, 10)
    terrain.field(scene, (700, 3160, 400, 220), cabbages, 26)
    terrain.field(scene, (1330, 3120, 400, 260), wheat, 10)
    terrain.field(scene, (1620, 2720, 320, 240), lavender, 17)
    rails = [(x, y) for x in range(600, 1120, 40) for y in (2760, 3410)]
    rails += [(x, 3410) for x in range(1320, 1760, 40)] + [(x, 2262) for x in range(2950, 3060, 40)]
    scene.paint(shoot(props.fence((40, 0, 0))), *rails)
    scene.paint(shoot(props.fence((0, 26 / SQUASH, 0))), *[(600, y) for y in range(2760, 3410, 26)])


def _landmarks(scene: Scene) -> None:
    x, y = CAMP
    scene.stand("tent", shoot(buildings.tent(0xB8503C)), (x - 130, y), (x, y - 100), (x + 160, y - 40))
    scene.paint(shoot(props.fire(1)), CAMP)
    stones = [(u, v) for u, v, _ in (spokes(9) * (200, 136, 0) + (*CIRCLE, 0)).astype(int)]
    for index in range(3):
        scene.stand(f"menhir-{index}", shoot(nature.rock(scene.rng, (19, 14, 70))), *stones[index::3])
    scene.paint(shoot(props.crystals()), (CIRCLE[0], CIRCLE[1] - 20))
    columns = [(RUINS[0] + u, RUINS[1] + v) for v in (-110, 110) for u in (-210, -110, 110, 210)]
    for index, height in enumerate((110, 38, 66)):
        scene.stand(f"column-{index}", shoot(props.pillar(height, MARBLE)), *columns[index::3])
    scene.paint(shoot(buildings.stairs()), STAIRS)
    scene.paint(shoot(buildings.gate(0x0A0A12)), GATE)
    x, y = GATE
    scene.paint(shoot(props.fire(30)), (x - 84, y + 36), (x + 84, y + 36))
    scene.record("portal", area=(x - 40, y - 10, 80, 40), to="vault", arrive=ARRIVAL)
    scene.clear((x - 40, y - 10, 80, 90), (STAIRS[0] - 40, STAIRS[1] - 190, 80, 240))


def _wilds(scene: Scene, free: Array, forest: Array) -> None:
    """Lone trees, bushes and boulders, wherever they leave room to pass."""
    rng = scene.rng
    room = free & ~grow(scene.taken | scene.wall, 44)
    room &= np.roll(room, 80, axis=0)
    trees = [nature.tree(rng, 50, shades) for shades in (nature.OAK, nature.LIME, nature.OAK, nature.AMBER)]
    places = scene.scatter(room * (0.4 + 0.4 * fade(forest, 400, 100)), 170)
    for index, model in enumerate([*trees, nature.pine(rng, 160)]):
        scene.stand(f"tree-{index}", shoot(model), *places[index::5])
    bushes = [nature.crown(rng, size, shades) for size in (17, 25) for shades in (nature.OAK, nature.LIME)]
    boulders = [nature.rock(rng, (size, size * 0.8, size * 0.7)) for size in (13, 19, 28)]
    room = free & ~grow(scene.taken, 24)
    places = scene.scatter(room * (0.07 + fade(forest, 150, 70) * 0.4), 85)
    scene.strew([shoot(model) for model in bushes + boulders], places, solid=True)


def paint(seed: int) -> Scene:
    scene = Scene("Larkspur Vale", (5452, 4000), SPAWN, seed)
    scene.mark(tour=TOUR, slime=SLIMES, bat=BATS, ally=[ALLY])
    # Edges wander, except where something is built against them.
    built = scene.to_ovals([(*at, 110, 110) for at in (*BRIDGES, GATE, (STAIRS[0], STAIRS[1] - 100))])
    wander = scene.noise(170, 4) * fade(built, 0, 260)
    road = scene.to_curves(ROADS)
    shore = np.minimum(scene.to_curves([RIVER]) - 72 + wander * 11, scene.to_ovals(LAKE) + wander * 28)
    rim = scene.to_ovals(PLATEAU) + wander * 26
    shore = np.maximum(shore, wander * 14 - scene.to_ovals([(*ISLAND, 130, 80)]))
    paved = scene.to_ovals([(*SQUARE, 350, 215), (2620, 2190, 100, 50), (2330, 2400, 55, 160)])
    paved = np.minimum(paved, scene.to_ovals([(*RUINS, 240, 140)]) * 0.4 + scene.noise(30, 2) * 26)
    camp = scene.to_ovals([(*CAMP, 190, 120)])
    y, x = np.ogrid[: scene.height, : scene.width]
    border = np.minimum(np.minimum(x, scene.width - x), np.minimum(y, scene.height - y)).astype(np.float32)
    forest = np.minimum(scene.to_ovals(WOODS), border - 190) + scene.noise(220, 3) * 55
    for clearing in 135 - road, 80 - shore, 130 - np.abs(rim - 30), 170 - camp:
        forest = np.maximum(forest, clearing)

    terrain.meadow(scene, dryness=fade(rim, 20, 0) * 1.1)
    scene.brush(mottled(0xB89C6C), fade(camp + wander * 12, 20, -10))
    terrain.roads(scene, road)
    terrain.paving(scene, paved, SQUARE)
    terrain.plateau(scene, rim)
    terrain.water(scene, shore)
    for part in _landmarks, _town, _farm:
        part(scene)
    terrain.woods(scene, forest, conifers=fade(wander * 300 + x * 0.25 - y, -1300, 100) * 0.8)
    free = (road > 44) & (shore > 22) & (paved > 14) & (camp > 0) & ~scene.wall
    _wilds(scene, free & (road > 70) & (shore > 70), forest)
    terrain.undergrowth(scene, free & ~scene.taken, shore)
    scene.flush()
    return scene
