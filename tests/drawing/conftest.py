import gc
from contextlib import ExitStack, closing

import numpy as np
import pytest

from tests.support import wait_until


class Screen:
    """A MapView, and the window in which it draws. The window can pretend to be smaller, or HiDPI."""

    def __init__(self, window, url, map_id, density, **options):
        from fogwalk import MapView

        self.window, self.pixels, self.density = window, window.get_framebuffer_size(), density
        self.actors, self.events = [], []
        self.view = MapView(self, url, map_id, **options)
        self.view.push_handlers(
            on_open=lambda world: self.events.append("open"),
            on_ready=lambda: self.events.append("ready"),
            on_error=lambda error, vital: self.events.append(error),
        )

    def get_framebuffer_size(self):
        return self.pixels

    def get_size(self):
        return tuple(round(side / self.density) for side in self.pixels)

    def frame(self, dt=0.05, draw=None):
        """Draw over magenta, so that any gap shows, and return the pixels."""
        from pyglet import gl

        from fogwalk.drawing.gpu import read_pixels

        self.window.switch_to()
        gl.glViewport(0, 0, *self.pixels)
        gl.glClearColor(1, 0, 1, 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        self.view.update(dt)
        (draw or (lambda: self.view.draw(self.actors)))()
        return read_pixels(self.pixels)[..., :3].astype(np.int16)

    def until(self, condition, each=lambda frame: None, dt=0.05):
        """Draw until a condition holds, passing every frame to `each`, and return the last."""

        def drawn():
            self.last = self.frame(dt)
            each(self.last)
            return condition()

        wait_until(drawn)
        return self.last

    def sharp(self, each=lambda frame: None):
        return self.until(lambda: self.view.is_sharp, each)

    def settled(self):
        self.sharp()
        return self.frame(dt=60)

    def idle(self):
        """Draw until the loader has all that it wants, and a frame has asked it for no more."""
        feed, looks = self.view._feed, [False]
        loader = feed._loader

        def is_resting():
            alarms = loader._replan._handle, loader._pool._alarm._handle
            return not (any(alarms) or loader.stats.in_flight or loader.decoder._task)

        def rests_again():
            looks.append(self.view.is_sharp and feed._thread.call(is_resting))
            return all(looks[-2:])

        return self.until(rests_again)


@pytest.fixture
def show(new_window, tile_server, no_stalls):
    with ExitStack() as stack:

        def screen_for(map_id="test", size=(640, 360), density=1, url=None, fog="off", **options):
            screen = Screen(new_window(size), url or tile_server.url, map_id, density, fog=fog, **options)
            stack.enter_context(closing(screen.view))
            stack.callback(screen.window.switch_to)
            return screen

        yield screen_for


@pytest.fixture
def live_textures():
    from pyglet import gl

    def count():
        probe = gl.GLuint()
        gl.glGenTextures(1, probe)
        gl.glDeleteTextures(1, probe)
        return sum(bool(gl.glIsTexture(name)) for name in range(1, probe.value + 5000))

    gc.collect()  # Or an earlier test's textures might go between two counts.
    return count
