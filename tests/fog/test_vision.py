import math
import subprocess
import sys
import tracemalloc
import weakref

import numpy as np
import pytest

from fogwalk import InvalidValue
from fogwalk.fog import Ghosts, Vision, field_of_view
from fogwalk.fog.known import Known
from fogwalk_format.grids import label
from tests.fog import reference

OPEN = np.zeros((41, 41), bool)


@pytest.mark.parametrize("repairs", [False, True])
@pytest.mark.parametrize(("count", "radius"), [(1, 128), (9, 5), (77, 16), (400, 17), (1100, 32), (70, 50)])
def test_many_viewers_see_what_each_would_alone(count, radius, repairs):
    random = np.random.default_rng(count)
    opaque, cells = random.random((300, 421)) < 0.2, random.integers(0, (300, 421), (count, 2))
    options = {"light_walls": repairs, "seal_corners": repairs}
    vision = Vision(opaque, **options)
    vision.place(random.permutation(count), cells, radius)
    alone = np.logical_or.reduce([field_of_view(opaque, cell, radius, **options) for cell in cells])
    assert np.array_equal(vision.visible(), alone)
    assert not alone.all()


@pytest.mark.parametrize("seed", range(8))
def test_each_team_equals_the_reference_with_height_and_brush(seed):
    random = np.random.default_rng(seed)
    opaque = random.random((40, 70)) < [0.03, 0.3][seed % 2]
    height = random.integers(0, 3, (4, 7)).repeat(10, 0).repeat(10, 1)
    brush = (random.random((8, 14)) < 0.4).repeat(5, 0).repeat(5, 1)
    teams, cells = np.arange(10), random.integers(0, opaque.shape, (10, 2))
    radii, facing = random.uniform(1, 50, 10), random.uniform(-360, 360, 10)
    vision = Vision(opaque, height=height, brush=brush)
    vision.place(teams, cells, radii, teams, facing=facing)
    for team, cell in enumerate(map(tuple, cells.tolist())):
        in_line = reference.field_of_view(opaque, cell, radii[team], height=height, facing=facing[team])
        assert np.array_equal(vision.explored(team), in_line)
        assert np.array_equal(vision.visible(team), in_line & ~reference.hidden_by_brush(brush, cell))


def test_a_viewer_that_a_door_closes_on_sees_the_side_that_it_faces():
    vision = Vision(OPEN)
    vision.place([0, 1], [(20, 20)] * 2, 9, team=[0, 1], facing=[10, 170])
    vision.set_opaque(np.s_[:, 20:21], True)
    assert vision.sees([(20, 19), (20, 20), (20, 21)], [[0], [1]]).tolist() == [[0, 1, 1], [1, 1, 0]]


@pytest.mark.parametrize("seed", range(8))
def test_after_random_edits_the_state_equals_one_built_from_scratch(seed):
    random = np.random.default_rng(seed)
    shape = (70, 101)
    land = {
        "height": random.integers(0, 3, (7, 11)).repeat(10, 0).repeat(10, 1)[:, :101],
        "brush": random.random(shape) < 0.3,
    }
    land = land if seed % 2 else {}
    opaque = random.random(shape) < 0.1
    vision, viewers, shares, ever = Vision(opaque, **land), {}, set(), np.zeros((3, *shape), bool)
    for _ in range(40):
        match random.integers(6):
            case 0 if viewers:
                gone = random.choice(list(viewers), random.integers(len(viewers)), replace=False)
                vision.remove(gone)
                viewers = {key: viewer for key, viewer in viewers.items() if key not in gone}
            case 1:
                row, col = random.integers(0, 70, 2)
                where = np.s_[row : row + 9, col + 28 : col + 40]
                opaque[where] = random.random(opaque[where].shape) < 0.4
                vision.set_opaque(where, opaque[where])
            case 2:
                shares ^= {pair := tuple(random.permutation(3)[:2].tolist())}
                vision.share(*pair, pair in shares)
            case _:
                ids, teams = random.choice(20, 6, replace=False), random.integers(3, size=random.choice([1, 6]))
                cells, radii = random.integers(0, shape, (6, 2)), random.uniform(1, 20, 6)
                more = {
                    "facing": random.uniform(0, 360, 6),
                    "cone": random.choice([90, 360], 6),
                    "ignore_walls": random.random(6) < 0.1,
                }
                vision.place(ids, cells, radii, teams, **more)
                for at, key in enumerate(ids.tolist()):
                    team = teams[at % len(teams)]
                    viewers[key] = cells[at], radii[at], team, {name: values[at] for name, values in more.items()}
        fresh = Vision(opaque, **land)
        for key, (cell, radius, team, more) in viewers.items():
            fresh.place([key], [cell], radius, team, **more)
        for team in range(3):
            sources = [team, *(giver for giver, taker in shares if taker == team)]
            ever[team] |= np.logical_or.reduce([fresh.explored(each) for each in sources])
            assert np.array_equal(vision.visible(team), np.logical_or.reduce([fresh.visible(each) for each in sources]))
            assert np.array_equal(vision.explored(team), ever[team])
    assert ever.any()


