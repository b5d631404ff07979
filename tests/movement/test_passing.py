"""How units keep apart, make way and get past one another."""

import math
from itertools import combinations

import numpy as np
import pytest

from fogwalk.movement.contacts import NOTICE, near_pairs
from tests.movement.crowds import FRAME, film, muster, ranks, spacings
from tests.movement.ground import corridor, divided, maze, open_ground, walls_from


@pytest.mark.parametrize("leader", ["placed", "walking"])
@pytest.mark.parametrize(("size", "count"), [(8, 3), (60, 12), (120, 40)])
def test_followers_settle_round_a_leader_of_any_size_and_do_not_shove_it(leader, size, count):
    crowd, ids = muster(open_ground(), ranks(count, files=5))
    crowd.place([99], [(400, 300)], radius=size, speed=100 if leader == "walking" else 0)
    if leader == "walking":
        crowd.send([99], (600, 300))
    for frame in range(420):
        if leader == "placed":
            crowd.place([99], [(400 + 2 * min(frame, 100), 300)])
        crowd.send(ids, crowd.positions([99]))
        crowd.update(FRAME)
    assert not crowd.is_walking(ids).any()
    assert crowd.positions([99])[0] == pytest.approx((600, 300))
    gaps = np.linalg.norm(crowd.positions(ids) - (600, 300), axis=1) - size - 8
    assert 0 < gaps.min() <= gaps.max() < 90


def test_a_leader_gets_back_through_its_followers():
    crowd, ids = muster(open_ground(), ranks(30, (500, 200), files=5), (800, 300))
    crowd.place([99], [(800, 300)])
    film(crowd, ids, 6)
    crowd.send([99], (100, 300))
    for _ in range(540):
        crowd.send(ids, crowd.positions([99]))
        crowd.update(FRAME)
    assert math.dist(crowd.positions([99])[0], (100, 300)) < 20


@pytest.mark.parametrize("gap", [18, 20, 24])
@pytest.mark.parametrize("offset", [(20, 0), (300, 0), (300, 200)])
def test_a_close_formation_reaches_its_places(gap, offset):
    places = 100 + gap * np.argwhere(np.ones((5, 5)))
    crowd, ids = muster(open_ground(), places, places + offset)
    crowd.update(6)
    assert np.abs(crowd.positions(ids) - places - offset).max() < 3
    assert not crowd.is_walking(ids).any()


@pytest.mark.parametrize("gap", [18, 20, 24, 40])
def test_two_neighbours_swap_places(gap):
    places = np.array([(400, 300), (400 + gap, 300)])
    crowd, ids = muster(open_ground(), places, places[::-1])
    crowd.update(4)
    assert crowd.positions(ids) == pytest.approx(places[::-1], abs=2)


@pytest.mark.parametrize("how", ["removed", "sent"])
def test_a_unit_goes_on_to_its_goal_once_another_has_left_it(how):
    crowd, _ = muster(open_ground(), [(500, 300), (300, 300)], radius=[40, 8])
    crowd.send([1], (500, 300))
    assert film(crowd, [1], 3)[-1, 0, 0] < 455
    crowd.remove([0]) if how == "removed" else crowd.send([0], (800, 300))
    crowd.update(3)
    assert crowd.positions([1])[0] == pytest.approx((500, 300), abs=2)


@pytest.mark.parametrize("seed", range(3))
def test_units_whose_goals_overlap_come_to_rest(seed):
    dice = np.random.default_rng(seed)
    crowd, ids = muster(open_ground(), dice.uniform(50, 550, (20, 2)), dice.uniform(300, 370, (20, 2)))
    crowd.update(25)
    settled = crowd.positions(ids)
    crowd.update(15)
    assert not crowd.is_walking(ids).any()
    assert np.array_equal(crowd.positions(ids), settled)


def test_a_unit_with_no_speed_stands_like_a_tower():
    crowd, ids = muster(open_ground(), ranks(30, (200, 240), files=5), (800, 300))
    crowd.place([99], [(500, 300)], radius=20, speed=0)
    frames = film(crowd, [*ids, 99], 8)
    assert (frames[:, -1] == (500, 300)).all()
    assert np.linalg.norm(frames[:, :-1] - (500, 300), axis=2).min() > 0.75 * 28
    assert frames[-1, :-1, 0].min() > 700


