"""A small adventure in pygame: a party, monsters, doors, portals, a cut-scene and a save slot.

Hold the mouse button to walk. E works a door, C looks at the nearest portal, F5 saves and F9 loads.
"""

import sys

import pygame

import fogwalk

HERO, PARTY = [0], [1, 2]
REACH, SIGHT, CHASE = 60, 260, 400  # px, at scale 1
WOOD = 130, 80, 40


def figure(colour):
    surface = pygame.Surface((24, 40), pygame.SRCALPHA)
    pygame.draw.ellipse(surface, colour, surface.get_rect())
    pygame.draw.ellipse(surface, "black", surface.get_rect(), 2)
    return surface


class Adventure:
    def __init__(self, view):
        self.view, self.slot = view, None
        self.figures = figure((255, 200, 60)), figure((70, 150, 255)), figure((240, 70, 50))
        view.push_handlers(self)

    def on_open(self, world):
        """Each map has a new world, so all that walks in it is made anew, wherever the view has put the player."""
        scale, start = self.view.scale, self.view.focus
        lairs = [marker.at for marker in world.manifest.markers if marker.kind in ("slime", "bat")]
        self.monsters = list(range(10, 10 + len(lairs)))
        self.hero = fogwalk.Walker(world.walls, start, 250 * scale, radius=6 * scale)
        self.crowd = fogwalk.Crowd(world.walls)
        self.crowd.place(HERO + PARTY, start, 8 * scale, 250 * scale)
        self.crowd.place(self.monsters, lairs, 8 * scale, 120 * scale)

    def on_key(self, key):
        view, world, at = self.view, self.view.world, self.hero.position
        if key == pygame.K_e:
            for door in world.manifest.doors:
                if 0 < door.rect.distance(at) < REACH * view.scale:
                    world.set_door(door, closed=not world.is_closed(door))
        elif key == pygame.K_c and world.manifest.portals:
            portal = min(world.manifest.portals, key=lambda each: each.rect.distance(at))
            view.camera_at = None if view.camera_at else portal.rect.centre
            view.reveal(portal.rect.centre, SIGHT * view.scale)
        elif key == pygame.K_F5:
            self.slot = view.export_progress(), view.map_id, at
        elif key == pygame.K_F9 and self.slot:
            progress, map_id, at = self.slot
            view.vision.remove(view.vision.ids)
            view.import_progress(progress)
            view.open(map_id, at)

    def update(self, dt):
        view, world, hero, crowd = self.view, self.view.world, self.hero, self.crowd
        if pygame.mouse.get_pressed()[0] or pygame.mouse.get_just_pressed()[0]:
            hero.walk_to(view.camera.to_map(pygame.mouse.get_pos()))
        start = hero.position
        hero.update(dt)
        view.focus, view.path = hero.position, hero.path

        crowd.place(HERO, hero.position)
        crowd.send(PARTY, hero.position, within=REACH * view.scale)
        for monster, place in zip(self.monsters, crowd.positions(self.monsters), strict=True):
            if pygame.Vector2(*place).distance_to(hero.position) < CHASE * view.scale:
                crowd.send([monster], hero.position)
        crowd.update(dt)
        view.vision.place(PARTY, world.cells_at(crowd.positions(PARTY)), SIGHT * view.scale / world.manifest.cell)
        if portal := world.portal_entered(start, hero.position):
            view.enter(portal)

    def draw(self):
        view, world, size = self.view, self.view.world, (24 * self.view.scale, 40 * self.view.scale)
        view.draw_ground()
        for door in world.manifest.doors:
            if world.is_closed(door) and door.rect.overlaps(view.camera.view):
                self.draw_door(door)
        view.draw_fog()
        actors = []
        for ids, surface in zip((HERO, PARTY, self.monsters), self.figures, strict=True):
            actors += [fogwalk.Actor.of(surface, feet, size, fades=ids is HERO) for feet in self.crowd.positions(ids)]
        view.draw_actors(actors)
        view.draw_minimap(*view.minimap_in(1030, 10, 240, 180).box)

    def draw_door(self, door):
        camera, (x, y, width, height) = self.view.camera, door.area
        corners = door.line or [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        points = [pygame.Vector2(camera.to_window(corner)) for corner in corners]
        box = fogwalk.Rect.around(points).grown(8)
        surface = pygame.Surface(box[2:], pygame.SRCALPHA)
        pygame.draw.polygon(surface, WOOD, [point - box[:2] for point in points], 12 if door.line else 0)
        self.view.blit(surface, box)


pygame.init()
screen, clock = pygame.display.set_mode((1280, 720), pygame.OPENGL | pygame.DOUBLEBUF), pygame.time.Clock()
with fogwalk.MapView(screen, sys.argv[1], sight=None, zoom=None) as view:
    game = Adventure(view)
    while True:
        dt, events = min(clock.tick(60) / 1000, 0.1), pygame.event.get()
        if any(event.type == pygame.QUIT for event in events):
            break
        for event in events:
            if event.type == pygame.KEYDOWN and view.world:
                game.on_key(event.key)
        if view.world:
            game.update(dt)
        view.update(dt)
        if view.world:
            game.draw()
        else:
            view.draw()
        pygame.display.flip()
