import math
import threading
import weakref
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import numpy as np
import pytest

from fogwalk import InvalidValue, Walker
from tests.movement.ground import boulders, clearance, divided, length, maze, walls_from

FRAME = 1 / 60


class Counting(Executor):
    """Does each job at once, so that the walker has its answer in the next frame."""

    jobs = 0

    def submit(self, function, *arguments):
        self.jobs += 1
        future = Future()
        future.set_result(function(*arguments))
        return future


@pytest.fixture(params=["no executor", "executor"])
def executor(request):
    return Counting() if request.param == "executor" else None


def walk(walker, each_frame=lambda frame: None, frames=3000):
    trail = [walker.position]
    for frame in range(frames):
        each_frame(frame)
        walker.update(FRAME)
        trail.append(walker.position)
        if walker.goal is None:
            break
    return trail


@pytest.mark.parametrize("radius", [0, 12])
@pytest.mark.parametrize("wobble", [0, 3, 40])
def test_a_goal_that_is_given_every_frame_is_walked_to_at_full_speed(executor, radius, wobble):
    walker, dice = Walker(divided([(5, 4)]), (100, 500), 200, executor, radius), np.random.default_rng(1)
    trail = walk(walker, lambda frame: walker.walk_to((900, 500) + wobble * dice.uniform(-1, 1, 2)), frames=330)
    assert length(trail) > 200 * FRAME * 325
    assert math.dist(walker.position, (900, 500)) < 130


@pytest.mark.parametrize("radius", [0, 12])
def test_a_click_that_is_held_on_a_closed_room_costs_one_search_until_it_opens(radius):
    walls, searches, goal = divided([(25, 10)]), Counting(), (800, 100)
    walls.close("door", (500, 250, 20, 100))
    walker = Walker(walls, (100, 100), 600, searches, radius)

    def hold():
        for _ in range(120):
            walker.walk_to(goal)
            walker.update(FRAME)

    hold()
    jobs = searches.jobs
    hold()
    assert (searches.jobs, walker.goal) == (jobs, None)
    walls.open("door")
    hold()
    assert walker.position == goal


def test_a_point_that_a_barrier_has_come_down_on_steps_out_when_it_is_sent_somewhere():
    walker = Walker(divided(), (105, 105), 600)
    walker.walls.close("cart", (90, 90, 30, 30))
    walker.update(FRAME)
    walker.walk_to((300, 300))
    assert walk(walker)[-1] == (300, 300)


def test_a_barrier_that_moves_elsewhere_causes_no_search():
    walls, executor = divided([(5, 4)], (200, 100)), Counting()
    walker = Walker(walls, (100, 500), 200, executor)
    walker.walk_to((900, 500))
    trail = walk(walker, lambda frame: walls.close("cart", (100 + frame, 1500, 30, 30)))
    assert walker.position == (900, 500)
    assert len(trail) < length(trail) / (200 * FRAME) + 4
    assert executor.jobs == 1


def test_a_barrier_that_moves_close_by_does_not_halt_it(executor):
    walls = divided([(5, 4)])
    walker = Walker(walls, (100, 500), 200, executor, radius=8)
    walker.walk_to((900, 500))
    trail = walk(walker, lambda frame: walls.close("cart", (600 + 10 * (frame % 9), 500, 30, 30)))
    assert walker.position == (900, 500)
    assert len(trail) < 1250 / (200 * FRAME)


@pytest.mark.parametrize("radius", [0, 12])
def test_it_turns_back_from_a_door_that_closes_and_takes_one_that_opens(executor, radius):
    walls = divided([(5, 4), (48, 4)])
    walker = Walker(walls, (100, 500), 200, executor, radius)
    walker.walk_to((900, 400))
    walk(walker, frames=30)
    walls.close("door", (500, 480, 20, 40))
    walk(walker, frames=30)
    assert min(y for _, y in walker.path) < 100
    walls.open("door")
    assert min(y for _, y in walk(walker)) > 350
    assert walker.position == (900, 400)


def test_a_sealed_room_is_entered_if_it_opens_on_the_way(executor):
    walls = divided([(5, 4)])
    walls.close("door", (500, 50, 20, 40))
    walker = Walker(walls, (100, 500), 200, executor)
    walker.walk_to((900, 505))
    walk(walker, frames=30)
    assert walker.path[-1] == (495, 505)
    walls.open("door")
    assert walk(walker)[-1] == (900, 505)


