"""Vision beside libtcod's symmetric shadowcasting, called on cropped arrays and summed into one grid.

    python -m tests.benchmarks.sight [MOVING_AI_MAP]...

Vision runs with its defaults, through `place` and `visible`. The two take turns, and the medians count.
"""

import statistics
import sys
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import tcod.constants
import tcod.map

from fogwalk.fog import Ghosts, Vision, field_of_view
from tests.benchmarks.report import heading, row

TICKS = 15
dice = np.random.default_rng(0)


def with_tcod(clear, cells, radius):
    watchers = np.zeros(clear.shape, np.uint16)
    for y, x in cells.tolist():
        top, left = max(y - radius, 0), max(x - radius, 0)
        near = np.s_[top : y + radius + 1, left : x + radius + 1]
        watchers[near] += tcod.map.compute_fov(
            clear[near], (y - top, x - left), radius, True, tcod.constants.FOV_SYMMETRIC_SHADOWCAST
        )
    return watchers


def moved(clear, floor, cells, share, jump):
    cells, movers = cells.copy(), dice.permutation(len(cells))[: round(share * len(cells))]
    if jump:
        cells[movers] = dice.choice(floor, len(movers))
        return cells
    for _ in range(50):  # Until each has found a free cell beside it.
        ahead = np.clip(cells[movers] + dice.integers(-1, 2, (len(movers), 2)), 0, np.subtract(clear.shape, 1))
        stepped = clear[*ahead.T] & (ahead != cells[movers]).any(axis=1)
        cells[movers[stepped]], movers = ahead[stepped], movers[~stepped]
    return cells


def milliseconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return (time.perf_counter() - started) * 1000


def race(opaque, count, radius, share=1, jump=False):
    """Milliseconds a tick, for us and for libtcod."""
    clear, vision, ids = ~opaque, Vision(opaque), np.arange(count)
    floor = np.argwhere(clear)
    ticks = [dice.choice(floor, count)]
    for _ in range(TICKS):
        ticks.append(moved(clear, floor, ticks[-1], share, jump))

    def ours(cells):
        vision.place(ids, cells, radius)
        vision.visible()

    ours(ticks[0])
    times = [(milliseconds(ours, cells), milliseconds(with_tcod, clear, cells, radius)) for cells in ticks[1:]]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def take_turns(*ticks):
    """The median milliseconds of each function, which is given the tick's number."""
    times = [[milliseconds(tick, number) for tick in ticks] for number in range(TICKS * 3)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def teams_against_one(opaque, radius, read, allies=1):
    """Milliseconds a tick for 50 viewers that all step: in a team each, and in one team."""
    floor, ids = np.argwhere(~opaque), np.arange(50)
    path = [dice.choice(floor, 50)]
    for _ in range(TICKS * 3):
        path.append(moved(~opaque, floor, path[-1], 1, False))
    many, one = Vision(opaque), Vision(opaque)
    for team, other in product(range(50), repeat=2):
        if team // allies == other // allies:
            many.share(team, other)

    def tick(vision, teams, number):
        vision.place(ids, path[number], radius, teams)
        read(vision, path[number], vision.teams)

    return take_turns(partial(tick, many, ids), partial(tick, one, 0))


def compare_teams(opaque):
    def sees(vision, cells, teams):
        return [vision.sees(cells, team) for team in teams]

    cases = {
        "place alone": (12, lambda *_: None),
        "and one sees for all teams": (12, lambda vision, cells, teams: vision.sees(cells, np.c_[teams])),
        "and sees for each team": (12, sees),
        "and visible for each team": (12, lambda vision, cells, teams: [vision.visible(team) for team in teams]),
        "sees for each, radii of 4 to 32": (dice.uniform(4, 32, 50), sees),
        "sees for each, allied in fives": (12, sees, 5),
        "sees for each, all allied": (12, sees, 50),
    }
    heading("50 viewers step, ms", "50 teams", "one team", "ratio")
    for name, case in cases.items():
        many, one = teams_against_one(opaque, *case)
        row(name, many, one, many / one)


def calls_on(side):
    """Calls to time, on an explored grid with a building that nobody has seen in every fourth tile."""
    vision = Vision(dice.random((side, side)) < 0.1)
    everything = np.ones((side, side), bool)
    vision.explore(everything)
    ghosts = Ghosts(vision)
    for top, left in product(range(0, side, 64), repeat=2):
        ghosts.put((top, left), np.s_[top : top + 3, left : left + 3], "whole")

    def move(number):
        vision.place([0], [(200, 200 + number)], 32)
        vision.visible()

    return {
        "one move at radius 32, with ghosts": move,
        "reveal at radius 32": lambda number: vision.reveal((200, 200 + number), 32),
        "sees_block of 72x128": lambda number: vision.sees_block(np.s_[200:272, number : number + 128]),
        "explore the whole grid": lambda number: vision.explore(everything),
    }


def main(files=()):
    heading("The first call at a radius, ms", "Fogwalk")
    for radius in (64, 128):
        row(f"radius {radius}", milliseconds(field_of_view, np.zeros((300, 300), bool), (150, 150), radius))

    maps = {
        f"random {side}, {walls:.0%} walls": dice.random((side, side)) < walls
        for side, walls in [(256, 0.1), (1024, 0.02), (1024, 0.1), (1024, 0.3)]
    }
    for file in map(Path, files):
        maps[file.stem] = ~np.isin(np.array(list(map(list, file.read_text().splitlines()[4:]))), list(".GS"))
    heading("1,000 viewers: times faster than libtcod", "all step", "all jump", "a tenth step")
    for radius, (name, opaque) in product((12, 32), maps.items()):
        races = [race(opaque, 1000, radius, *case) for case in [(1, False), (1, True), (0.1, False)]]
        row(f"radius {radius}, {name}", *(theirs / ours for ours, theirs in races))

    heading("All step on random 1024, 10% walls: ms", "Fogwalk", "libtcod", "times faster")
    for radius, count in product((12, 32), (1, 10, 100, 1000, 10_000)):
        ours, theirs = race(maps["random 1024, 10% walls"], count, radius)
        row(f"radius {radius}, {count:,} viewers", f"{ours:.3f}", f"{theirs:.3f}", theirs / ours)

    compare_teams(maps["random 1024, 10% walls"])

    heading("By the grid's size, ms", "4096x4096", "512x512", "ratio")
    on_large, on_small = calls_on(4096), calls_on(512)
    for name in on_large:
        large, small = take_turns(on_large[name], on_small[name])
        row(name, f"{large:.3f}", f"{small:.3f}", large / small)


if __name__ == "__main__":
    main(sys.argv[1:])
