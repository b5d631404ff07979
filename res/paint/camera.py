"""Turns a model into a sprite: one viewpoint and one sun for everything."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from .fields import Array, blur, fade, picture, unit
from .model import DOWN, EYE, RIGHT, Model

SCREEN = np.column_stack([RIGHT, DOWN])
SUN = unit((-0.6, 0.38, 0.78))
SUNLIGHT, SKYLIGHT = np.array([0.58, 0.53, 0.38]), np.array([0.62, 0.62, 0.68])
SHADE = np.array([0.56, 0.64, 0.77], np.float32)  # what a cast shadow leaves of the ground's colour
MARGIN = 14  # room for soft shadows and for the wall round a solid


@dataclass(frozen=True, eq=False)
class Sprite:
    """Layers of one size. The model's origin is at `anchor`."""

    colour: Array
    alpha: Array
    shadow: Array
    footprint: Array
    anchor: Array

    def image(self) -> Image.Image:
        return picture(np.dstack([self.colour, self.alpha]))


def _on_ground(positions: Array) -> Array:
    """Where on screen the shadow of each point falls."""
    return np.asarray((positions - positions[:, 2:] * (SUN / SUN[2])) @ SCREEN)


def _highest(pixels: Array, values: Array, size: Array) -> Array:
    """The greatest value that lands on each pixel."""
    buffer = np.full(size.prod(), -np.inf, values.dtype)
    x, y = pixels.astype(int).T
    np.maximum.at(buffer, y * size[0] + x, values)
    return buffer.reshape(size[::-1])


def _lit(points: Array, skyline: Array, anchor: Array) -> Array:
    """Shade points by the sun, where nothing on the skyline stands above them, and by the sky."""
    positions, normals, colours = points.transpose(1, 0, 2)
    normals = normals * np.sign(normals @ EYE)[:, None]
    lifted = positions + normals * 1.5  # or a surface would shadow itself
    x, y = (_on_ground(lifted) + anchor).astype(int).T
    taps = [skyline[y + dy, x + dx] < lifted[:, 2] + 3 for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
    sun = fade(normals @ SUN, -0.15, 0.9) * (0.15 + 0.85 * np.mean(taps, axis=0))
    sky = 0.85 + 0.22 * normals @ EYE
    light = sun[:, None] * SUNLIGHT + sky[:, None] * SKYLIGHT
    return np.asarray(colours * np.where(normals.any(axis=1, keepdims=True), light, 1))


def shoot(model: Model, outline: float = 0.3, shade: float = 1) -> Sprite:
    """Render what is above ground, supersampled. Things that crowd need less `shade`, as shadows add up."""
    points = np.concatenate(model.parts)
    points = points[points[:, 0, 2] >= 0]
    positions = points[:, 0].astype(float)
    seen, cast = positions @ SCREEN, _on_ground(positions)
    anchor = MARGIN - np.minimum(seen.min(axis=0), cast.min(axis=0)).astype(int)
    size = anchor + MARGIN + np.maximum(seen.max(axis=0), cast.max(axis=0)).astype(int)
    skyline = _highest(cast + anchor, positions[:, 2], size)
    footprint = _highest(seen + anchor, -positions[:, 2], size) > -10

    # Depth in the high bits and the point's number in the low ones: the maximum names the nearest point.
    keys = np.round((positions @ EYE + 500) * 16) * 2**24 + np.arange(len(points))
    nearest = _highest((seen + anchor) * 2, keys, size * 2)
    solid = nearest > 0
    depth, index = np.divmod(nearest.clip(0), 2**24)
    colour = np.zeros((*solid.shape, 3), np.float32)
    colour[solid] = _lit(points[index[solid].astype(int)], skyline, anchor)
    # Darken hollows and the silhouette, which lifts a shape off the ground.
    sunk = (blur(depth, 6) / (blur(solid, 6) + 1e-6) - depth) / 16
    rim = fade(blur(solid, 1.6), 0.95, 0.6)
    colour *= ((1 - 0.24 * fade(sunk, 0.5, 9)) * (1 - outline * rim))[..., None]

    colour, alpha = (x.reshape(size[1], 2, size[0], 2, -1).mean((1, 3), np.float32) for x in (colour, solid))
    shadow = np.maximum(blur(skyline > 0, 2), (blur(footprint, 4) * 1.3).clip(0, 1))
    return Sprite(colour / np.maximum(alpha, 1e-6), alpha[..., 0], shadow * shade, footprint, anchor)