def test_it_keeps_to_its_path_while_the_executor_is_busy_but_not_through_a_door():
    walls, gate = divided([(5, 4), (48, 4)]), threading.Event()
    with ThreadPoolExecutor(1) as executor:
        walker = Walker(walls, (100, 500), 200, executor)
        walker.walk_to((900, 500))
        executor.submit(gate.wait)
        try:
            walker.update(FRAME)
            walls.close("door", (500, 480, 20, 40))
            walk(walker, frames=300)
        finally:
            gate.set()
        assert 490 < walker.position[0] < 500
        while walker.goal:
            walker.update(FRAME)
    assert walker.position == (900, 500)


@pytest.mark.parametrize("goal", [(19_000, 20_000), (15, 35)])
def test_a_long_search_holds_up_no_later_one(executor, goal):
    blocked = np.zeros((2048, 2048), bool)
    blocked[2::4, 1:], blocked[4::4, :-1] = True, True
    walker = Walker(walls_from(blocked), (55, 15), 200, executor)
    walker.walk_to((20_000, 20_015))
    walk(walker, frames=20)
    assert walker.position == (55, 15) or walker.path
    walker.walk_to(goal)
    walk(walker, frames=2)
    walker.walk_to((55, 35))
    assert walk(walker, frames=60)[-1] == (55, 35)


def test_a_maze_is_solved(executor):
    walker = Walker(walls_from(maze(np.random.default_rng(3), 40, 2)), (30, 30), 3000, executor, radius=10)
    walker.walk_to((1590, 1590))
    assert walk(walker)[-1] == (1590, 1590)


def test_a_wide_body_takes_the_wide_gap():
    for radius, nearest, farthest in [(0, 480, 510), (10, 480, 510), (11, 50, 90)]:
        walker = Walker(divided([(5, 4), (49, 2)]), (100, 500), 200, radius=radius)
        walker.walk_to((900, 500))
        assert nearest < min(y for _, y in walk(walker)) < farthest


@pytest.mark.parametrize("radius", [0, 3, 12])
def test_random_play_never_leaves_it_in_a_wall(executor, radius):
    dice = np.random.default_rng(radius)
    walls = walls_from(boulders(dice, (40, 50), 40))
    walker, travelled = Walker(walls, walls.nearest_free((250, 200), radius), 400, executor, radius), 0
    for _ in range(120):
        heading, area = (0, 0), (*dice.uniform(0, 400, 2), 30, 30)
        if (choice := dice.integers(4)) == 0:
            heading = tuple(dice.integers(-1, 2, 2))
        elif choice == 1 and (radius or math.dist(area[:2], walker.position) > 70):
            walls.close(dice.integers(3), area)
        else:
            walker.walk_to(dice.uniform(-20, 520, 2))
        trail = []
        for dt in dice.choice([0.003, FRAME, 0.1], 8):
            walker.update(dt, heading)
            trail.append(walker.position)
        assert walls.can_walk(trail).all()
        assert clearance(walls, trail).min() > radius - 0.02
        travelled += length(trail)
    assert travelled > 5000


def test_the_game_may_move_it_or_give_it_other_walls():
    walker = Walker(divided([(5, 4)]), (100, 500), 200)
    walker.walk_to((900, 500))
    walk(walker, frames=20)
    walker.position = (540, 500)
    assert length(walk(walker)) == pytest.approx(360)
    walker.walls = divided([(48, 4)])
    walker.walk_to((100, 500))
    assert length(walk(walker)) == pytest.approx(800)


def test_it_lets_go_of_its_walls_in_mid_search_without_the_collector(no_gc):
    walls = walls_from(maze(np.random.default_rng(3), 100))
    walker, gone = Walker(walls, (15, 15), 200), weakref.ref(walls)
    walker.walk_to((1995, 1995))
    walker.update(FRAME)
    assert not walker.path
    del walker, walls
    assert gone() is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"radius": -1}, "0 to 320 px"),
        ({"radius": 1e6}, "radius"),
        ({"executor": 12}, "executor"),
        ({"speed": math.nan}, "speed"),
    ],
)
def test_bad_arguments_are_named(options, words):
    with pytest.raises(InvalidValue, match=words):
        Walker(divided(), (5, 5), **{"speed": 100} | options)
