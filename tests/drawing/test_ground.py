import threading

import numpy as np
import pytest
from PIL import Image

from fogwalk import ChunkState, Damaged, Streaming
from fogwalk.testing import Status
from tests.support import JPEG_ERROR, difference, picture, solid, stitched, wait_until

RED, BLUE = (200, 0, 0), (0, 0, 200)


def sampled(pixels, view, size, shrink=1):
    """The view as one uncut texture would give it, with linear filtering."""
    result = pixels.astype(float)
    for axis in (0, 1):
        start, extent, count = view[1 - axis] / shrink, view[3 - axis] / shrink, size[1 - axis]
        at = np.clip(start + (np.arange(count) + 0.5) * extent / count - 0.5, 0, result.shape[axis] - 1)
        share = np.expand_dims(at % 1, (1 - axis, 2))
        result = result.take(at.astype(int), axis) * (1 - share) + result.take(np.ceil(at).astype(int), axis) * share
    return result


def noise(size):
    return np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), np.uint8)


def test_at_true_size_every_pixel_is_the_chunks_own_wherever_the_camera_goes(tile_server, show):
    tile_server.add_map(size=(2452, 1600))
    truth, screen = stitched(tile_server.res / "map/test"), show()
    for screen.view.focus in [(0, 0), (500, 300), (820.4, 480.6), (1500, 900), (2452, 1600), (1999.5, 20), (0, 0)]:
        frame = screen.sharp()
        x, y = map(int, screen.view.camera.view[:2])
        assert np.array_equal(frame, truth[y : y + 360, x : x + 640])


@pytest.mark.parametrize(
    ("zoom", "density"), [(0.75, 1), (1.1, 1), (1.5, 1), (4, 1), (1, 1.25), (1, 2), (0.5, 1), (0.3, 1), (0.3, 2)]
)
def test_no_seams_at_any_zoom_or_density(tile_server, show, zoom, density):
    tile_server.add_map(painting=noise((2601, 1503)))
    screen = show(density=density)
    screen.view.zoom = zoom
    level = max(round(-np.log2(zoom * density)), 0)
    truth = stitched(tile_server.res / "map/test", f"z{level}" if level else "")
    for screen.view.focus in [(1000.3, 600.7), (2601, 1503), (0, 0), (1500.5, 899.5)]:
        frame = screen.sharp()
        assert np.abs(frame - sampled(truth, screen.view.camera.view, (640, 360), 2**level)).max() < 3


def test_panning_at_a_fractional_zoom_does_not_shimmer(tile_server, show):
    tile_server.add_map(painting=noise((1500, 900)))
    screen = show(at=(700, 450))
    screen.view.zoom = 0.8
    before = screen.sharp()
    screen.view.focus = (703.9, 450.2)
    assert np.abs(screen.sharp()[:, :-3].astype(int) - before[:, 3:]).max() <= 2


