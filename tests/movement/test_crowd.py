import math
import weakref

import numpy as np
import pytest

from fogwalk import Crowd, InvalidValue
from fogwalk.movement import find_path
from fogwalk.movement.room import Room
from tests.movement.crowds import FRAME, film, muster, ranks, spacings
from tests.movement.ground import boulders, clearance, divided, length, maze, open_ground, seal, walls_from


@pytest.mark.parametrize("dt", [1 / 144, FRAME, 0.1])
def test_a_crowd_queues_through_a_door_and_settles_round_its_goal(dt):
    crowd, ids = muster(divided([(28, 4)]), ranks(80), (760, 400))
    frames = film(crowd, ids, 25, dt)
    assert not crowd.is_walking(ids).any()
    assert np.mean([spacings(frame) < 12 for frame in frames[::5]]) < 0.01
    steps = np.diff(frames, axis=0)
    assert np.linalg.norm(steps, axis=2).max() < 200 * dt + 1
    assert np.mean((steps[1:] * steps[:-1]).sum(axis=2) < -0.1) < 0.05, "they shiver"

    crowd.update(2)
    settled = crowd.positions(ids)
    assert spacings(settled).min() > 14.5
    assert math.dist(settled.mean(axis=0), (760, 400)) < 35
    assert np.linalg.norm(settled - (760, 400), axis=1).max() < 140
    for _ in range(30):
        crowd.send(ids, (760, 400))
        crowd.update(dt)
    assert np.array_equal(crowd.positions(ids), settled)


def test_a_unit_that_is_moved_keeps_its_size_and_speed_unless_given_others():
    crowd, ids = muster(open_ground(), [(100, 100)], (900, 100), radius=30, speed=50)
    crowd.place([0, 1], [(0, 100), (0, 500)])
    crowd.send([1], (900, 500))
    assert film(crowd, [0, 1], 1)[-1] == pytest.approx(np.array([(30 + 50, 100), (8 + 200, 500)]))
    crowd.place(ids, [(0, 100)], speed=100)
    assert film(crowd, ids, 1)[-1, 0] == pytest.approx((30 + 100, 100))


def test_a_chase_stops_at_a_distance_and_goes_on_only_when_the_quarry_is_out_of_it():
    crowd, ids = muster(open_ground(), [(100, 200), (100, 400)])
    crowd.send(ids, (500, 300), within=[100, 250])
    stops = film(crowd, ids, 3)[-1]
    assert np.linalg.norm(stops - (500, 300), axis=1) == pytest.approx([100, 250])
    for x in range(499, 450, -1):
        crowd.send(ids, (x, 300), within=[100, 250])
        crowd.update(0.01)
        assert not crowd.is_walking(ids).any()
    assert np.array_equal(crowd.positions(ids), stops)
    for x in range(450, 700, 2):
        crowd.send(ids, (x, 300), within=[100, 250])
        crowd.update(FRAME)
    assert np.linalg.norm(crowd.positions(ids) - (x, 300), axis=1) == pytest.approx([100, 250], abs=4)
    crowd.send(ids, (x, 300), within=50)
    assert np.linalg.norm(film(crowd, ids, 3)[-1] - (x, 300), axis=1).max() < 54


def test_archers_stop_only_where_they_have_a_clear_shot():
    walls = open_ground()
    walls.close("pillar", (440, 260, 40, 80))
    crowd, ids = muster(walls, [(100, 300)])
    for goal in (520, 300), (460, 380), (460, 220):
        crowd.send(ids, goal, within=250)
        [stop] = film(crowd, ids, 4)[-1]
        assert walls.is_clear(stop, goal) and not crowd.is_walking(ids).any()
        assert 50 < math.dist(stop, goal) < 251


def test_a_band_fans_out_at_its_distance():
    crowd, ids = muster(open_ground(), ranks(20, files=4))
    crowd.send(ids, (700, 300), within=150)
    distances = np.linalg.norm(film(crowd, ids, 10)[-1] - (700, 300), axis=1)
    assert not crowd.is_walking(ids).any()
    assert 100 < distances.min() <= distances.max() < 170


@pytest.mark.parametrize(("gaps", "goal", "end"), [([(5, 4)], (540, 500), (535, 400)), ([], (560, 500), (460, 500))])
def test_a_distance_is_by_the_way_round_or_straight_if_there_is_none(gaps, goal, end):
    crowd, ids = muster(divided(gaps), [(200, 500)])
    crowd.send(ids, goal, within=100)
    assert film(crowd, ids, 10)[-1, 0] == pytest.approx(end, abs=6)


def test_one_unit_stops_on_its_goal_and_walks_back_if_it_is_moved():
    crowd, ids = muster(divided([(5, 4)]), [(100, 500)], (903, 507))
    assert film(crowd, ids, 8)[-1, 0] == pytest.approx((903, 507))
    crowd.place(ids, [(700, 100)])
    assert film(crowd, ids, 3)[-1, 0] == pytest.approx((903, 507))


