"""Draws a pygame game's own Surfaces, as actors and as a HUD, in as few draws as their order allows."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby

import numpy as np
import pygame

from fogwalk_format.errors import expect
from fogwalk_format.geometry import Point, Rect, Tiling

from ..world import Camera, Screen
from . import shaders
from .actors import Actor
from .arrays import Boxes, Floats, boxes_of
from .atlas import Page, Place
from .batches import ATTRIBUTES, CORNERS
from .gpu import Painter, Vertices
from .occluders import Step
from .surface_pictures import SurfacePictures

TILE = 144, 144  # A HUD is cut up, so that only what changed is uploaded, and its empty parts are never drawn.


class SurfaceLayer:
    def __init__(self, painter: Painter) -> None:
        self._painter = painter
        self.pictures = SurfacePictures()
        self._actors, self._hud = Vertices(*ATTRIBUTES), Vertices(*ATTRIBUTES)  # An actor's function may blit.

    def batched(self, camera: Camera, steps: list[Step], *, pixel_art: bool) -> list[Step]:
        """The same steps, with each run of Surfaces turned into one actor that draws them all."""
        shown = [(actor.surface, actor.body, step.opacity) for step in steps for actor in step.actors if actor.surface]
        surfaces, bodies, opacities = zip(*shown, strict=True)
        boxes = _on_whole_pixels(camera, boxes_of(list(bodies)))
        sizes = np.array([surface.size for surface in surfaces]).T
        shrinking = sizes / np.maximum(boxes[2:] - boxes[:2], 1)
        levels = np.log2(shrinking.min(axis=0).clip(1)).astype(int).tolist()
        with self._painter.painting(camera.whole):
            places = list(map(cache(self.pictures.place_of), surfaces, levels))
        alphas = np.array([_alpha(surface) for surface in surfaces]) * opacities
        self._actors.write(_vertices(boxes / np.tile(camera.screen.pixels, 2)[:, None], places, alphas))

        is_exact = np.allclose(shrinking, 1)
        shader = shaders.SQUARE_PIXELS + shaders.ITEM if pixel_art and not is_exact else shaders.ITEM

        def draw(first: int, stop: int, _: float) -> None:
            self._draw(self._actors, places, first, stop, shader, smooth=not is_exact)

        done, batched = 0, []
        for step in steps:
            actors = []
            for is_surface, group in groupby(step.actors, lambda actor: actor.surface is not None):
                run = list(group)
                if is_surface:
                    actors.append(Actor(run[0].body, partial(draw, done, done + len(run))))
                    done += len(run)
                else:
                    actors += run
            batched.append(step._replace(actors=actors))
        return batched

    def blit(self, screen: Screen, surface: pygame.Surface, corner: Point, opacity: float) -> None:
        """The corner is its top left, in window units from the window's."""
        expect("what is blitted", surface, pygame.Surface)
        left, top = int(corner[0]), int(corner[1])  # As pygame rounds.
        rects = _tiles_to_draw(surface, Rect(-left, -top, *screen.size))
        with self._painter.painting(screen.viewport):
            places = [self.pictures.place_of(surface.subsurface(rect)) for rect in rects]
        boxes = (boxes_of(rects) + np.tile((left, top), 2)[:, None]) / np.tile(screen.size, 2)[:, None]
        self._hud.write(_vertices(boxes, places, np.full(len(rects), _alpha(surface) * opacity)))
        self._draw(self._hud, places, 0, len(places), shaders.ITEM, smooth=screen.density % 1 > 0)

    def delete(self) -> None:
        self.pictures.delete()
        self._actors.delete()
        self._hud.delete()

    def _draw(
        self, vertices: Vertices, places: list[Place | None], first: int, stop: int, shader: str, *, smooth: bool
    ) -> None:
        with self._painter.painting(Rect(0, 0, 1, 1)):
            for page, start, end in _runs(places, first, stop):
                page.texture.bind(smooth=smooth)
                self._painter.draw_quads(shader, vertices, start, end)


def _tiles_to_draw(surface: pygame.Surface, window: Rect) -> list[Rect]:
    """Those in the window, bar any whose alpha is all 0. That is far quicker to tell than whether one has changed."""
    tiles = Tiling(surface.size, TILE)
    block, alpha = tiles.under(window), surface.get_masks()[3]
    if not alpha or max(block.shape) < 2:
        return list(map(tiles.rect, block.cells()))
    pixels = pygame.surfarray.pixels2d(surface).T
    rects = []
    for row in range(block.rows.start, block.rows.stop):
        columns = np.bitwise_or.reduce(pixels[row * TILE[1] : (row + 1) * TILE[1]])
        shows = np.bitwise_or.reduceat(columns, range(0, surface.width, TILE[0])) & alpha
        rects += [tiles.rect((row, col)) for col in range(block.cols.start, block.cols.stop) if shows[col]]
    return rects


def _on_whole_pixels(camera: Camera, bodies: Boxes) -> Boxes:
    """In screen pixels from the window's top left. Feet are rounded as the camera is, so that the player is steady."""
    left, top, right, bottom = (bodies - np.tile(camera.whole[:2], 2)[:, None]) * camera.scale
    width, height = right - left, bottom - top
    x = np.floor(left + width / 2 + 1e-6) - np.floor(width / 2 + 1e-6)
    y = np.floor(bottom + 1e-6)
    return np.array([x, y - height, x + width, y])


def _vertices(boxes: Boxes, places: list[Place | None], opacities: Floats) -> Floats:
    """For shaders.QUADS, with no fog. The boxes are in shares of the window."""
    sources = boxes_of([Rect(*place.shares) if place else Rect(0, 0, 0, 0) for place in places])
    corners = [[0, 1], [0, 3], [2, 1], [2, 3]]
    vertices = np.zeros((len(places), 4, sum(ATTRIBUTES)))
    vertices[..., :2] = boxes.T[:, corners]
    vertices[..., 2:4] = sources.T[:, corners]
    vertices[..., 8] = opacities[:, None]
    return vertices.take(CORNERS, axis=1)


def _runs(places: list[Place | None], first: int, stop: int) -> Iterator[tuple[Page, int, int]]:
    """The stretches of these places that share a page."""
    for page, run in groupby(places[first:stop], lambda place: place.page if place else None):
        end = first + len(list(run))
        if page:
            yield page, first, end
        first = end


def _alpha(surface: pygame.Surface) -> float:
    alpha = surface.get_alpha()
    return 1 if alpha is None else alpha / 255
