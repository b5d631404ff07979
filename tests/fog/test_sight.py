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


@pytest.mark.parametrize("case", GOLDEN, ids=lambda case: case["name"])
def test_the_golden_cases(case):
    seen = field_of_view(
        grid(case["walls"], "#"), case["viewer"][::-1], case["radius"], light_walls=False, seal_corners=False
    )
    assert np.array_equal(seen, grid(case["visible"], "1"))


@pytest.mark.parametrize("seal_corners", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_sight_equals_the_reference(seed, seal_corners):
    random = np.random.default_rng(seed)
    opaque = random.random((19, 23)) < random.uniform(0.05, 0.3)
    viewer, radius = tuple(random.integers(0, 19, 2).tolist()), [1, 2.5, 7, 12, 13.1, 30][seed % 6]
    seen = field_of_view(opaque, viewer, radius, light_walls=False, seal_corners=seal_corners)
    assert np.array_equal(seen, reference.field_of_view(opaque, viewer, radius, seal_corners))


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