def test_70000_viewers_on_one_cell_overflow_nothing():
    vision = Vision(OPEN)
    vision.place(np.arange(70_000), np.full((70_000, 2), 5), 2)
    vision.remove(np.arange(70_000 - 65_536))
    assert vision.visible().sum() == 9
    vision.remove(np.arange(70_000 - 65_536, 70_000))
    assert not vision.visible().any()


@pytest.mark.parametrize("cone", [1, 45, 90, 180, 270])
def test_cones_match_an_angle_oracle_at_every_heading(cone):
    vision = Vision(OPEN)
    for facing in [*range(-45, 406, 15), 359.9, 0.1]:
        vision.place([0], [(20, 20)], 9, facing=facing, cone=cone)
        expected = field_of_view(OPEN, (20, 20), 9)
        for row, col in np.argwhere(expected).tolist():
            turn = abs(math.remainder(math.degrees(math.atan2(row - 20, col - 20)) - facing, 360))
            expected[row, col] = turn <= cone / 2 + 1e-9 or (row, col) == (20, 20)
        assert np.array_equal(vision.visible(), expected)


def strip(vision, col, **options):
    vision.place([0], [(0, col)], 20, **options)
    return "".join(".x"[int(seen)] for seen in vision.visible()[0])


def test_brush_hides_what_is_inside_from_those_outside_that_patch():
    vision = Vision(np.zeros((1, 8)), brush=[[0, 0, 1, 1, 0, 1, 1, 0]])
    assert strip(vision, 0) == "xx..x..x"
    assert vision.explored().all()
    assert strip(vision, 2) == "xxxxx..x"


def test_low_does_not_see_high_or_past_it_and_a_flare_sees_all():
    vision = Vision([[0, 0, 0, 0, 0, 0, 1, 0]], height=[[0, 0, 1, 1, 0, 2, 0, 0]], brush=[[0, 0, 0, 0, 0, 0, 0, 1]])
    assert [strip(vision, col) for col in (0, 2, 5)] == ["xx......", "xxxxx...", "xxxxxxx."]
    assert strip(vision, 0, ignore_walls=True) == "xxxxxxxx"


def test_a_door_or_a_step_touches_only_what_is_near():
    vision = Vision(np.zeros((2000, 2000), bool))
    vision.place([0, 1], [(50, 50), (1900, 1900)], 10)
    changes = vision.watch()
    assert changes.take().tolist() == [[1, 1], [59, 59]]
    vision.place([0, 1], [(50, 50), (1900, 1900)], 10)
    assert changes.take().shape == (0, 2)
    vision.set_opaque(np.s_[40:60, 52:53], True)
    vision.place([0, 1], [(50, 51), (1900, 1900)], 10)
    assert changes.take().tolist() == [[1, 1]]
    assert vision.sees([(50, 52), (50, 53), (1900, 1905), (-1, 0), (2000, 5)]).tolist() == [
        True,
        False,
        True,
        False,
        False,
    ]


def test_a_teams_revision_grows_with_each_change_to_its_exploration():
    vision = Vision(OPEN)
    assert (vision.revision(3), vision.forgettings(3), vision.teams) == (0, 0, [])
    vision.place([1], [(30, 30)], 4, team=7)
    for change in (
        lambda: vision.place([0], [(5, 5)], 4, team=3),
        lambda: vision.reveal((20, 20), 3, team=3),
        lambda: vision.explore(np.eye(41), team=3),
        lambda: vision.share(7, 3),
        lambda: vision.forget(3),
    ):
        before, other = vision.revision(3), vision.revision(7)
        change()
        assert vision.revision(3) > before
        assert vision.revision(7) == other
    assert (vision.forgettings(3), vision.forgettings(7), vision.teams) == (1, 0, [3, 7])


