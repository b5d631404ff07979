import json
from pathlib import Path

import numpy as np
import pytest

from fogwalk import InvalidValue
from fogwalk.fog import field_of_view
from tests.fog import reference

GOLDEN = json.loads((Path(__file__).parent / "golden/line_of_sight.json").read_text())["cases"]


def grid(rows, mark):
    return np.array(list(map(list, rows))) == mark


@pytest.mark.parametrize("sight", [field_of_view, reference.field_of_view])
@pytest.mark.parametrize("case", GOLDEN, ids=lambda case: case["name"])
def test_the_golden_cases(case, sight):
    viewer = tuple(case["viewer"][::-1])
    seen = sight(grid(case["walls"], "#"), viewer, case["radius"], light_walls=False, seal_corners=False)
    assert np.array_equal(seen, grid(case["visible"], "1"))


@pytest.mark.parametrize("light_walls", [False, True])
@pytest.mark.parametrize("seal_corners", [False, True])
@pytest.mark.parametrize("seed", range(24))
def test_sight_equals_the_reference(seed, seal_corners, light_walls):
    random = np.random.default_rng(seed)
    opaque = random.random((19, 23)) < random.uniform(0.05, 0.4)
    viewer, radius = tuple(random.integers(0, 19, 2).tolist()), [1, 2.5, 7, 12, 13.1, 30][seed % 6]
    opaque[viewer] = seed >= 12
    repairs = {"light_walls": light_walls, "seal_corners": seal_corners}
    seen = field_of_view(opaque, viewer, radius, **repairs)
    assert np.array_equal(seen, reference.field_of_view(opaque, viewer, radius, **repairs))


@pytest.mark.parametrize("radius", [16, 17, 32, 33, 47.5, 64, 65, 100, 127.9, 128])
def test_far_sight_equals_the_reference(radius):
    random, side = np.random.default_rng(int(radius)), 2 * int(radius) + 9
    opaque = random.random((side, side)) < 0.3 / radius
    opaque |= np.roll(opaque, (1, 1), (0, 1)) & (random.random(opaque.shape) < 0.5)  # Corners to seal.
    opaque |= np.roll(opaque, (1, -1), (0, 1)) & (random.random(opaque.shape) < 0.3)
    viewer = side // 2 + 2, side // 2 - 3
    seen = field_of_view(opaque, viewer, radius)
    assert np.array_equal(seen, reference.field_of_view(opaque, viewer, radius))
    assert 0.2 < seen.sum() / (np.pi * radius**2) < 0.95


@pytest.mark.parametrize("radius", [9, 32])
@pytest.mark.parametrize("slope", [(0, 1), (1, 0), (1, 1), (1, -1)])
def test_a_viewer_inside_a_wall_sees_one_side_of_it(slope, radius):
    rows, cols = np.mgrid[-5:6, -5:6]
    across = rows * slope[0] + cols * slope[1]
    wall = across == 0
    for cell in np.argwhere(wall):
        seen = field_of_view(wall, cell, radius)
        assert seen[*cell]
        assert seen[across > 0].any() != seen[across < 0].any()


def test_a_viewer_on_a_pillar_sees_all_round():
    assert field_of_view(np.pad([[True]], 4), (4, 4), 9).all()


@pytest.mark.parametrize("seed", range(4))
def test_sight_between_floor_cells_is_symmetric(seed):
    opaque = np.random.default_rng(seed).random((14, 14)) < 0.25
    sees = np.array([field_of_view(opaque, cell, 10)[~opaque] for cell in np.argwhere(~opaque)])
    assert np.array_equal(sees, sees.T)
    assert 0.1 < sees.mean() < 0.9


def test_nothing_is_seen_beyond_a_one_cell_diagonal_wall():
    opaque, beyond = np.eye(12, dtype=bool), np.tri(12, k=-1, dtype=bool)
    viewers = np.argwhere(beyond.T)
    assert not any(field_of_view(opaque, cell, 20)[beyond].any() for cell in viewers)
    assert any(field_of_view(opaque, cell, 20, seal_corners=False)[beyond].any() for cell in viewers)


def test_all_of_a_rooms_walls_are_seen_and_nothing_behind_them():
    room = np.pad(np.pad(np.zeros((5, 14), bool), 1, constant_values=True), 1, constant_values=True)
    for cell in np.argwhere(~room):
        assert np.array_equal(field_of_view(room, cell, 30), np.pad(np.ones((7, 16), bool), 1))
    assert not field_of_view(room, (2, 2), 30, light_walls=False)[1, 1:-1].all()


@pytest.mark.parametrize(
    ("cell", "radius", "quoted"),
    [((5, 0), 3, r"\(5, 0\)"), ((0, -1), 3, "-1"), ((0, 0), 10**9, "1000000000"), ((0, 0), 0, "not 0")],
)
def test_a_bad_viewer_is_quoted(cell, radius, quoted):
    with pytest.raises(InvalidValue, match=quoted):
        field_of_view(np.zeros((5, 5)), cell, radius)
