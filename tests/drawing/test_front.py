"""Walking behind the parts of a flat painting."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from fogwalk import Streaming, build
from tests.drawing.test_occluders import HERO, actor
from tests.drawing.test_tall_things import BLACK, at, near

GROUND, STONE = np.array([(90, 90, 200), (200, 90, 90)])
SLANTED_WALL = [(100, 40), (500, 240), (500, 320), (100, 120)]


@pytest.fixture
def publish(tile_server, tmp_path):
    def add(polygon, wall=None, stone=STONE, size=(1500, 900)):
        pictures = {"map": (tuple(GROUND), tuple(stone), polygon), "front": ("white", "black", polygon)}
        if wall:
            pictures["wall"] = "white", "black", wall
        (source := tmp_path / "test").mkdir(exist_ok=True)
        for name, (paper, ink, points) in pictures.items():
            ImageDraw.Draw(image := Image.new("RGB", size, paper)).polygon(points, ink)
            image.save(source / f"{name}.png", compress_level=1)
        build(source, tile_server.res)

    return add


@pytest.mark.parametrize(("mode", "share"), [("solid", 0), ("fade", 0.45), ("ghost", 0.45)])
def test_a_slanted_wall_sorts_actors_at_both_of_its_ends(publish, show, mode, share):
    publish(SLANTED_WALL)
    screen = show(at=(0, 0), occluders=mode)
    in_front, behind = [(110, 131), (465, 309), (258, 205)], [(140, 130), (480, 305), (300, 212)]
    screen.actors = [actor(screen, *feet) for feet in in_front + behind]
    frame = screen.settled()
    for x, y in in_front:
        assert np.abs(frame[y - 30 : y, x : x + 10] - HERO).max() < 3
    for x, y in behind:
        assert frame[y - 15, x + 5] == near(share * HERO + (1 - share) * STONE)
    assert frame[200, 380] == near(STONE)


def test_it_looks_like_the_painting_and_follows_a_repainting(publish, show):
    for stone in (STONE, (90, 200, 90)):
        publish(SLANTED_WALL, stone=stone)
        screen = show(at=(0, 0), occluders="solid", streaming=Streaming(cache_dir=None))
        screen.actors = [actor(screen, 300, 200)]
        for zoom in (1, 1.7, 0.5):
            screen.view.zoom = zoom
            assert np.abs(screen.settled() - screen.frame(draw=screen.view.draw_ground)).max() <= 1
            assert at(screen, screen.frame(), 305, 185) == near(stone)


def test_a_part_is_lit_whole_or_black_whole(publish, show):
    publish([(280, 40), (320, 40), (320, 300), (280, 300)], wall=[(280, 280), (320, 280), (320, 300), (280, 300)])
    screen = show(fog="smooth", at=(240, 60), sight=120)
    frame = screen.settled()
    assert (frame[60, 300], frame[60, 270]) == (BLACK, near(GROUND))
    screen.view.forget()
    screen.view.focus = (300, 340)
    screen.frame()
    screen.view.forget()
    frame = screen.settled()
    assert (at(screen, frame, 300, 170), at(screen, frame, 276, 170)) == (near(STONE), BLACK)


def test_a_wall_across_pieces_and_regions_has_no_seam(publish, show):
    publish([(0, 100), (3000, 200), (3000, 300), (0, 200)], size=(3000, 400))
    screen = show(fog="smooth", at=(1900, 330), sight=170)
    line = screen.settled()[150]
    assert at(screen, screen.frame(), 1900, 180) == near(STONE)
    assert line.min() == 0 and np.abs(np.diff(line, axis=0)).max() < 12
    screen.view.fog, screen.view.occluders, screen.actors = "off", "solid", [actor(screen, 2043, 250)]
    assert np.abs(screen.settled() - screen.frame(draw=screen.view.draw_ground)).max() <= 1