@pytest.mark.parametrize("size", [(500, 300), (300, 200)])
def test_a_map_smaller_than_the_view_is_centred_on_black(tile_server, show, size):
    tile_server.add_map(size=size)
    margins = [((360 - size[1]) // 2,) * 2, ((640 - size[0]) // 2,) * 2, (0, 0)]
    assert np.array_equal(show().sharp(), np.pad(stitched(tile_server.res / "map/test"), margins))


def test_a_resize_keeps_what_was_sharp_and_a_4k_window_fills(tile_server, show):
    tile_server.add_map(size=(4000, 2400))
    truth, screen = stitched(tile_server.res / "map/test"), show(size=(3840, 2160), at=(0, 0))
    screen.pixels = (400, 200)
    screen.sharp()
    screen.pixels = (3840, 2160)
    assert np.array_equal(screen.frame()[:200, :400], truth[:200, :400])
    assert np.array_equal(screen.until(lambda: screen.view.is_sharp, dt=1), truth[:2160, :3840])


def test_the_minimap_stands_in_then_chunks_fade_in_and_the_map_is_ready(tile_server, show):
    tile_server.add_map(painting=noise((1500, 900)))
    mini = picture(tile_server.res / "map/test/mini.jpg")
    with tile_server.holding("*/?/?.jpg"):
        screen = show(at=(0, 0), streaming=Streaming(radius=0))
        stretched = sampled(mini, (0, 0, 640 * mini.shape[1] / 1500, 360 * mini.shape[0] / 900), (640, 360))
        screen.until(lambda: screen.events and np.abs(screen.last - stretched).max() < 3)
        assert screen.events == ["open"]
        assert screen.view.chunk_states()[0, 0] is ChunkState.LOADING
    contrasts = []
    screen.until(lambda: "ready" in screen.events, lambda frame: contrasts.append(round(frame[:300, :500].std())), 0.02)
    assert contrasts == sorted(contrasts)
    assert len(set(contrasts)) >= 4
    assert np.array_equal(screen.last, stitched(tile_server.res / "map/test")[:360, :640])
    screen.frame()
    assert screen.events == ["open", "ready"]
    assert 0 < screen.view.stats.time_to_first_picture < screen.view.stats.time_to_sharp


def test_the_best_level_at_hand_stands_in_and_a_wide_view_loads_few_bytes(tile_server, show):
    painting = tile_server.add_map(size=(5000, 3000))
    screen = show(at=(2500, 1500))
    screen.view.zoom = 0.5
    screen.idle()
    with tile_server.holding("/map/test/?/*"):
        screen.view.zoom = 0.75
        screen.frame()
        assert not screen.view.is_sharp
        assert difference(screen.frame(0), sampled(painting, screen.view.camera.view, (640, 360))) < 2 * JPEG_ERROR
    screen.view.zoom = 0.01
    screen.idle()
    assert len({each.path for each in tile_server.requests("/map/test/?/*")}) < 20
    assert len({each.path for each in tile_server.requests("*/z3/*")}) == 4


def test_one_bad_chunk_leaves_the_minimap_there_and_the_game_running(tile_server, show):
    painting = solid(RED, (1000, 600))
    painting[::2] = BLUE
    tile_server.add_map(painting=painting, toml="pixel_art = false")
    truth = stitched(tile_server.res / "map/test")
    (tile_server.res / "map/test/0/1.jpg").write_bytes(b"not a picture")
    screen = show(at=(0, 0))
    frame = screen.until(lambda: "ready" in screen.events)
    assert np.array_equal(frame[:, :500], truth[:360, :500])
    assert difference(frame[20:300, 500:], solid((100, 0, 100), (140, 280))) < 5
    [error] = [each for each in screen.events if isinstance(each, Damaged)]
    assert "0/1.jpg" in str(error)


def test_a_chunk_that_failed_is_drawn_when_it_comes(tile_server, show):
    tile_server.add_map()
    tile_server.set_faults(Status(path="*/0/0.jpg", first=1))
    assert np.array_equal(show(at=(0, 0)).sharp(), stitched(tile_server.res / "map/test")[:360, :640])
    assert [each.status for each in tile_server.requests("*/0/0.jpg")].count(503) == 1


def test_25_chunks_at_once_are_uploaded_two_to_a_frame(tile_server, show, monkeypatch):
    from fogwalk.drawing.gpu import Texture

    tile_server.add_map(size=(2500, 1500))
    with tile_server.holding("*/?/?.jpg"):
        screen = show(size=(2500, 1500))
        screen.until(lambda: screen.events)
    wait_until(lambda: screen.view._feed.update() or screen.view.stats.time_to_sharp)
    uploads, write = [0], Texture.write

    def counted(texture, x, y, values):
        uploads[-1] += values.shape == (300, 500, 4)
        write(texture, x, y, values)

    monkeypatch.setattr(Texture, "write", counted)
    screen.sharp(lambda frame: uploads.append(0))
    assert uploads[:14] == [2] * 12 + [1, 0]


def test_the_frame_thread_decodes_nothing(tile_server, show, monkeypatch):
    tile_server.add_map()
    threads, open_image = set(), Image.open
    monkeypatch.setattr(Image, "open", lambda *a, **k: threads.add(threading.current_thread()) or open_image(*a, **k))
    show(fog="smooth").sharp()
    assert threads
    assert threading.current_thread() not in threads


@pytest.mark.parametrize("density", [1, 2])
def test_no_pixel_of_one_map_reaches_another_however_they_are_switched(tile_server, show, density):
    tile_server.add_map("red", painting=solid(RED, (1500, 900)))
    tile_server.add_map("blue", painting=solid(BLUE, (1500, 900)))
    tile_server.set_link("20mbit,2ms")
    screen = show("red", density=density, streaming=Streaming(cache_dir=None, ram_budget=0))
    for frames in [*range(12), *range(12)[::-1]]:
        name, other_channel = ("red", 2) if screen.view.map_id == "blue" else ("blue", 0)
        screen.view.open(name)
        for _ in range(frames):
            assert screen.frame(0.1)[..., other_channel].max() < 5
    assert difference(screen.sharp(), solid(RED, (640, 360))) < 2


def test_stepping_through_a_portal_is_sharp_in_the_first_frame(tile_server, show):
    tile_server.add_map("there")
    tile_server.add_map(
        toml='spawn = [20, 20]\nportal = [{ area = [900, 400, 50, 50], to = "there", arrive = [0, 0] }]'
    )
    screen = show()
    screen.idle()
    assert not tile_server.requests("/map/there/*")
    screen.view.focus = (850, 420)
    screen.idle()
    with tile_server.unplugged():
        screen.view.open("there", (0, 0))
        assert np.array_equal(screen.frame(), stitched(tile_server.res / "map/there")[:360, :640])


def test_a_republished_map_never_shows_two_versions_at_once(tile_server, show):
    tile_server.add_map(painting=solid(RED, (4000, 600)))
    screen = show(at=(0, 0))
    screen.idle()
    tile_server.add_map(painting=solid(BLUE, (4000, 600)))

    def walk_on(frame):
        assert min(frame[..., 0].max(), frame[..., 2].max()) < 5
        screen.view.focus = (min(screen.view.focus[0] + 40, 3000), 0)

    frame = screen.until(lambda: screen.events.count("ready") == 2, walk_on)
    assert difference(frame, solid(BLUE, (640, 360))) < 2
    assert screen.events == ["open", "ready"] * 2


def test_a_long_walk_zooming_and_200_map_changes_leave_textures_and_threads_flat(tile_server, show, live_textures):
    items = {f"rock{number}": solid((9, number, 9, 255), (200, 200)) for number in range(40)}
    toml = "".join(f'[[occluder]]\nitem = "{name}"\nat = [{place * 300}, 50]\n' for place, name in enumerate(items))
    tile_server.add_map(size=(12000, 900), items=items, toml=toml)
    tile_server.add_map("other", size=(500, 300))
    show("other").view.close()
    textures, threads = (live_textures(), {thread for thread in threading.enumerate() if "fogwalk" in thread.name})
    screen = show(fog="smooth", streaming=Streaming(gpu_budget=0))
    for x in range(0, 12000, 600):
        screen.view.focus, screen.view.zoom = (x, 100), (1, 0.5)[x // 600 % 2]
        screen.sharp()
        screen.frame()
        assert 3 < live_textures() - textures <= 3 + 6
    for change in range(200):
        screen.view.open(("test", "other")[change % 2])
        screen.until(lambda: screen.view.manifest, dt=1)
    assert live_textures() - textures <= 3
    screen.view.close()
    assert live_textures() == textures
    assert {thread for thread in threading.enumerate() if "fogwalk" in thread.name} == threads