@pytest.mark.parametrize(
    ("walls", "count", "speed", "seconds"),
    [
        (open_ground(), 60, 200, 10),
        (open_ground(), 30, 80, 14),
        (open_ground(), 150, 200, 17),
        (divided([(28, 4)]), 30, 200, 15),
        (corridor(8), 50, 200, 12),
        (corridor(2), 5, 200, 10),
    ],
)
def test_two_crowds_that_meet_head_on_keep_apart_and_get_past(walls, count, speed, seconds):
    ours, goals = ranks(count, (40, 304 - count), files=count // 5 if count < 50 else 10), [(850, 300), (150, 300)]
    goals = np.repeat(goals, count, axis=0)
    crowd, ids = muster(walls, np.vstack([ours, (1000, 0) + ours * (-1, 1)]), goals, speed=speed)
    frames = film(crowd, ids, seconds)
    assert not crowd.is_walking(ids).any()
    assert np.linalg.norm(frames[-1] - goals, axis=1).max() < 16 * math.sqrt(count)
    nearest = np.array([spacings(frame) for frame in frames[::10]]) / 16
    assert np.mean(nearest < 0.9) < 0.04
    assert np.mean(nearest < 0.7) < 0.001


def test_two_crowds_cross_at_a_right_angle():
    goals = np.repeat([(850, 300), (500, 550)], 50, axis=0)
    crowd, ids = muster(open_ground(), np.vstack([ranks(50, (150, 250)), ranks(50, (400, 20))]), goals)
    frames = film(crowd, ids, 9)
    assert not crowd.is_walking(ids).any()
    assert np.mean([spacings(frame) < 0.9 * 16 for frame in frames[::10]]) < 0.02


def test_two_that_meet_exactly_head_on_pass_without_touching():
    crowd, ids = muster(divided(), [(100, 300), (400, 300)], [(400, 300), (100, 300)])
    frames = film(crowd, ids, 3)
    assert frames[-1] == pytest.approx(frames[0, ::-1])
    assert min(spacings(frame)[0] for frame in frames) > 16


def test_bystanders_step_aside():
    crowd, ids = muster(open_ground(), np.vstack([ranks(40, (100, 220), 5), ranks(40, (450, 220), 5)]))
    crowd.send(ids[:40], (850, 300))
    frames = film(crowd, ids, 10)
    assert not crowd.is_walking(ids).any()
    assert np.mean([spacings(frame) < 0.9 * 16 for frame in frames[::10]]) < 0.04
    assert np.linalg.norm(frames[-1, 40:] - frames[0, 40:], axis=1).max() < 180, "they are swept along"


def test_those_who_cannot_get_out_of_the_way_are_slipped_past():
    crowd, _ = muster(corridor(2), [(200, 300), (450, 300), (470, 300), (490, 300)], speed=[200, 0, 0, 0])
    crowd.send([0], (900, 300))
    assert film(crowd, [0], 9)[-1, 0] == pytest.approx((900, 300))


@pytest.mark.parametrize("seed", range(4))
def test_bands_that_cross_in_a_maze_of_single_file_all_arrive(seed):
    dice = np.random.default_rng(seed)
    starts, goals = (dice.choice(16, (2, 4), replace=False)[..., None] // (1, 4) % 4 * 40 + 30).repeat(3, axis=1)
    crowd, ids = muster(walls_from(maze(dice, 4, 2)), starts, goals, radius=np.repeat([8, 10], 6))
    ends = film(crowd, ids, 60)[-1]
    assert not crowd.is_walking(ids).any()
    assert np.linalg.norm(ends - goals, axis=1).max() < 90


def test_a_pile_spreads_out():
    crowd, ids = muster(divided(), [(250, 300)] * 150)
    crowd.update(5)
    assert spacings(crowd.positions(ids)).min() > 13


@pytest.mark.parametrize("sizes", [[8], [5, 9], [1, 4, 9, 60]])
def test_contacts_are_those_that_trying_every_pair_finds(sizes):
    dice = np.random.default_rng(1)
    points, radii = dice.uniform(-600, 300, (400, 2)) @ (1, 1j), dice.choice(sizes, 400).astype(float)
    first, second, _ = near_pairs(points, radii)
    pairs = [
        (a, b) for a, b in combinations(range(400), 2) if abs(points[a] - points[b]) < NOTICE * (radii[a] + radii[b])
    ]
    assert sorted(map(tuple, np.sort([first, second], axis=0).T.tolist())) == pairs