@pytest.mark.parametrize("ever", [False, True])
def test_every_way_to_read_agrees(ever):
    random, teams = np.random.default_rng(3), [-4, 0, 2**60]
    vision = Vision(random.random((150, 203)) < 0.05)
    whole = vision.explored if ever else vision.visible
    changes, copy = vision.watch(-4), np.zeros((5, 32, 7, 32), bool)
    for ticks in (1, 2, 40):
        for _ in range(ticks):
            vision.place(range(6), random.integers(0, (150, 203), (6, 2)), 15, teams * 2)
        tiles = changes.take()
        copy[tiles[:, 0], :, tiles[:, 1]] = vision.sees_tiles(tiles, -4, ever=ever)
        assert np.array_equal(copy.reshape(160, 224)[:150, :203], whole(-4))
        cells = np.argwhere(np.ones((150, 203)))
        answers = vision.sees(cells, np.c_[[*teams, 9]], ever=ever)
        assert np.array_equal(answers, [whole(team).ravel() for team in (*teams, 9)])
        for where in (np.s_[:, :], np.s_[31:97, 64:999], np.s_[-9:, :-40], np.s_[7:7, 3:9], np.s_[5::8, 190:3:-7]):
            assert np.array_equal(vision.sees_block(where, 2**60, ever=ever), whole(2**60)[where])
    assert vision.teams == teams


def test_teams_and_reveals_take_little_memory_on_a_large_grid():
    vision, teams = Vision(np.zeros((4096, 4096), bool)), np.arange(50)
    cells = np.random.default_rng(0).integers(0, 4096, (50, 2))
    tracemalloc.start()
    vision.place(teams, cells, 12, teams)
    vision.reveal((2000, 2000), 30)
    assert all(vision.sees(cells, team)[team] for team in teams)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50 * 120_000


def test_a_vision_and_its_readers_are_freed_without_the_cycle_collector(no_gc):
    vision = Vision(OPEN, brush=OPEN)
    kept, dropped, light = Ghosts(vision), Ghosts(vision), Known(OPEN.shape, 32)
    light.follow(vision)
    kept.put("mill", np.s_[5:6, 5:6], "new")
    vision.visible()
    references = [weakref.ref(each) for each in (dropped, light, vision, kept)]
    del dropped, light
    vision.place([0], [(5, 5)], 4)
    assert kept.known == {"mill": "new"}
    assert [each() for each in references] == [None, None, vision, kept]
    del vision, kept
    assert not any(each() for each in references)


@pytest.mark.parametrize(("cell", "radius"), [((63.5, 31), 33.2), ((-9, 120), 20), ((-99, 5), 3), ((5, 5), 1e12)])
def test_a_revealed_circle_is_exact(cell, radius):
    vision, (rows, cols) = Vision(np.ones((100, 130))), np.indices((100, 130))
    vision.reveal(cell, radius)
    assert np.array_equal(vision.explored(), np.hypot(rows - cell[0], cols - cell[1]) < radius)


def test_a_circle_can_be_revealed_and_all_forgotten():
    vision = Vision(np.ones((41, 41)))
    vision.place([0], [(40, 40)], 1)
    vision.reveal((3, 3), 9)
    assert np.array_equal(vision.explored(), field_of_view(OPEN, (3, 3), 9) | vision.visible())
    vision.forget()
    assert vision.explored().sum() == vision.visible().sum() == 1


