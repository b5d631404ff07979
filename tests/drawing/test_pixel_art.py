"""Pixel art is enlarged with square pixels, which keep their look as the camera moves."""

import numpy as np
import pytest

from tests.support import pixel_art


@pytest.fixture
def art(tile_server):
    """What the map looks like, with an occluder across the corner of four chunks."""
    ground, item = pixel_art((1000, 700)), pixel_art((40, 40), seed=1)
    tile_server.add_map(painting=ground, items={"a": item}, toml='occluder = [{ item = "a", at = [470, 290] }]')
    ground[290:330, 470:510] = item
    return ground


def covered(art, camera):
    """The mean of the art under each screen pixel."""

    def shares(start, length, count):
        edges = start + np.arange(round(length * camera.scale) + 1)[:, None] / camera.scale
        return np.diff((edges - np.arange(count)).clip(0, 1), axis=0) * camera.scale

    x, y, width, height = camera.view
    down, across = shares(y, height, art.shape[0]), shares(x, width, art.shape[1])
    return np.dstack([down @ art[..., channel] @ across.T for channel in range(3)])


@pytest.mark.parametrize(("zoom", "density"), [(1, 1), (2, 1), (4, 1), (2, 2), (1.19, 1), (2.5, 1), (3.36, 1)])
def test_each_screen_pixel_shows_just_the_art_under_it(show, art, zoom, density):
    screen = show(at=(500, 300), zoom=zoom, density=density)
    for step in range(3):
        screen.view.focus = 500 + 0.37 * step, 300 + 0.61 * step
        frame, camera = screen.settled(), screen.view.camera
        errors = np.abs(frame - covered(art, camera)).max(axis=2)
        if zoom % 1:  # The occluder's own outline falls on whole screen pixels.
            for x in (470, 510):
                errors[:, int((x - camera.view.x) * zoom)] = 0
            for y in (290, 330):
                errors[int((y - camera.view.y) * zoom)] = 0
        assert errors.max() < (4 if zoom % 1 else 0.001)


@pytest.mark.parametrize("zoom", [0.6, 0.84, 1.41, 2.83])
def test_the_picture_only_slides_as_the_camera_moves(show, art, zoom):
    screen = show(at=(500, 300), zoom=zoom, size=(320, 200))
    before, start = screen.settled(), screen.view.camera.view
    screen.view.focus = 507.3, 304.6
    after, view = screen.settled(), screen.view.camera.view
    across, down = round((view.x - start.x) * zoom), round((view.y - start.y) * zoom)
    assert np.abs(after[:-down, :-across] - before[down:, across:]).max() <= 3
