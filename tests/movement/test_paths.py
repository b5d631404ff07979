import math
from itertools import pairwise

import numpy as np
import pytest

from fogwalk.movement import find_path
from fogwalk.movement.areas import Areas
from fogwalk.movement.field import Field
from fogwalk.movement.paths import search
from fogwalk.world import Walls
from fogwalk_format.geometry import Block, Tiling
from tests.movement.ground import boulders, clearance, distances, divided, length, maze, read_grid, seal, walls_from
from tests.support import shared


@pytest.mark.parametrize("seed", range(14))
def test_paths_are_short_and_end_as_near_as_can_be(seed):
    dice = np.random.default_rng(seed)
    free = dice.random((70, 150)) > (0.3, 0.4)[seed % 2]
    start, goal = tuple(dice.choice(np.argwhere(free)).tolist()), tuple(dice.integers(0, (70, 150)).tolist())
    walls = Walls(~free, Tiling((1497, 698), (10, 10)))
    path = find_path(walls, (start[1] * 10 + 1, start[0] * 10 + 1), (goal[1] * 10 + 5, goal[0] * 10 + 5))

    reachable, end = distances(free, start), walls.cells.at(path[-1])
    assert math.dist(end, goal) == pytest.approx(min(math.dist(cell, goal) for cell in reachable))
    assert length(path) <= 10 * 1.04 * reachable[end] + 12
    assert all(walls.can_walk(np.linspace(a, b, 2000)).all() for a, b in pairwise(path))


@pytest.mark.parametrize("seed", range(3))
def test_a_field_agrees_with_dijkstra_wherever_it_is_asked(seed):
    dice = np.random.default_rng(seed)
    blocked = [maze(dice, 40), boulders(dice, (90, 130), 300), dice.random((90, 130)) < 0.25][seed]
    root = tuple(dice.choice(np.argwhere(~blocked)).tolist())
    field, truth = Field(walls_from(blocked).lattice(0), root), distances(~blocked, root)
    assert len(truth) > 3000
    for node in map(tuple, dice.choice(list(truth), 40).tolist()):
        list(field.reach(node))
        nodes = field.nodes(field.follow(field.place(node), len(truth)))
        assert tuple(nodes[-1]) == root
        assert np.abs(np.diff(nodes, axis=0)).max() <= 1
        assert not (blocked[nodes[1:, 0], nodes[:-1, 1]] | blocked[nodes[:-1, 0], nodes[1:, 1]]).any()
        assert truth[node] - 1e-6 <= length(nodes.tolist()) <= 1.04 * truth[node] + 1


@pytest.mark.parametrize("name", ["arena", "den312d", "brc202d", "AR0011SR", "Aftershock"])
def test_no_path_is_longer_than_the_published_optimum_by_much(name):
    blocked, cases = read_grid(shared(f"data/grids/{name}.map"))
    for x, y, to_x, to_y, optimum in cases[:: len(cases) // 12].tolist():
        path = find_path(walls_from(blocked, 1), (x + 0.5, y + 0.5), (to_x + 0.5, to_y + 0.5))
        assert path[-1] == (to_x + 0.5, to_y + 0.5)
        assert 0.92 * optimum <= length(path) <= 1.02 * optimum + 0.011


def test_open_ground_is_crossed_in_one_straight_line():
    assert find_path(walls_from(np.zeros((20, 40), bool)), (3, 4), (391, 157)) == [(3, 4), (391, 157)]


@pytest.mark.parametrize("width", range(1, 10))
def test_a_node_is_free_just_where_the_body_has_room(width):
    walls = Walls(boulders(np.random.default_rng(width), (40, 50), 10), Tiling((494, 400), (10, 10)))
    walls.close("cart", (200, 100, 30, 10))
    lattice, whole = walls.lattice(width), Block.whole((40, 50))
    points = (np.array(list(whole.cells()))[:, ::-1] + lattice.shift) * 10
    assert lattice.free(whole).ravel().tolist() == (clearance(walls, points) >= 5 * width).tolist()


@pytest.mark.parametrize("gap", range(1, 7))
def test_a_body_fits_a_gap_of_its_own_width_and_no_less(gap):
    walls = divided([(20, gap)])
    assert find_path(walls, (100, 500), (900, 500), radius=5 * gap)[-1] == (900, 500)
    assert find_path(walls, (100, 500), (900, 500), radius=5 * gap - 4)[-1] == (900, 500)
    assert find_path(walls, (100, 500), (900, 500), radius=5 * gap + 0.5)[-1][0] < 500


@pytest.mark.parametrize("radius", [2, 5, 8, 12, 23])
def test_a_body_clears_the_walls_all_along_its_path(radius):
    dice = np.random.default_rng(radius)
    walls = walls_from(boulders(dice, (50, 70), 35))
    for start, goal in dice.uniform(0, (700, 500), (10, 2, 2)):
        path = find_path(walls, walls.nearest_free(start, radius), goal, radius)
        assert all(clearance(walls, np.linspace(a, b, 100)).min() > radius - 0.02 for a, b in pairwise(path))


def steps_of(walls, start, goal):
    steps = list(search(Areas(walls, 0), start, (goal[1] * 10 + 5, goal[0] * 10 + 5)))
    return [index for index, step in enumerate(steps) if step], walls.cells.at(steps[-1].points[-1])


@pytest.mark.parametrize("shape", [(1600, 6554), (8192, 8192)])
def test_a_sealed_room_on_a_huge_map_costs_no_more_than_an_open_one(shape):
    blocked = np.zeros(shape, bool)
    seal(blocked, 800, 3000, 20)
    seal(blocked, 800, 3000, 10)
    walls = walls_from(blocked)
    [*_, to_open_ground], _ = steps_of(walls, (700, 2700), (850, 3000))
    [*_, to_the_room], end = steps_of(walls, (700, 2700), (800, 3001))
    assert end == (800, 3021)
    assert to_the_room < 2 * to_open_ground
    [*_, from_the_room], end = steps_of(walls, (800, 3000), (800, 6500))
    assert end == (800, 3009)
    assert from_the_room < to_open_ground


def test_on_a_map_cut_in_two_a_first_answer_comes_long_before_the_proof():
    blocked = np.zeros((2048, 2048), bool)
    blocked[:, 1000] = True
    (first, last), end = steps_of(walls_from(blocked), (1000, 900), (1000, 1100))
    assert end == (1000, 999)
    assert first < last / 3


def test_a_search_sees_the_walls_as_they_were_when_it_began():
    walls = divided([(20, 2)])
    steps = search(Areas(walls, 0), (50, 10), (900, 500))
    walls.close("door", (500, 200, 20, 20))
    assert list(steps)[-1].points[-1] == (905, 505)


def test_areas_kept_through_random_changes_agree_with_fresh_ones():
    dice = np.random.default_rng(5)
    walls = walls_from(maze(dice, 30, 5))
    areas, ends = Areas(walls, 2), set()
    for _ in range(40):
        x, y = dice.choice([1200, 1250, 1300, 2550, 2600]), dice.integers(0, 60) * 50
        walls.close(dice.integers(4), (x, y, 30, 600))
        areas = areas.updated(walls)
        kept, fresh = (list(search(each, (7, 7), (2975, 2975)))[-1].end.node for each in (areas, Areas(walls, 2)))
        assert kept == fresh
        ends.add(kept)
    assert len(ends) > 3
