"""Textures and textured rectangles: all the GL that the layers need."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram

from fogwalk_format.errors import FogwalkError
from fogwalk_format.geometry import Rect, Size
from fogwalk_format.pictures import Pixels

from . import shaders

_TESTS = (gl.GL_DEPTH_TEST, gl.GL_CULL_FACE)
_BLEND_FACTORS = (gl.GL_BLEND_SRC_RGB, gl.GL_BLEND_DST_RGB, gl.GL_BLEND_SRC_ALPHA, gl.GL_BLEND_DST_ALPHA)


class Texture:
    """RGBA, with rows top down as in the arrays that fill it. Make and use it inside `Painter.painting`."""

    def __init__(self, size: Size, *, repeat: bool = False) -> None:
        if max(size) > (limit := _get(gl.GL_MAX_TEXTURE_SIZE)):
            raise FogwalkError(
                f"this map needs a texture of {size[0]}x{size[1]} px, and the graphics card's limit is {limit}"
            )
        self.size = size
        self.nbytes = size[0] * size[1] * 4
        self._id = gl.GLuint()
        self._filter = 0
        self._has_mipmaps = False
        gl.glGenTextures(1, self._id)
        self.bind(smooth=False)
        # Asked for like this, it is stored as the screen is, which software GL draws three times as fast.
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA, *size, 0, gl.GL_BGRA, gl.GL_UNSIGNED_BYTE, None)
        for axis in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, axis, gl.GL_REPEAT if repeat else gl.GL_CLAMP_TO_EDGE)

    @classmethod
    def of(cls, pixels: Pixels) -> "Texture":
        texture = cls((pixels.shape[1], pixels.shape[0]))
        texture.write(0, 0, pixels)
        return texture

    def write(self, x: int, y: int, pixels: Pixels) -> None:
        pixels = np.ascontiguousarray(pixels)
        height, width = pixels.shape[:2]
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._id)
        gl.glTexSubImage2D(
            gl.GL_TEXTURE_2D, 0, x, y, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
        )

    def bind(self, *, smooth: bool, shrunk: bool = False) -> None:
        """`shrunk` uses mipmaps, and so is only for a texture that is written once."""
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._id)
        if shrunk and not self._has_mipmaps:
            gl.glGenerateMipmap(gl.GL_TEXTURE_2D)
            self._has_mipmaps = True
        enlarging = gl.GL_LINEAR if smooth else gl.GL_NEAREST
        if (shrinking := gl.GL_LINEAR_MIPMAP_NEAREST if shrunk else enlarging) != self._filter:
            self._filter = shrinking
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, shrinking)
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAG_FILTER, enlarging)

    def delete(self) -> None:
        gl.glDeleteTextures(1, self._id)


class Painter:
    """Draws rectangles given in map pixels. Colours are premultiplied."""

    def __init__(self) -> None:
        self._programs: dict[str, tuple[ShaderProgram, dict[str, int]]] = {}
        self._places: dict[str, int] = {}
        self._view = Rect(0, 0, 1, 1)
        self._no_vertices = gl.GLuint()  # The corners come from gl_VertexID, but GL wants an array bound.
        gl.glGenVertexArrays(1, self._no_vertices)

    @contextmanager
    def painting(self, view: Rect) -> Iterator[None]:
        """Map `view` onto the viewport, and afterwards leave the host's GL state as it was."""
        self._view = view
        unit = _get(gl.GL_ACTIVE_TEXTURE)
        gl.glActiveTexture(gl.GL_TEXTURE0)
        texture, program = _get(gl.GL_TEXTURE_BINDING_2D), _get(gl.GL_CURRENT_PROGRAM)
        vertices, factors = _get(gl.GL_VERTEX_ARRAY_BINDING), [_get(name) for name in _BLEND_FACTORS]
        blending, in_the_way = gl.glIsEnabled(gl.GL_BLEND), list(filter(gl.glIsEnabled, _TESTS))
        for test in in_the_way:
            gl.glDisable(test)
        gl.glBindVertexArray(self._no_vertices)
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
        try:
            yield
        finally:
            for test in in_the_way:
                gl.glEnable(test)
            _set_blending(bool(blending))
            gl.glBlendFuncSeparate(*factors)
            gl.glBindVertexArray(vertices)
            gl.glUseProgram(program)
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
            gl.glActiveTexture(unit)

    def use(self, shader: str, *, blend: bool, **uniforms: Iterable[float]) -> None:
        """Choose one of `shaders` for the rectangles that follow."""
        if shader not in self._programs:
            program = ShaderProgram(Shader(shaders.CORNERS, "vertex"), Shader(shaders.HEADER + shader, "fragment"))
            places = {name: gl.glGetUniformLocation(program.id, name.encode()) for name in shaders.UNIFORMS}
            self._programs[shader] = program, places
        program, self._places = self._programs[shader]
        gl.glUseProgram(program.id)
        _set_blending(blend)
        for name, value in uniforms.items():
            gl.glUniform4f(self._places[name], *value)

    def draw_tiles(self, area: Rect, picture: Rect, sheet: Texture) -> None:
        """As `draw`, for a shader that also reads a sheet."""
        gl.glUniform1i(self._places["sheet"], 1)
        gl.glActiveTexture(gl.GL_TEXTURE1)
        hosts_texture = _get(gl.GL_TEXTURE_BINDING_2D)
        sheet.bind(smooth=True)
        self.draw(area, picture)
        gl.glBindTexture(gl.GL_TEXTURE_2D, hosts_texture)
        gl.glActiveTexture(gl.GL_TEXTURE0)

    def draw(self, area: Rect, picture: Rect) -> None:
        """Fill an area from the bound texture, whose whole extent is laid over `picture`."""
        gl.glUniform4f(self._places["area"], *_shares(area, self._view))
        gl.glUniform4f(self._places["source"], *_shares(area, picture))
        gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)

    def delete(self) -> None:
        gl.glDeleteVertexArrays(1, self._no_vertices)
        self._no_vertices = gl.GLuint()
        while self._programs:
            _, (program, _) = self._programs.popitem()
            program.delete()


