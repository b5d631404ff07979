"""pygame Surfaces on the GPU.

A Surface does not say when it has changed, so each is known by a hash of its pixels. One that a game makes anew
for every frame, by flipping a sprite or rendering a label, is then uploaded only once too.
"""

import math
from collections.abc import Hashable

import numpy as np
import pygame
from xxhash import xxh3_128_intdigest

from fogwalk_format.pictures import Pixels

from .atlas import Atlas, Place

SPARE = 32 * 2**20  # bytes of pictures that are kept though no longer drawn, such as an animation's other frames
RGBA = pygame.Surface((1, 1), pygame.SRCALPHA, 32, (0xFF, 0xFF00, 0xFF0000, 0xFF000000))


class SurfacePictures:
    def __init__(self) -> None:
        self._atlas = Atlas()
        self._places: dict[Hashable, Place | None] = {}
        self._in_use: dict[Hashable, int] = {}

    def place_of(self, surface: pygame.Surface, level: int = 0) -> Place | None:
        """Where it is, halved `level` times. None if it is wholly transparent."""
        if 0 in surface.size:
            return None
        key = _fingerprint(surface), level
        if key not in self._places:
            pixels = _premultiplied(surface, level)
            self._places[key] = self._atlas.add(pixels, (pixels.shape[1], pixels.shape[0])) if pixels.any() else None
        self._in_use[key] = 4 * surface.width * surface.height // 4**level
        return self._places[key]

    def next_frame(self) -> None:
        """Start afresh once the atlas is mostly pictures of the past."""
        if self._atlas.nbytes > SPARE + 4 * sum(self._in_use.values()):
            self.delete()
        self._in_use.clear()

    def delete(self) -> None:
        self._places.clear()
        for page in list(self._atlas.pages):
            self._atlas.drop(page)


def _fingerprint(surface: pygame.Surface) -> Hashable:
    own = surface.copy() if surface.get_parent() else surface  # A subsurface's buffer has its neighbours' pixels too.
    palette = tuple(map(int, surface.get_palette())) if surface.get_bytesize() == 1 else ()
    content = xxh3_128_intdigest(own.get_buffer().raw)
    return content, surface.size, surface.get_masks(), surface.get_colorkey(), palette


def _premultiplied(surface: pygame.Surface, level: int) -> Pixels:
    picture = surface.convert(RGBA).premul_alpha()  # Converting turns a colour key into alpha.
    if level:
        picture = pygame.transform.smoothscale(picture, [math.ceil(side / 2**level) for side in picture.size])
    return np.frombuffer(picture.get_buffer().raw, np.uint8).reshape(picture.height, picture.width, 4)