@pytest.mark.parametrize("radius", [0, 4, 8, 12])
def test_an_unhindered_unit_goes_nearly_the_shortest_way_at_nearly_full_speed(radius):
    dice = np.random.default_rng(radius)
    walls = walls_from(boulders(dice, (120, 160), 70, 14))
    for start, goal in dice.uniform(0, (1600, 1200), (5, 2, 2)):
        path = find_path(walls, walls.nearest_free(start, radius or 1), walls.nearest_free(goal, radius or 1), radius)
        crowd, ids = muster(walls, path[:1], path[-1], radius=radius, speed=400)
        trail = film(crowd, ids, 20)[:, 0]
        assert math.dist(trail[-1], path[-1]) < 1
        assert length(trail) < 1.08 * length(path)
        assert len(trail) * FRAME < 1.12 * length(path) / 400 + 0.2


def test_a_goal_that_moves_every_frame_is_chased_at_full_speed():
    crowd, ids = muster(divided([(5, 6)]), ranks(6, spacing=60))
    frames = []
    for frame in range(420):
        crowd.send(ids, goal := (800 + 150 * math.cos(frame / 60), 400 + 150 * math.sin(frame / 60)))
        crowd.update(FRAME)
        frames.append(crowd.positions(ids))
    assert np.linalg.norm(np.diff(frames[:120], axis=0), axis=2).mean() > 0.9 * 200 * FRAME
    assert np.linalg.norm(frames[-1] - goal, axis=1).max() < 90


def test_each_size_takes_the_gap_that_it_fits():
    crowd, ids = muster(
        divided([(5, 4), (49, 2)]), [(100, 450), (100, 500), (100, 550)], (900, 500), radius=[10, 11, 21]
    )
    frames = film(crowd, ids, 12)
    assert frames[:, 0, 1].min() > 400
    assert frames[:, 1, 1].min() < 90
    assert (frames[-1, :, 0] > 520).tolist() == [True, True, False]


def test_they_wait_at_a_closed_door_and_go_on_when_it_opens():
    walls = divided([(28, 4)])
    crowd, ids = muster(walls, ranks(20), (800, 300))
    film(crowd, ids, 0.5)
    walls.close("door", (500, 280, 20, 40))
    waiting = film(crowd, ids, 10)[-1]
    assert not crowd.is_walking(ids).any()
    assert (waiting[:, 0] < 500).all()
    assert np.linalg.norm(waiting - (500, 300), axis=1).max() < 120
    walls.open("door")
    crowd.update(8)
    assert np.linalg.norm(crowd.positions(ids) - (800, 300), axis=1).max() < 90


def test_a_barrier_that_never_rests_does_not_stop_them():
    walls = divided([(5, 6)])
    crowd, ids = muster(walls, ranks(10, (40, 450)), (900, 500))
    for frame in range(480):
        walls.close("cart", (200 + frame, 570, 20, 20))
        crowd.update(FRAME)
    assert np.linalg.norm(crowd.positions(ids) - (900, 500), axis=1).max() < 60


def test_a_maze_is_solved_in_single_file():
    walls = walls_from(maze(np.random.default_rng(2), 6), cell=16)
    crowd, ids = muster(walls, [(24, 24)] * 4, (184, 184), speed=400)
    assert np.linalg.norm(film(crowd, ids, 20)[-1] - (184, 184), axis=1).max() < 70


def test_on_a_huge_map_fields_cover_only_what_is_needed_even_with_sealed_rooms():
    blocked = np.zeros((8192, 8192), bool)
    seal(blocked, 4000, 4000, 20)
    seal(blocked, 4000, 3900, 5)
    points = np.vstack([[(39_000, 40_000)], ranks(20, (38_500, 40_300))])
    crowd, ids = muster(walls_from(blocked), points, (40_000, 40_100), speed=600)
    ends = film(crowd, ids, 10)[-1]
    assert math.dist(ends[0], (39_040, 40_010)) < 45
    assert np.linalg.norm(ends[1:] - (40_000, 40_220), axis=1).max() < 130
    assert sum(len(route.field) for route in crowd._steering.routes.of.values()) < 40


def test_a_long_search_holds_up_no_other():
    blocked = np.zeros((2048, 2048), bool)
    blocked[3::6, 3:], blocked[6::6, :-3] = True, True
    crowd, ids = muster(walls_from(blocked), [(2000, 15), (100, 15)])
    crowd.send([0], (20_000, 20_000))
    crowd.update(0.1)
    crowd.send([1], (100, 50))
    crowd.update(1.5)
    assert crowd.positions(ids)[1] == pytest.approx((100, 50))


