"""A 1280x720 frame of the demo's town in a real window: pygame's with Surfaces, beside pyglet's with sprites.

Each library has a process of its own and its default options. A frame is updated, and drawn until GL finishes.
"""

import subprocess
import sys
import time
from collections import defaultdict
from itertools import product

import numpy as np

from tests.benchmarks.report import heading, row
from tests.support import ROOT, xvfb

SIZE, TOWN = (1280, 720), (2100, 2180)
ROUNDS, FRAMES = 8, 20  # The scenes take turns, so that none has the warming up to itself.
ART = ROOT / "client/fogwalk/viewer/art/slime.png"
SCENES = {
    "a hero": (1, False),
    "200 monsters": (200, False),
    "2,000 monsters": (2000, False),
    "a changing HUD": (1, True),
}


def in_pygame(fogwalk):
    import pygame

    pygame.font.init()
    view = fogwalk.MapView(pygame.display.set_mode(SIZE, pygame.OPENGL | pygame.DOUBLEBUF), ROOT / "res", at=TOWN)
    art, font = pygame.transform.smoothscale(pygame.image.load(ART).convert_alpha(), (32, 32)), pygame.Font(size=32)
    hud = pygame.Surface(SIZE, pygame.SRCALPHA)

    def draw_hud(text):
        hud.fill((0, 0, 0, 0))
        hud.blit(font.render(text, True, "white"), (20, 20))
        view.blit(hud)

    return view, lambda feet: fogwalk.Actor.of(art, feet), draw_hud


def in_pyglet(fogwalk):
    import pyglet

    view = fogwalk.MapView(pyglet.window.Window(*SIZE), ROOT / "res", at=TOWN)
    sprite, label = pyglet.sprite.Sprite(pyglet.image.load(str(ART))), pyglet.text.Label(x=20, y=680, font_size=18)
    sprite.width = sprite.height = 32

    def actor(feet):
        def draw(opacity):
            sprite.position = *view.camera.to_window((feet[0] - 16, feet[1])), 0
            sprite.opacity = int(255 * opacity)
            sprite.draw()

        return fogwalk.Actor.at(feet, (32, 32), draw)

    def draw_hud(text):
        label.text = text
        label.draw()

    return view, actor, draw_hud


def measure(library):
    import fogwalk
    from fogwalk.drawing.opengl import gl

    view, actor, draw_hud = globals()[library](fogwalk)
    while not view.is_sharp or view.stats.in_flight:
        view.update(1 / 60)
    around = TOWN + np.random.default_rng(0).uniform(-340, 340, (50_000, 2))
    places, times = around[view.is_visible(around)].tolist(), defaultdict(list)
    for _, (name, (count, has_hud)) in product(range(ROUNDS), SCENES.items()):
        for frame in range(FRAMES):
            started = time.perf_counter()
            view.focus = TOWN[0] + frame, TOWN[1]
            view.update(1 / 60)
            view.draw([actor(feet) for feet in places[:count]])
            if has_hud:
                draw_hud(f"Gold: {len(times[name])}")
            gl.glFinish()
            times[name].append(time.perf_counter() - started)
    print(*(np.median(each) * 1000 for each in times.values()))
    view.close()


def main():
    with xvfb() as env:
        commands = ([sys.executable, "-m", __spec__.name, library] for library in ("in_pygame", "in_pyglet"))
        outputs = [subprocess.check_output(command, env=env).split()[-len(SCENES) :] for command in commands]
    heading("Frame in a window, median ms", "pygame", "pyglet", "ratio")
    for name, ours, theirs in zip(SCENES, *np.array(outputs, float), strict=True):
        row(name, ours, theirs, ours / theirs)


if __name__ == "__main__":
    measure(sys.argv[1]) if sys.argv[1:] else main()
