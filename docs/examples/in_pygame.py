"""A streamed map under fog in a pygame game. Arrow keys walk."""

import sys

import pygame

import fogwalk

pygame.init()
screen = pygame.display.set_mode((1280, 720), pygame.OPENGL | pygame.DOUBLEBUF | pygame.RESIZABLE)
clock, font = pygame.time.Clock(), pygame.font.Font(size=32)
hero = pygame.Surface((20, 20), pygame.SRCALPHA)
pygame.draw.circle(hero, (255, 200, 60), (10, 10), 10)

with fogwalk.MapView(screen, sys.argv[1]) as view:
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        dt, keys = clock.tick(60) / 1000, pygame.key.get_pressed()
        if view.world:
            heading = pygame.Vector2(
                keys[pygame.K_RIGHT] - keys[pygame.K_LEFT], keys[pygame.K_DOWN] - keys[pygame.K_UP]
            )
            view.focus = view.world.walls.slide(view.focus, heading * 250 * dt)
        view.update(dt)
        view.draw([fogwalk.Actor.of(hero, view.focus)] if view.world else [])
        view.blit(font.render("Arrow keys walk", True, "white"), (120, 20))
        pygame.display.flip()
