"""A 1280x720 frame of the demo, beside the same scene as plain pyglet sprites.

The two take turns frame by frame in one window, and each is timed until GL has finished. Both need the
update (sight, the fog picture and uploads) and the HUD, so the last column adds those to each side.
"""

import time
from contextlib import closing

import numpy as np
import pyglet

from fogwalk.testing import TileServer
from fogwalk.viewer.window import open_window
from tests.benchmarks.report import heading, row
from tests.support import ROOT

FRAMES = 240
SCENES = {
    "town, on arrival": ((2100, 2180), False),
    "town, explored": ((2100, 2180), True),
    "open country, explored": ((3300, 1700), True),
}


def image_of(pixels):
    return pyglet.image.ImageData(pixels.shape[1], pixels.shape[0], "RGBA", pixels[::-1].tobytes())


class Sprites:
    """What one would write first: a batch with a sprite for each thing in view, and a camera matrix."""

    def __init__(self, window, game):
        self.window, self.game, self.scene = window, game, game.view._scene
        self.edition, self.batch, self.shown = self.scene.edition, pyglet.graphics.Batch(), {}
        self.textures = {}
        self.bounds = self.edition.pyramid.bounds
        self.mini = self.sprite(self.texture(self.edition.mini), self.bounds, 0, self.batch)
        self.fog = self.sprite(image_of(self.fog_pixels()).get_texture(), self.bounds, 0, None)

    def texture(self, file):
        if file.path not in self.textures:
            self.textures[file.path] = image_of(self.edition.get(file)).get_texture()
        return self.textures[file.path]

    def sprite(self, texture, rect, order, batch):
        sprite = pyglet.sprite.Sprite(texture, rect.x, -rect.bottom, batch=batch, group=pyglet.graphics.Group(order))
        sprite.width, sprite.height = rect.width, rect.height
        return sprite

    def fog_pixels(self, block=np.s_[:, :]):
        return self.scene.fog._picture.pixels(block)

    def prepare(self):
        view, edition = self.game.view.camera.view, self.edition
        things = {each: (edition.chunk(each), edition.pyramid.rect(each), 1) for each in edition.pyramid.under(view, 0)}
        things |= {
            each: (edition.item(each.item), each.rect, 2 + each.foot)
            for each in edition.get(edition.occluders).within(view)
        }
        for key in self.shown.keys() - things.keys():
            self.shown.pop(key).delete()
        for key, (file, rect, order) in things.items():
            if key not in self.shown and edition.get(file) is not None:
                self.shown[key] = self.sprite(self.texture(file), rect, order, self.batch)
        block = edition.manifest.cells.under(view)
        patch = image_of(self.fog_pixels(block))
        self.fog.image.blit_into(patch, block.cols.start, self.fog.image.height - block.rows.stop, 0)

    def draw(self):
        view = self.game.view
        following = pyglet.math.Mat4.from_translation(pyglet.math.Vec3(-view.camera.view.x, view.camera.view.bottom, 0))
        self.window.clear()
        self.window.view = following
        self.batch.draw()
        self.window.view = pyglet.math.Mat4()
        for actor in self.game.actors():
            if view.is_visible(actor.feet):
                actor.draw(1)
        self.window.view = following
        self.fog.draw()
        self.window.view = pyglet.math.Mat4()


def timed(*steps):
    started = time.perf_counter()
    for step in steps:
        step()
    pyglet.gl.glFinish()
    return (time.perf_counter() - started) * 1000


def measure(window, url, start, explored):
    from fogwalk import MapView, Streaming
    from fogwalk.viewer.game import Game
    from fogwalk.viewer.hud import Hud

    view = MapView(window, url, "vale", at=start, streaming=Streaming(cache_dir=None, radius=3))
    with closing(Game(view)) as game:
        while not view.is_sharp or view.stats.in_flight:
            game.update(1 / 60)
        if explored:
            view.vision.explore(np.ones_like(view.vision.opaque))
        game.update(9)
        hud, sprites, times = Hud(game), Sprites(window, game), []
        for frame in range(FRAMES):
            view.focus = start[0] + frame * 260 / 60, start[1]
            update, ours = timed(lambda: game.update(1 / 60)), timed(game.draw)
            sprites.prepare()
            times.append((ours, timed(sprites.draw), update + timed(lambda: hud.draw(1 / 60))))
    return np.mean(times[10:], axis=0)


def main():
    with closing(open_window((1280, 720), headless=True)) as window, TileServer(ROOT / "res") as server:
        heading(
            f"Frame, mean ms ({pyglet.gl.gl_info.get_renderer()[:24]})", "Fogwalk", "sprites", "ratio", "all included"
        )
        for name, scene in SCENES.items():
            ours, theirs, rest = measure(window, server.url, *scene)
            row(name, ours, theirs, ours / theirs, (ours + rest) / (theirs + rest))


if __name__ == "__main__":
    main()
