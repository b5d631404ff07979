"""Thousands of small pictures in one draw."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pyglet
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from pyglet import gl

from .. import Camera

CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
"""Of a quad's two triangles, as shares of its picture from the bottom left."""

TINY = 6  # window units; anything smaller is drawn as a dot
DOT = 2

Corners = NDArray[np.floating]
"""Shaped (quads, 6, 2), or (dots, 1, 2)."""


def picture(name: str) -> Image.Image:
    with files(__package__).joinpath("art", f"{name}.png").open("rb") as file:
        return Image.open(file).convert("RGBA")


@cache
def art(name: str) -> Any:
    image = picture(name).transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    return pyglet.image.ImageData(*image.size, "RGBA", image.tobytes()).get_texture()


def draw_quads(name: str, camera: Camera, places: Corners, parts: ArrayLike) -> None:
    """Draw parts of a picture at places on the map."""
    if not len(places):
        return
    program: Any = pyglet.graphics.get_default_blit_shader()
    mode = gl.GL_POINTS if places.shape[1] == 1 else gl.GL_TRIANGLES
    vertices = program.vertex_list(places.size // 2, mode, position="f", tex_coords="f")
    window, source = (np.reshape(each, (len(places), -1, 3)) for each in (vertices.position, vertices.tex_coords))
    window[..., 0], window[..., 1] = camera.to_window((places[..., 0], places[..., 1]))  # type: ignore[arg-type]
    window[..., 2], source[..., :2] = 0, parts
    gl.glPointSize(DOT * camera.screen.density)
    gl.glEnable(gl.GL_BLEND)
    gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
    art(name).bind()
    with program:
        vertices.draw(mode)
    gl.glDisable(gl.GL_BLEND)
    vertices.delete()