def random_play(seed, check=lambda walls, crowd, radii: None):
    dice = np.random.default_rng(seed)
    walls = walls_from(boulders(dice, (40, 50), 35))
    crowd, radii = Crowd(walls), {}
    for _ in range(45):
        ids = dice.choice(60, 12, replace=False) * 1000 - 7
        known = [each for each in ids.tolist() if each in radii]
        match dice.integers(7):
            case 0 | 1:
                radii |= zip(ids.tolist(), sizes := dice.choice([0, 3, 8, 14], 12), strict=True)
                crowd.place(ids, dice.uniform(-30, 530, (12, 2)), sizes, dice.choice([0, 60, 200, 900], 12))
            case 2:
                walls.close(dice.integers(3), (*dice.uniform(0, 400, 2), 50, 20))
            case 3:
                crowd.remove(known[:3])
                radii = {each: radius for each, radius in radii.items() if each not in known[:3]}
            case 4:
                crowd.send(known, dice.uniform(-30, 530, (len(known), 2)))
            case _:
                crowd.send(list(radii), dice.uniform(0, 400, 2))
        for dt in dice.choice([0, 0.004, FRAME, 0.1], 4):
            crowd.update(dt)
            check(walls, crowd, radii)
    return crowd.positions(sorted(radii))


@pytest.mark.parametrize("seed", range(3))
def test_random_play_never_leaves_anyone_in_a_wall(seed):
    def check(walls, crowd, radii):
        assert len(crowd) == len(radii)
        assert walls.can_walk(crowd.positions(list(radii))).all()
        assert (clearance(walls, crowd.positions(list(radii))) > np.array(list(radii.values())) - 0.02).all()

    assert len(random_play(seed, check)) > 15


def test_the_same_calls_give_the_same_positions():
    assert np.array_equal(random_play(9), random_play(9))


def test_no_crush_or_speed_forces_anyone_through_a_thin_wall():
    walls = walls_from(np.eye(60, dtype=bool), cell=4)
    crowd, ids = muster(walls, [(150, 100)] * 60, (100, 150), radius=np.arange(60) % 9, speed=1500)
    frames = film(crowd, ids, 1.5, 0.05)
    assert (frames[..., 0] > frames[..., 1]).all()


def test_a_line_is_seen_along_if_it_is_well_clear_and_never_if_it_crosses_a_wall():
    dice = np.random.default_rng(4)
    walls = walls_from(boulders(dice, (70, 90), 25) | np.eye(70, 90, 30, dtype=bool))
    starts, ends = dice.integers(0, (70, 90), (2, 400, 2))
    for start, end, sees in zip(starts, ends, Room(walls, 1).sees(starts, ends), strict=True):
        line = tuple(start[::-1] * 10 + 5), tuple(end[::-1] * 10 + 5)
        assert sees >= walls.is_clear(*line, 5)
        assert sees <= walls.can_walk(np.linspace(*line, 999) + 1e-4).mean().round(2)


def test_stopped_units_stay_where_they_are():
    crowd, ids = muster(divided(), [(100, 100)], (400, 100))
    crowd.update(0.5)
    crowd.stop(ids)
    crowd.update(1)
    assert crowd.positions(ids)[0] == pytest.approx((200, 100))


def test_it_lets_go_of_its_walls_in_mid_search_without_the_collector(no_gc):
    walls = walls_from(maze(np.random.default_rng(3), 100))
    (crowd, _), gone = muster(walls, [(15, 15)], (1995, 1995), radius=4), weakref.ref(walls)
    crowd.update(0.05)
    del crowd, walls
    assert gone() is None


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda crowd: crowd.place([5, 5], [(1, 1), (2, 2)]), "5 is given twice"),
        (lambda crowd: crowd.place([5, 6, 7], [(1, 1), (2, 2)]), r"shape \(3, 2\)"),
        (lambda crowd: crowd.place([5], [(1, math.nan)]), "finite"),
        (lambda crowd: crowd.place([5], [(1, 1)], radius=-1), "radius"),
        (lambda crowd: crowd.place([5], [(1, 1)], radius=999), "0 to 320 px"),
        (lambda crowd: crowd.place([5], [(1, 1)], speed=[1, 2]), "speed"),
        (lambda crowd: crowd.send([0, 9], (1, 1)), "no unit with the id 9"),
        (lambda crowd: crowd.send([0], (1, 1), within=-1), "within"),
        (lambda crowd: crowd.remove([0, 9]), "no unit with the id 9"),
        (lambda crowd: crowd.update(-1), "dt"),
        (lambda crowd: crowd.update(1e9), "at most 60"),
    ],
)
def test_a_bad_call_is_named_and_changes_nothing(call, words):
    crowd, ids = muster(divided(), [(100, 100)])
    with pytest.raises(InvalidValue, match=words):
        call(crowd)
    crowd.update(1)
    assert (len(crowd), crowd.positions(ids).tolist()) == (1, [[100, 100]])
