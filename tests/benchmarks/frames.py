"""A 1280x720 frame of the demo, beside the same scene as plain pyglet sprites; and crowded frames beside that one.

The two take turns frame by frame in one window, and each is timed until GL has finished. Both need the
update (sight, the fog picture and uploads) and the HUD, so "all included" adds those to each side.
"""

import time
from contextlib import closing
from tempfile import TemporaryDirectory

import numpy as np
import pyglet
from PIL import Image

from fogwalk.testing import make_map
from fogwalk.viewer.window import open_window
from tests.benchmarks.report import heading, row
from tests.old_maps import make_old_map
from tests.support import ROOT

FRAMES = 160
TOWN, COUNTRY = (2100, 2180), (3300, 1700)
SCENES = {"town, on arrival": (TOWN, False), "town, explored": (TOWN, True), "open country, explored": (COUNTRY, True)}


def image_of(pixels):
    return pyglet.image.ImageData(pixels.shape[1], pixels.shape[0], "RGBA", pixels[::-1].tobytes())


class Sprites:
    """What one would write first: a batch with a sprite for each thing in view, and a camera matrix.

    It clears nothing, sorts no actor among the occluders, and its fog is the bare grid.
    """

    def __init__(self, window, game):
        self.window, self.game, self.files = window, game, game.view.map.files
        self.batch, self.shown, self.textures, self.fog = pyglet.graphics.Batch(), {}, {}, None

    def texture(self, file):
        if file.path not in self.textures:
            self.textures[file.path] = image_of(self.files.get(file)).get_texture()
        return self.textures[file.path]

    def sprite(self, texture, rect, order, batch):
        sprite = pyglet.sprite.Sprite(texture, rect.x, -rect.bottom, batch=batch, group=pyglet.graphics.Group(order))
        sprite.width, sprite.height = rect.width, rect.height
        return sprite

    def prepare(self):
        view, files = self.game.view, self.files
        area = view.camera.view
        things = {each: (files.chunk(each), files.pyramid.rect(each), 1) for each in files.pyramid.under(area, 0)}
        things |= {each: (files.item(each.item), each.rect, 2 + each.foot) for each in files.occluders(area, 1)}
        for key in self.shown.keys() - things.keys():
            self.shown.pop(key).delete()
        for key, (file, rect, order) in things.items():
            if key not in self.shown and files.get(file) is not None:
                self.shown[key] = self.sprite(self.texture(file), rect, order, self.batch)
        block = files.manifest.cells.under(area)
        known = view.vision.sees_block(block, ever=True).astype(int) + view.vision.sees_block(block)
        colours = np.array([view.look.unexplored, view.look.unseen, (0, 0, 0, 0)], np.uint8)
        self.fog = self.sprite(image_of(colours[known]).get_texture(), area, 0, None)

    def draw(self):
        view = self.game.view
        following = pyglet.math.Mat4.from_translation(pyglet.math.Vec3(-view.camera.view.x, view.camera.view.bottom, 0))
        self.window.view = following
        self.batch.draw()
        self.window.view = pyglet.math.Mat4()
        actors = self.game.actors()
        for actor, is_visible in zip(actors, view.is_visible([actor.feet for actor in actors]), strict=True):
            if is_visible:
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


def opened(window, res, map_id, start, *, explored, zoom=1):
    from fogwalk import MapView, Streaming

    view = MapView(window, res, map_id, at=start, streaming=Streaming(cache_dir=None, radius=3))
    view.zoom = zoom
    while not view.world:
        view.update(1 / 60)
    if explored:
        view.vision.explore(np.ones_like(view.vision.opaque))
    while not view.is_sharp or view.stats.in_flight:
        view.update(1 / 60)
    view.update(9)
    return view


def walk(view, start):
    for frame in range(FRAMES):
        view.focus = start[0] + frame * 260 / 60, start[1]
        yield


def beside_sprites(window, start, explored):
    from fogwalk.viewer.game import Game
    from fogwalk.viewer.hud import Hud

    view = opened(window, ROOT / "res", "vale", start, explored=explored)
    with closing(Game(view)) as game:
        game._enter(view.world)
        hud, sprites, times = Hud(game), Sprites(window, game), []
        fog_last = view.draw_ground, lambda: view.draw_actors(game.actors()), view.draw_fog
        for _ in walk(view, start):
            update, ours = timed(lambda: game.update(1 / 60)), timed(game.draw)
            sprites.prepare()
            pyglet.gl.glFinish()
            times.append((ours, timed(sprites.draw), update + timed(lambda: hud.draw(1 / 60)), timed(*fog_last)))
    return np.mean(times[10:], axis=0)


def crowded(window, res, map_id, start, zoom=1, actors=0):
    """Update and draw. The actors are strewn over the first view and draw nothing, so that the cost is all ours."""
    from fogwalk import Actor

    with opened(window, res, map_id, start, explored=True, zoom=zoom) as view:
        x, y, width, height = view.camera.view
        places = np.random.default_rng(0).uniform((x, y), (x + width, y + height), (actors, 2))
        crowd = [Actor.at(place, (20, 40), lambda opacity: None, fades=False) for place in places.tolist()]
        return np.mean([timed(lambda: view.update(1 / 60), lambda: view.draw(crowd)) for _ in walk(view, start)][10:])


def plant_forests(res, side, trees):
    """The same one in today's format, and in format 1."""
    with Image.open(next((ROOT / "res/map/vale/item").glob("tree-0.*"))) as tree:
        items = {f"tree-{size}": np.asarray(tree.convert("RGBA").resize((size, size))) for size in (48, 64, 96)}
    dice = np.random.default_rng(0)
    kinds, corners = dice.choice(list(items), trees).tolist(), dice.integers(0, side - 48, (trees, 2)).tolist()
    places = list(zip(kinds, corners, strict=True))
    toml = "".join(f'[[occluder]]\nitem = "{item}"\nat = {at}\n' for item, at in places)
    make_map(res, "small", (side, side), items=items, toml=toml)
    make_old_map(res, "old", (side, side), items, places)


def main():
    with closing(open_window((1280, 720), headless=True)) as window, TemporaryDirectory() as res:
        title = f"Frame, mean ms ({pyglet.gl.gl_info.get_renderer()[:24]})"
        heading(title, "Fogwalk", "sprites", "ratio", "all included", "fog last")
        for name, scene in SCENES.items():
            ours, theirs, rest, fog_last = beside_sprites(window, *scene)
            row(name, ours, theirs, ours / theirs, (ours + rest) / (theirs + rest), fog_last)

        heading("Update and draw, mean ms", "Fogwalk", "of the town's")
        plant_forests(res, 5000, 100_000)
        usual = crowded(window, ROOT / "res", "vale", TOWN)
        row("town", usual, 1)
        for name, scene in {
            "town, 5,000 actors in view": (ROOT / "res", "vale", TOWN, 1, 5000),
            "the demo zoomed right out": (ROOT / "res", "vale", TOWN, 0.01),
            "the same with 5,000 actors": (ROOT / "res", "vale", TOWN, 0.01, 5000),
            "100,000 occluders, zoomed right out": (res, "small", TOWN, 0.01),
            "the same at half size": (res, "small", TOWN, 0.5),
            "the same at full size, 4,500 in view": (res, "small", TOWN, 1),
            "in format 1, zoomed right out": (res, "old", TOWN, 0.01),
            "in format 1, at half size": (res, "old", TOWN, 0.5),
        }.items():
            row(name, ours := crowded(window, *scene), ours / usual)


if __name__ == "__main__":
    main()