@pytest.mark.parametrize(
    ("call", "quoted"),
    [
        (lambda vision: vision.place([0, 1], [(9, 9), (41, 3)], 5), r"\(41, 3\)"),
        (lambda vision: vision.place([0, 1], [(9, 9), (3, 3)], [5, 129]), "129"),
        (lambda vision: vision.place([0], [(9, 9)], math.inf), "inf"),
        (lambda vision: vision.place([0], [(9, 9)], 5, facing=math.nan), "nan"),
        (lambda vision: vision.place([0], [(9, 9)], [5, 6]), r"\[5, 6\]"),
        (lambda vision: vision.place([0], [(9.5, 9)], 5), "float64"),
        (lambda vision: vision.place([0], [9, 9], 5), r"\(2,\)"),
        (lambda vision: vision.place([0, 1], [(9, 9)], 5), "2 ids for 1"),
        (lambda vision: vision.place([0, 0], [(9, 9), (3, 3)], 5), "id 0 is given twice"),
        (lambda vision: vision.place([0, 1], [(9, 9), (99, 3)], 5, [4, 5]), "99"),
        (lambda vision: vision.place([0, 1], [(9, 9), (3, 3)], 5, [4, 5, 6]), r"2 of them, not of shape \(3,\)"),
        (lambda vision: vision.place([0, 1], [(9, 9), (3, 3)], 5, [4, 1.5]), "team.*1.5"),
        (lambda vision: vision.place([0, 1], [(9, 9), (3, 3)], 5, [4, [5]]), r"team.*\[4, \[5\]\]"),
        (lambda vision: vision.place([0], [(9, 9)], 5, "red"), "team.*'red'"),
        (lambda vision: vision.place([0], [(9, 9)], 5, None), "team.*None"),
        (lambda vision: vision.place([0], [(9, 9)], 5, 2**63), f"team.*{2**63}"),
        (lambda vision: vision.share(4, "red"), "team.*'red'"),
        (lambda vision: vision.visible([0, 1]), r"team.*\[0, 1\]"),
        (lambda vision: vision.sees([(9, 9)], [0, 1]), r"\(2,\) do not fit 1"),
        (lambda vision: vision.sees_block((3.5, 4)), "3.5"),
        (lambda vision: vision.sees_tiles([(0, 2)]), r"\(0, 2\)"),
        (lambda vision: vision.reveal((math.nan, 4), 3, 4), "nan"),
        (lambda vision: vision.remove([0, 77]), "77"),
        (lambda vision: vision.explore(np.ones((2, 2))), r"\(2, 2\)"),
        (lambda vision: vision.set_opaque(np.s_[:3, :3], np.ones((2, 2))), r"\(2, 2\)"),
        (lambda vision: Vision(OPEN, height=np.full(OPEN.shape, 99)), "99"),
        (lambda vision: Vision(np.zeros(5)), r"\(5,\)"),
    ],
)
def test_a_bad_call_is_quoted_and_changes_nothing(call, quoted):
    vision = Vision(OPEN)
    vision.place([0], [(30, 30)], 5)
    with pytest.raises(InvalidValue, match=quoted):
        call(vision)
    vision.place([], [], 5, [])
    assert vision.teams == [0]
    assert np.array_equal(vision.explored(), field_of_view(OPEN, (30, 30), 5))
    vision.remove([0])
    assert not vision.visible().any()


def test_ghosts_stay_as_last_seen_and_a_building_in_view_appears_at_once():
    vision = Vision(OPEN)
    ghosts = Ghosts(vision)
    vision.place([0], [(5, 5)], 4)
    ghosts.put("mill", np.s_[8:12, 4:8], "new")
    ghosts.put("barn", np.s_[5:6, 3:4], "new")
    ghosts.put("fort", np.s_[30:33, 30:33], "new")
    assert ghosts.known == {"mill": "new", "barn": "new"}
    vision.place([0], [(30, 28)], 4)
    vision.place([1], [(5, 5)], 4, team=1)
    ghosts.put("mill", np.s_[8:12, 4:8], "burnt")
    ghosts.remove("barn")
    assert ghosts.known == {"mill": "new", "barn": "new", "fort": "new"}
    vision.share(1, 0)
    assert ghosts.known == {"mill": "burnt", "fort": "new"}


@pytest.mark.parametrize("seed", range(4))
def test_ghosts_equal_a_rescan_of_every_building_after_each_change(seed):
    random = np.random.default_rng(seed)
    vision = Vision(random.random((90, 110)) < 0.05)
    ghosts, real, seen = Ghosts(vision), {}, {}
    for step in range(300):
        key, (row, col) = int(random.integers(12)), random.integers(0, 90, 2)
        if step % 3:
            vision.place([key % 2], [(row, col)], 14)
        elif key in real and step % 2:
            ghosts.remove(key)
            del real[key]
        else:
            real[key] = np.s_[row : row + 7, col : col + key * 3 + 1], step
            ghosts.put(key, *real[key])
        for key in range(12):
            if key in real and vision.visible()[real[key][0]].any():
                seen[key] = real[key]
            elif key in seen and vision.visible()[seen[key][0]].any():
                del seen[key]
        assert ghosts.known == {key: state for key, (_, state) in seen.items()}
    assert seen


@pytest.mark.parametrize("seed", range(5))
def test_labels_are_equal_exactly_within_joined_areas(seed):
    marked = np.random.default_rng(seed).random((40, 40)) < 0.58
    labels, flooded = label(marked), np.arange(1, 1601).reshape(40, 40) * marked
    for _ in range(400):
        around = np.pad(flooded, 1)
        flooded = (
            np.maximum.reduce([flooded, around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2]])
            * marked
        )
    assert len(set(zip(labels.flat, flooded.flat, strict=True))) == len(np.unique(labels)) == len(np.unique(flooded))


def test_fog_alone_loads_no_gl_or_network():
    code = "import sys, fogwalk.fog; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "fogwalk.fog.vision" in modules
    assert not {"pyglet", "aiohttp", "pyvips", "tcod"} & set(modules)