@contextmanager
def scissored(box: Rect | None) -> Iterator[None]:
    """Confine all drawing to a box of framebuffer pixels, counted from the bottom left."""
    if box is None:
        yield
        return
    was_on, hosts_box = gl.glIsEnabled(gl.GL_SCISSOR_TEST), (gl.GLint * 4)()
    gl.glGetIntegerv(gl.GL_SCISSOR_BOX, hosts_box)
    gl.glEnable(gl.GL_SCISSOR_TEST)
    gl.glScissor(*map(round, box))
    try:
        yield
    finally:
        gl.glScissor(*hosts_box)
        if not was_on:
            gl.glDisable(gl.GL_SCISSOR_TEST)


def clear() -> None:
    hosts_colour = (gl.GLfloat * 4)()
    gl.glGetFloatv(gl.GL_COLOR_CLEAR_VALUE, hosts_colour)
    gl.glClearColor(0, 0, 0, 1)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT)
    gl.glClearColor(*hosts_colour)


def read_pixels(size: Size) -> Pixels:
    """The frame drawn so far, top row first."""
    pixels = np.empty((size[1], size[0], 4), np.uint8)
    gl.glReadPixels(0, 0, *size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    return pixels[::-1]


def _shares(inner: Rect, outer: Rect) -> tuple[float, float, float, float]:
    x, y, width, height = outer
    return ((inner.x - x) / width, (inner.y - y) / height, (inner.right - x) / width, (inner.bottom - y) / height)


def _get(name: int) -> int:
    value = gl.GLint()
    gl.glGetIntegerv(name, value)
    return value.value


def _set_blending(on: bool) -> None:
    (gl.glEnable if on else gl.glDisable)(gl.GL_BLEND)
