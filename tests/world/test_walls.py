import math

import numpy as np
import pytest

from fogwalk import InvalidValue
from fogwalk.world import Walls
from fogwalk_format.geometry import Tiling
from tests.movement.ground import boulders, clearance, walls_from


def walls_of(*rows):
    blocked = np.array([[mark == "#" for mark in row] for row in rows])
    return Walls(blocked, Tiling((10 * len(rows[0]), 10 * len(rows)), (10, 10)))


def test_points_and_arrays_agree_and_outside_is_a_wall():
    random = np.random.default_rng(1)
    walls = Walls(random.random((10, 10)) < 0.4, Tiling((95, 92), (10, 10)))
    points = np.vstack(
        [random.uniform(-10, 110, (500, 2)), [(95, 5), (5, 92), (-0.1, 5), (math.nan, 5), (math.inf, 5)]]
    )
    free = walls.can_walk(points)
    assert free.tolist() == [walls.can_walk((x, y)) for x, y in points.tolist()]
    assert free.any()
    assert not free[-5:].any()
    assert walls.can_walk(points[:500].reshape(5, 100, 2)).shape == (5, 100)
    with pytest.raises(InvalidValue, match=r"\(3,\)"):
        walls.can_walk(np.zeros(3))


def test_a_move_slides_along_a_wall_at_its_full_speed():
    assert walls_of("..#", "..#", "..#", "..#").slide((15, 5), (30, 30)) == pytest.approx((19.99, 35))


def test_walking_straight_into_a_slanted_wall_follows_it():
    x, y = walls_of(".####", "..###", "...##", "....#", ".....").slide((5, 5), (100, 0))
    assert x >= 40
    assert y >= 40


def test_a_flat_wall_stops_a_head_on_move_dead():
    assert walls_of(*["..#."] * 7).slide((5, 33), (100, 0)) == (19.99, 33)


@pytest.mark.parametrize("speed", [0.3, 7, 26, 500, 1e6, 1e300])
def test_no_speed_tunnels_through_a_thin_diagonal_wall(speed):
    walls = Walls(np.eye(30, dtype=bool), Tiling((300, 300), (10, 10)))
    random, at = np.random.default_rng(2), (160.0, 145.0)
    for angle in np.append(random.uniform(0, 2 * math.pi, 200), np.arange(8) * math.pi / 4):
        at = walls.slide(at, (speed * round(math.cos(angle), 9), speed * round(math.sin(angle), 9)))
        assert walls.can_walk(at)
        assert at[0] > at[1]


def test_barriers_restore_what_was_under_them_in_any_order():
    walls = walls_of("..#...")
    walls.close("gate", (10, 0, 30, 10))
    walls.close("cart", (35, 0, 10, 10))
    assert walls.blocked.tolist() == [[False, True, True, True, True, False]]
    walls.open("gate")
    assert walls.blocked.tolist() == [[False, False, True, True, True, False]]
    walls.close("cart", (-50, 0, 55, 10))
    assert walls.blocked.tolist() == [[True, False, True, False, False, False]]
    with pytest.raises(InvalidValue, match="'gate'"):
        walls.open("gate")


def test_only_cells_that_really_change_are_reported():
    walls = walls_of("..#...")
    walls.close("cart", (0, 0, 10, 10))
    revision = walls.revision
    walls.close("cart", (1, 0, 8, 10))
    walls.close("ivy", (20, 0, 10, 10))
    assert walls.changes_since(revision) == []
    walls.close("cart", (40, 0, 10, 10))
    assert {(block.cols.start, opened) for block, opened in walls.changes_since(revision)} == {(0, True), (4, False)}


def test_a_body_stops_its_radius_from_a_wall_and_slides_along_it():
    walls = walls_of(*["......#"] * 9)
    assert walls.slide((20, 20), (1e9, 0), radius=12) == pytest.approx((48, 20), abs=0.01)
    assert walls.slide((20, 20), (50, 50), radius=12) == pytest.approx((48, 70), abs=0.01)


@pytest.mark.parametrize(("radius", "fits"), [(6, True), (10, True), (10.5, False), (14, False)])
def test_a_body_slips_into_a_gap_only_if_it_fits(radius, fits):
    walls = walls_of(*["....#...."] * 3, *["........."] * 2, *["....#...."] * 3)
    assert (walls.slide((15, 37), (100, 0), radius)[0] > 50) == fits


@pytest.mark.parametrize("radius", [1, 4, 12])
def test_a_line_is_clear_for_a_body_just_when_every_point_of_it_is(radius):
    dice = np.random.default_rng(radius)
    walls, verdicts = walls_from(boulders(dice, (30, 30), 8)), []
    for start, end in dice.uniform(0, 300, (150, 2, 2)):
        room = clearance(walls, np.linspace(start, end, 800)).min()
        if abs(room - radius) > 0.1:
            verdicts.append(walls.is_clear(tuple(start), tuple(end), radius))
            assert verdicts[-1] == (room > radius)
    assert 0.1 < np.mean(verdicts) < 0.9


def test_the_nearest_free_place_has_room_for_the_body():
    walls = walls_of(*["...####......"] * 7)
    assert walls.nearest_free((15, 35)) == (15, 35)
    assert walls.nearest_free((41, 35)) == (25, 35)
    assert walls.nearest_free((-500, 35)) == (5, 35)
    assert walls.nearest_free((28, 35), radius=12) == pytest.approx((18, 35), abs=0.01)
    assert walls.nearest_free((28, 31), radius=18) == (90, 30)
    assert walls_of("##").nearest_free((5, 5)) == (5, 5)
