"""What saving costs the frame thread, on a map of 65,536x16,000 px in cells of 8, with 8 teams and 5,000 doors.

Each team has explored all of one eighth of the map, and keeps looking round. The peer is the plain way to save:
pack and compress each team's grid in the frame. Memory is measured over 110 changes of map, with no cycle collector.
"""

import gc
import time
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from msgspec.structs import replace

from fogwalk.fog import Terrain
from fogwalk.saves import Saves
from fogwalk.testing import make_map, wait_until
from fogwalk.world import World
from fogwalk_format.records import Door
from tests.benchmarks.report import heading, row
from tests.support import manifest_of

SIZE, CELL, TEAMS, TILE = (65_536, 16_000), 8, 8, 32


def timed(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return (time.perf_counter() - start) * 1000


def compress(grids):
    return [zlib.compress(np.packbits(grid, axis=1), 1) for grid in grids]


def enter(saves, map_id, manifest):
    saves.request(map_id, manifest, TILE)
    start, walls = time.perf_counter(), np.zeros(manifest.cells.shape, bool)
    world = World(manifest, walls, walls)
    vision, terrain = world.new_vision(), Terrain(SIZE, TILE)
    making = (time.perf_counter() - start) * 1000
    wait_until(lambda: saves.is_ready)
    return world, vision, terrain, making, timed(saves.attach, world, vision, terrain)


def main(folder):
    make_map(folder, size=(64, 64))
    doors = tuple(Door((x * 600.0, y * 300.0, 10, 40), open=True) for x in range(100) for y in range(50))
    manifest = replace(
        manifest_of(folder / "map/test"), regions=bytes(12 * 256), size=SIZE, chunk=(500, 300), cell=CELL, doors=doors
    )
    saves, dice = Saves(folder / "saves", "home"), np.random.default_rng(0)
    world, vision, terrain, *_ = enter(saves, "first", manifest)
    for team in range(TEAMS):
        vision.explore(np.broadcast_to(np.arange(8192) // 1024 == team, manifest.cells.shape), team)
    saves.save()

    frames = []
    for frame in range(600):
        vision.place(range(TEAMS), dice.integers(2000, size=(TEAMS, 2)), 40, np.arange(TEAMS))
        terrain.paint("sand", dice.uniform(0, 16_000, 2), 64)
        if frame % 50 == 0:
            world.set_door(doors[frame], closed=True)
        frames.append(timed(saves.update, 1 / 60))
        time.sleep(0.01)
    grids = [vision.explored(team) for team in range(TEAMS)]
    plain = timed(compress, grids)
    heading("On the frame thread, ms", "Fogwalk", "In the frame")
    row("The longest update", max(frames), plain)
    row("Leaving the map", timed(saves.detach), plain)
    *_, making, restoring = enter(saves, "first", manifest)
    row("Restoring it", restoring)
    row("(Making its world and vision)", making)
    saves.detach()
    del world, vision, terrain, grids, _

    gc.disable()
    sizes = []
    for visit in range(110):
        _, vision, *_ = enter(saves, ("first", "second")[visit % 2], replace(manifest, doors=()))
        vision.reveal(dice.integers(2000, size=2), 100)
        saves.detach()
        sizes.append(psutil.Process().memory_info().rss / 2**20)
    heading("Peak memory over 110 changes of map, MB", "First 20", "Last 20")
    row("", max(sizes[:20]), max(sizes[-20:]))
    assert not saves.close()


with TemporaryDirectory() as scratch:
    main(Path(scratch))
