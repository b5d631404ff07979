"""A streamed map under fog in a pyglet game. Arrow keys walk."""

import sys

import pyglet
from pyglet.window import key

import fogwalk

window = pyglet.window.Window(1280, 720)
window.push_handlers(keys := key.KeyStateHandler())
view = fogwalk.MapView(window, sys.argv[1])
hero = pyglet.shapes.Circle(0, 0, 10, color=(255, 200, 60))


@window.event
def on_refresh(dt):
    if view.world:
        step = (keys[key.RIGHT] - keys[key.LEFT]) * 250 * dt, (keys[key.DOWN] - keys[key.UP]) * 250 * dt
        view.focus = view.world.walls.slide(view.focus, step)
    view.update(dt)
    view.draw([fogwalk.Actor.at(view.focus, (20, 20), draw_hero)] if view.world else [])


def draw_hero(opacity):
    hero.position, hero.opacity = view.camera.to_window((view.focus[0], view.focus[1] - 10)), int(255 * opacity)
    hero.radius = 10 * view.camera.zoom
    hero.draw()


window.push_handlers(on_close=view.close)
pyglet.app.run()
