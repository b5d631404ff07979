"""A streamed map under fog in an Arcade game. Click to walk, or hold the button down."""

import sys

import arcade

import fogwalk


class Game(arcade.Window):
    def __init__(self, url):
        super().__init__(1280, 720, "Fogwalk in Arcade")
        self.map = fogwalk.MapView(self, url)
        self.map.push_handlers(on_open=self.on_map_open)
        self.walker = self.pointer = None
        self.hero = arcade.SpriteCircle(10, (255, 200, 60))

    def on_map_open(self, world):
        self.walker = fogwalk.Walker(world.walls, self.map.focus, speed=250, radius=10)

    def on_mouse_press(self, x, y, button, modifiers):
        if self.walker:
            self.walker.walk_to(self.map.camera.to_map((x, y)))
            self.pointer = x, y

    def on_mouse_drag(self, x, y, dx, dy, buttons, modifiers):
        self.pointer = x, y

    def on_mouse_release(self, x, y, button, modifiers):
        self.pointer = None

    def on_update(self, dt):
        if self.walker:
            if self.pointer:
                self.walker.walk_to(self.map.camera.to_map(self.pointer))
            self.walker.update(dt)
            self.map.focus, self.map.path = self.walker.position, self.walker.path
        self.map.update(dt)

    def on_draw(self):
        self.map.draw([fogwalk.Actor.at(self.walker.position, (20, 20), self.draw_hero)] if self.walker else [])

    def draw_hero(self, opacity):
        self.hero.center_x, self.hero.bottom = self.map.camera.to_window(self.walker.position)
        self.hero.alpha = int(255 * opacity)
        arcade.draw_sprite(self.hero)

    def close(self):
        self.map.close()
        super().close()


Game(sys.argv[1]).run()
