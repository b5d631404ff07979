import heapq
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np
import pytest

from fogwalk.world import Walker, Walls, find_path
from fogwalk.world.paths import search
from fogwalk_format.geometry import Tiling
from tests.support import shared
from tests.world.test_walls import walls_of


def length(points):
    return sum(math.dist(a, b) for a, b in pairwise(points))


def distances(free, start):
    """Dijkstra, written the slow and obvious way."""
    cells, best, queue = set(map(tuple, np.argwhere(free).tolist())), {}, [(0, start)]
    while queue:
        distance, (row, col) = heapq.heappop(queue)
        if (row, col) not in best:
            best[row, col] = distance
            for down, right in product((-1, 0, 1), repeat=2):
                if {(row + down, col), (row, col + right), (row + down, col + right)} <= cells:
                    heapq.heappush(queue, (distance + math.hypot(down, right), (row + down, col + right)))
    return best


@pytest.mark.parametrize("seed", range(25))
def test_paths_are_shortest_and_end_as_near_as_can_be(seed):
    random = np.random.default_rng(seed)
    free = random.random((25, 31)) > 0.3
    start, goal = tuple(random.choice(np.argwhere(free)).tolist()), tuple(random.integers(0, 25, 2).tolist())
    reachable, cells = distances(free, start), search(free, start, goal).tolist()
    assert math.dist(cells[-1], goal) == pytest.approx(min(math.dist(cell, goal) for cell in reachable))
    assert length(cells) == pytest.approx(reachable[tuple(cells[-1])])

    walls = Walls(~free, Tiling((303, 242), (10, 10)))
    path = find_path(walls, (start[1] * 10 + 1, start[0] * 10 + 1), (goal[1] * 10 + 1, goal[0] * 10 + 1))
    assert walls.cells.at(path[-1]) == tuple(cells[-1])
    assert length(path) <= 10 * length(cells) + 12
    assert all(walls.can_walk(np.linspace(a, b, 2000)).all() for a, b in pairwise(path))


@pytest.mark.parametrize("name", ["arena", "den312d", "brc202d", "AR0011SR", "Aftershock"])
def test_lengths_equal_the_published_optima(name):
    rows = shared(f"data/grids/{name}.map").read_text().splitlines()[4:]
    free = np.isin(np.array(list(map(list, rows))), list(".GS"))
    cases = [line.split()[-5:] for line in shared(f"data/grids/{name}.map.scen").read_text().splitlines()[1:] if line]
    for *ends, optimum in cases[:: len(cases) // 40]:
        x, y, to_x, to_y = map(int, ends)
        assert length(search(free, (y, x), (to_y, to_x))) == pytest.approx(float(optimum), abs=0.011)


def test_open_ground_is_crossed_in_one_straight_line():
    assert find_path(walls_of(*["." * 40] * 20), (3, 4), (391, 157)) == [(3, 4), (391, 157)]


def test_a_walker_searches_off_its_thread_and_again_when_a_door_closes():
    walls, gate = walls_of(".........", ".#######.", "........."), threading.Event()
    with ThreadPoolExecutor(1) as executor:
        executor.submit(gate.wait)
        walker = Walker(walls, (5, 5), 100, executor)
        walker.walk_to((85, 5))
        walker.update(1)
        assert walker.position == (5, 5)
        gate.set()
        trail = []
        while walker.goal:
            walker.update(0.02)
            trail.append(walker.position)
            if walker.position[0] > 20 and not walls.revision:
                walls.close("door", (50, 0, 10, 10))
    assert walker.position == (85, 5)
    assert walls.can_walk(trail).all()
    assert max(y for _, y in trail) > 20


@pytest.mark.parametrize("wall_length", [10, 45, 200])
def test_a_short_way_on_a_large_map_is_still_the_shortest(wall_length):
    free = np.ones((500, 500), bool)
    free[250 - wall_length : 400, 250] = False
    way_round = min(2 * wall_length + 4, 2 * 150 + 2)
    assert length(search(free, (250, 249), (250, 251))) == way_round
