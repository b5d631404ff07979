"""An army under fog, and raiders who roam in it.

Drag to select, and right-click the map or the minimap to send. The arrows, the wheel and the minimap move the camera.
"""

import sys

import numpy as np
import pyglet
from pyglet import shapes
from pyglet.window import key, mouse

import fogwalk

OURS, RAIDERS, EVERYONE = np.arange(120), np.arange(120, 200), np.arange(200)
RADIUS, SPEED, SIGHT, SCROLL = 8, 130, 300, 900  # px, or px a second
BLUE, WHITE, RED, DARK = (70, 150, 255), (225, 240, 255), (240, 70, 50), (15, 15, 25)


class Battle:
    def __init__(self, window, source):
        self.window, self.keys = window, key.KeyStateHandler()
        self.view = fogwalk.MapView(window, source, sight=0)
        self.view.zoom = 0.8
        self.view.push_handlers(on_open=self.muster)
        self.crowd = self.minimap = self.drag = None
        self.selected, self.dice = OURS[:0], np.random.default_rng(1)
        self.field, self.overlay = pyglet.graphics.Batch(), pyglet.graphics.Batch()
        self.rims = [shapes.Circle(0, 0, RADIUS, 14, DARK, batch=self.field) for _ in EVERYONE]
        self.bodies = [shapes.Circle(0, 0, RADIUS, 14, batch=self.field) for _ in EVERYONE]
        self.dots = [
            shapes.Rectangle(0, 0, 2, 2, BLUE if each in OURS else RED, batch=self.overlay) for each in EVERYONE
        ]
        window.push_handlers(self.keys, self)

    def muster(self, world):
        self.view.camera_at = spawn = world.manifest.spawn
        self.crowd = fogwalk.Crowd(world.walls)
        self.crowd.place(OURS, self.dice.normal(spawn, 90, (len(OURS), 2)), RADIUS, SPEED)
        for band in np.split(RAIDERS, 4):
            camp = self.dice.normal(spawn, 500)
            self.crowd.place(band, self.dice.normal(camp, 30, (len(band), 2)), RADIUS, SPEED / 2)

    def march(self, dt):
        view, keys = self.view, self.keys
        for band in np.split(RAIDERS, 4):
            if not self.crowd.is_walking(band).any():
                self.crowd.send(band, self.dice.normal(view.manifest.spawn, 700))
        self.crowd.update(min(dt, 0.1))
        view.vision.place(OURS, view.world.cells_at(self.crowd.positions(OURS)), min(SIGHT / view.manifest.cell, 128))
        if any(scroll := (keys[key.RIGHT] - keys[key.LEFT], keys[key.DOWN] - keys[key.UP])):
            view.camera_at = view.camera.view.centre + np.multiply(scroll, SCROLL * dt / view.zoom)

    def on_refresh(self, dt):
        view = self.view
        if self.crowd:
            self.march(dt)
        view.update(dt)
        view.draw_ground()
        view.draw_fog()
        if self.crowd:
            self.minimap = view.minimap_in(self.window.width - 250, 10, 240, 180)
            self.arrange(self.crowd.positions(EVERYONE))
            self.field.draw()
        view.draw_actors()
        if self.crowd:
            shapes.Rectangle(*self.minimap.box.grown(2), (190, 165, 110)).draw()
            view.draw_minimap(*self.minimap.box)
            self.overlay.draw()
            shapes.Box(*self.minimap.outline(view.camera.view), color=WHITE).draw()
        if self.drag:
            shapes.Box(*fogwalk.Rect.around(self.drag), color=WHITE).draw()

    def arrange(self, places):
        camera, is_seen, is_selected = self.view.camera, self.view.is_visible(places), np.isin(EVERYONE, self.selected)
        for unit, place in enumerate(places.tolist()):
            rim, body, dot = self.rims[unit], self.bodies[unit], self.dots[unit]
            rim.position = body.position = camera.to_window(place) if is_seen[unit] else (-99, -99)
            dot.position = self.minimap.to_window(place) if is_seen[unit] else (-99, -99)
            body.color = WHITE if is_selected[unit] else dot.color
            if rim.radius != RADIUS * camera.zoom:
                rim.radius, body.radius = RADIUS * camera.zoom, 0.8 * RADIUS * camera.zoom

    def on_mouse_press(self, x, y, button, modifiers):
        if not self.minimap:
            return
        on_minimap = self.minimap.box.contains((x, y))
        place = (self.minimap if on_minimap else self.view.camera).to_map((x, y))
        if button == mouse.RIGHT:
            self.crowd.send(self.selected, place)
        elif on_minimap:
            self.view.camera_at = place
        else:
            self.drag = [(x, y), (x, y)]

    def on_mouse_drag(self, x, y, dx, dy, buttons, modifiers):
        if self.drag:
            self.drag[1] = x, y
        else:
            self.on_mouse_press(x, y, buttons, modifiers)

    def on_mouse_release(self, x, y, button, modifiers):
        if self.drag:
            area = fogwalk.Rect.around(map(self.view.camera.to_map, self.drag)).grown(RADIUS)
            self.selected, self.drag = OURS[[area.contains(place) for place in self.crowd.positions(OURS)]], None

    def on_mouse_scroll(self, x, y, scroll_x, scroll_y):
        self.view.zoom_by(1.2**scroll_y)

    def on_close(self):
        self.view.close()


battle = Battle(pyglet.window.Window(1280, 720, "Strategy"), sys.argv[1])
pyglet.app.run()
