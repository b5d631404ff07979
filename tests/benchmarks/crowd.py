"""Crowd and Walker beside libtcod's A* and RVO2. Arguments: Moving AI maps, and the names of the sections to run.

All times are CPU time of the whole process.
"""

import math
import sys
import time
from importlib.util import find_spec
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import tcod.path

from fogwalk import Crowd, Walker, load_world
from fogwalk.movement import find_path
from fogwalk_format.grids import label
from tests.benchmarks.report import heading, row
from tests.movement.ground import boulders, length, maze, read_grid, seal, walls_from
from tests.support import ROOT

FRAME, SECONDS, SPEED, RADIUS = 1 / 60, 10, 200, 8
SAMPLE = 10  # units that A* is timed for, each half second


def timed(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def scatter(walls, count, dice):
    """Points all over the largest open area."""
    areas = label(~walls.blocked)
    cells = np.argwhere(areas == np.bincount(areas.ravel())[1:].argmax() + 1)
    return (dice.choice(cells, count)[:, ::-1] + dice.uniform(0.4, 0.6, (count, 2))) * walls.cells.tile


def flight(walls, dice):
    """Where a quarry is in each frame, as it runs from one random place to the next."""
    start, *stops = scatter(walls, 200, dice)
    quarry, places = Walker(walls, start, SPEED), []
    while len(places) < SECONDS / FRAME:
        if quarry.goal is None:
            quarry.walk_to(stops.pop())
        quarry.update(FRAME)
        places.append(quarry.position)
    return places


def a_stars(walls):
    """libtcod's two. AStar is quicker, but squeezes between walls that touch at a corner, as Pathfinder need not."""
    free = (~walls.blocked).astype(np.int8)
    graph, quick = tcod.path.CustomGraph(free.shape), tcod.path.AStar(free, math.sqrt(2))
    for down, right in set(product((-1, 0, 1), repeat=2)) - {(0, 0)}:
        sides = np.roll(free, -down, axis=0) & np.roll(free, -right, axis=1) if down and right else None
        graph.add_edge((down, right), 41 if down and right else 29, cost=free, condition=sides)
    graph.set_heuristic(cardinal=29, diagonal=41)

    def careful(start, goal):
        finder = tcod.path.Pathfinder(graph)
        finder.add_root(start)
        return finder.path_to(goal)

    return careful, lambda start, goal: quick.get_path(*start, *goal)


def chase(walls, count, peers=()):
    """Milliseconds a second for us and for each peer, and our slowest frame. Peers start from where our units are."""
    dice, crowd, ids = np.random.default_rng(1), Crowd(walls), np.arange(count)
    goals = flight(walls, dice)
    crowd.place(ids, scatter(walls, count, dice), RADIUS, SPEED)

    def frame(goal):
        crowd.send(ids, goal)
        crowd.update(FRAME)
        crowd.positions(ids)

    ours, theirs = [], np.zeros(len(peers))
    for number, goal in enumerate(goals):
        ours.append(timed(frame, goal))
        if number % 30 == 0:
            for point in dice.choice(crowd.positions(ids), SAMPLE):
                theirs += [timed(peer, walls.cells.at(point), walls.cells.at(goal)) * count / SAMPLE for peer in peers]
    return 1000 * sum(ours) / SECONDS, 1000 * theirs / SECONDS, 1000 * max(ours)


def chases(maps):
    heading(
        "1,000 chase a runner: ms a second", "Fogwalk", "worst frame", "Pathfinder", "times ours", "AStar", "times ours"
    )
    for name, walls in maps.items():
        ours, (careful, quick), worst = chase(walls, 1000, a_stars(walls))
        row(name, ours, worst, careful, careful / ours, quick, quick / ours)


def scaling(maps):
    heading("Ten times the units: ms a second", "100", "1,000", "10,000", "last ratio")
    for name, walls in maps.items():
        if walls.blocked.size > 100_000:
            few, usual, many = (chase(walls, count)[0] for count in (100, 1000, 10_000))
            row(name, few, usual, many, many / usual)


def ways(maps):
    """The shortest is that of a point that may turn at any angle, which is shorter than any published optimum."""
    heading("A lone unit's way over the shortest", "mean", "worst")
    for name, walls in maps.items():
        ratios = []
        for start, goal in pairwise(scatter(walls, 9, np.random.default_rng(2))):
            crowd, trail = Crowd(walls), [start]
            crowd.place([0], [start], 4, SPEED)  # It fits wherever a point does.
            crowd.send([0], goal)
            while crowd.is_walking([0]):
                crowd.update(FRAME)
                trail.append(crowd.positions([0])[0])
            assert math.dist(trail[-1], goal) < 1
            ratios.append(length(trail) / length(find_path(walls, start, goal)))
        row(name, f"{np.mean(ratios):.3f}", f"{max(ratios):.3f}")


def separation(maps):
    """A block of units closes on a point in open ground. Neither side has anything to do but steer and keep apart."""
    if not find_spec("pyrvo"):
        print("\nSkipping RVO2, which needs: pip install pyrvo")
        return
    import pyrvo

    heading("A step of keeping apart: ms, and share overlapping", "Fogwalk", "RVO2", "Fogwalk", "RVO2")
    for count in (100, 1000, 10_000):
        ids, goal = np.arange(count), np.array([450.0, 450.0])
        points = (
            np.stack(np.divmod(ids, math.isqrt(count)), axis=1) * 6.0 + 20 + np.random.default_rng(3).random((count, 2))
        )
        crowd, peer = Crowd(walls_from(np.zeros((90, 90), bool))), pyrvo.RVOSimulator()
        crowd.place(ids, points, 2, 50)
        crowd.send(ids, goal)
        peer.set_time_step(FRAME)
        peer.set_agent_defaults(10, 10, 0.5, 0.5, 2, 50)
        for point in points.tolist():
            peer.add_agent(point)
        ours = theirs = 0
        for _ in range(120):
            ours += timed(crowd.update, FRAME)
            ways = goal - points
            for index, velocity in enumerate((50 * ways / np.linalg.norm(ways, axis=1)[:, None]).tolist()):
                peer.set_agent_pref_velocity(index, velocity)
            theirs += timed(peer.do_step)
            points = np.array([peer.get_agent_position(index).to_tuple() for index in range(count)])
        shares = (f"{overlapping(each, 3.6):.1%}" for each in (crowd.positions(ids), points))
        row(f"{count:,} units", 1000 * ours / 120, 1000 * theirs / 120, *shares)


def overlapping(points, distance):
    sample = points[:: max(len(points) // 500, 1)]
    return np.mean(np.sum(np.linalg.norm(sample[:, None] - points, axis=2) < distance, axis=1) > 1)


def click(name, walls, start, goal):
    walker, frames = Walker(walls, walls.nearest_free(start), 0), []
    walker.walk_to(goal)
    while not walker.path and walker.goal:
        frames.append(timed(walker.update, FRAME))
    row(name, str(len(frames)), 1000 * sum(frames), 1000 * max(frames))


def clicks(maps):
    heading("A walker's click, until it has a path", "frames", "ms in all", "worst frame")
    click("demo, across the map", maps["vale"], (900, 3400), (4800, 500))
    click("demo, the island in the lake", maps["vale"], (2440, 2165), (3860, 3090))
    dice = np.random.default_rng(4)
    for name, shape in {"65,536x16,000 px": (1600, 6554), "8,192x8,192 cells": (8192, 8192)}.items():
        blocked = np.tile(boulders(dice, (1024, 1024), 4000, 10), (8, 8))[: shape[0], : shape[1]].copy()
        seal(blocked, 800, 1000, 30)
        blocked[:, 6000] = True
        walls = walls_from(blocked)
        click(f"{name}, 2,000 px", walls, (8000, 7000), (10_000, 6400))
        click("  a sealed room as far off", walls, (8000, 7000), (10_000, 8000))
        click("  out of that room", walls, (10_000, 8000), (8000, 7000))
        click("  as far, over a wall that cuts the map in two", walls, (58_500, 7000), (60_500, 8000))
        click("  corner to corner", walls, (100, 100), (59_000, 10 * shape[0] - 100))
    click("a maze of 1,025x1,025 cells, corner to corner", walls_from(maze(dice, 102, 5)), (75, 75), (10_175, 10_175))


def main(arguments):
    sections = {each.__name__: each for each in (chases, scaling, ways, separation, clicks)}
    maps = {name: load_world(ROOT / "res", name).walls for name in ("vale", "vault")}
    for file in (Path(each) for each in arguments if each not in sections):
        maps[file.stem] = walls_from(read_grid(file)[0])
    for name in [each for each in arguments if each in sections] or sections:
        sections[name](maps)


if __name__ == "__main__":
    main(sys.argv[1:])
