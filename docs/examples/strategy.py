"""A thousand units in two teams, with each team's view of the map side by side."""

import sys

import numpy as np
import pyglet

import fogwalk

UNITS, SPEED, SIGHT = 1000, 40, 12  # px a second; cells
COLOURS = [(90, 170, 255), (255, 90, 70)]

window = pyglet.window.Window(1280, 720)
half = window.width // 2 - 2, window.height
views = [fogwalk.MapView(window, sys.argv[1], sight=0, viewport=(x, 0, *half)) for x in (0, window.width - half[0])]
dice = np.random.default_rng(1)
teams = np.arange(UNITS) % 2
places, headings = np.zeros((UNITS, 2)), dice.normal(size=(UNITS, 2))
batch = pyglet.graphics.Batch()
dots = [pyglet.shapes.Rectangle(0, 0, 4, 4, color=COLOURS[team], batch=batch) for team in teams]


def muster(world):
    """Each team starts on free ground to its own side of the spawn."""
    for team in (0, 1):
        spots = dice.normal(np.add(world.manifest.spawn, (800 * team - 400, 0)), 300, (100 * UNITS, 2))
        places[teams == team] = dice.choice(spots[world.walls.can_walk(spots)], UNITS // 2)


def march(walls, dt):
    ahead = places + headings * SPEED * min(dt, 0.05)
    free = walls.can_walk(ahead)
    places[free], headings[~free] = ahead[free], dice.normal(size=(np.sum(~free), 2))


def draw(team, view):
    view.draw_ground()
    shown = view.is_visible(places)
    for dot, x, y, is_shown in zip(dots, *view.camera.to_window(places.T), shown, strict=True):
        dot.position = (x, y) if is_shown else (-9, -9)
    with view.clipped():
        batch.draw()
    view.draw_fog()
    view.draw_actors()


@window.event
def on_refresh(dt):
    window.clear()
    if views[0].world:
        march(views[0].world.walls, dt)
    for team, view in enumerate(views):
        if view.vision and views[0].world:
            ours = np.flatnonzero(teams == team)
            view.vision.place(ours, places[ours, ::-1].astype(int) // view.manifest.cell, SIGHT)
        view.update(dt)
        draw(team, view)


for view in views:
    view.zoom = 0.35
    window.push_handlers(on_close=view.close)
views[0].push_handlers(on_open=muster)
pyglet.app.run()
