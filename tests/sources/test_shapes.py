import numpy as np
import pytest

from fogwalk_format.geometry import Tiling
from fogwalk_format.grids import label
from fogwalk_server.sources.shapes import Outline, rasterise

CELLS = Tiling((203, 122), (8, 8))  # The last cells stick out.


@pytest.mark.parametrize("overhang", [0, 0.4, 3])
def test_shapes_that_graze_a_corridor_leave_it_open(overhang):
    above = Outline.through([(0, 0), (203, 0), (203, 48 + overhang), (0, 48)], filled=True)
    below = Outline.box(0, 56 - overhang, 203, 99)
    assert rasterise([above, below], CELLS).mean(axis=1).tolist() == [1] * 6 + [0] + [1] * 9


def test_lines_along_both_sides_of_a_corridor_leave_it_open():
    sides = [Outline.through([(0, y), (203, y)], filled=False) for y in (48, 64)]
    assert not rasterise(sides, CELLS)[7].any()


@pytest.mark.parametrize("thickness", [None, 0, 0.5, 5])
def test_a_thin_wall_holds_at_any_slant(thickness):
    random = np.random.default_rng(0)
    for top, bottom in [*random.uniform(30, 170, (100, 2)), (32, 154), (36, 36), (40, 40)]:
        line = [(top, 0), (bottom, 122)]
        back = [] if thickness is None else [(x + thickness, y) for x, y in line[::-1]]
        walls = rasterise([Outline.through(line + back, filled=bool(back))], CELLS)
        rooms = label(~walls)
        assert rooms[0, 0] != rooms[0, -1]
        assert walls.sum() < 2.5 * sum(walls.shape) / 2


def test_a_shape_smaller_than_a_cell_marks_one_and_overlapping_shapes_add_up():
    assert rasterise([Outline.box(14, 14, 4, 4)], CELLS).sum() == 1
    box = Outline.box(8, 8, 32, 32)
    assert rasterise([box, box._replace(points=box.points[::-1])], CELLS).sum() == 16
