"""Textures and textured rectangles: all the GL that the layers need."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram

from fogwalk_server.format.geometry import Rect, Size
from fogwalk_server.format.pictures import Pixels

from . import shaders

_FORMATS = {  # By the number of channels: internal format, format and type.
    1: (gl.GL_R8, gl.GL_RED, gl.GL_UNSIGNED_BYTE),
    2: (gl.GL_RG32F, gl.GL_RG, gl.GL_FLOAT),
    4: (gl.GL_RGBA8, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE),
}
_BLEND_FACTORS = (gl.GL_BLEND_SRC_RGB, gl.GL_BLEND_DST_RGB, gl.GL_BLEND_SRC_ALPHA, gl.GL_BLEND_DST_ALPHA)


class Texture:
    """Rows run top down, as in the arrays that fill it. Make and use it inside `Painter.painting`."""

    def __init__(self, size: Size, channels: int = 4, *, repeat: bool = False) -> None:
        self.size = size
        self.nbytes = size[0] * size[1] * (8 if channels == 2 else channels)
        self._id = gl.GLuint()
        self._filter = 0
        self._has_mipmaps = False
        internal, self._format, self._type = _FORMATS[channels]
        gl.glGenTextures(1, self._id)
        self.bind(smooth=False)
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, internal, *size, 0, self._format, self._type, None)
        for axis in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, axis, gl.GL_REPEAT if repeat else gl.GL_CLAMP_TO_EDGE)

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Texture":
        height, width, channels = values.shape
        texture = cls((width, height), channels)
        texture.write(0, 0, values)
        return texture

    def write(self, x: int, y: int, values: NDArray[Any]) -> None:
        values = np.ascontiguousarray(values)
        height, width = values.shape[:2]
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._id)
        gl.glTexSubImage2D(
            gl.GL_TEXTURE_2D, 0, x, y, width, height, self._format, self._type, values.ctypes.data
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
        vertices, alignment = _get(gl.GL_VERTEX_ARRAY_BINDING), _get(gl.GL_UNPACK_ALIGNMENT)
        blending, factors = _get(gl.GL_BLEND), [_get(name) for name in _BLEND_FACTORS]
        gl.glBindVertexArray(self._no_vertices)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
        try:
            yield
        finally:
            _set_blending(bool(blending))
            gl.glBlendFuncSeparate(*factors)
            gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, alignment)
            gl.glBindVertexArray(vertices)
            gl.glUseProgram(program)
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
            gl.glActiveTexture(unit)

    def use(self, shader: str, *, blend: bool, **uniforms: tuple[float, float, float, float]) -> None:
        """Choose one of `shaders` for the rectangles that follow."""
        if shader not in self._programs:
            program = ShaderProgram(
                Shader(shaders.CORNERS, "vertex"), Shader(shaders.HEADER + shader, "fragment")
            )
            places = {name: gl.glGetUniformLocation(program.id, name.encode()) for name in shaders.UNIFORMS}
            self._programs[shader] = program, places
        program, self._places = self._programs[shader]
        gl.glUseProgram(program.id)
        _set_blending(blend)
        for name, value in uniforms.items():
            gl.glUniform4f(self._places[name], *value)

    @contextmanager
    def sheet(self, texture: Texture) -> Iterator[None]:
        """Give the shader in use its second texture."""
        gl.glUniform1i(self._places["sheet"], 1)
        gl.glActiveTexture(gl.GL_TEXTURE1)
        before = _get(gl.GL_TEXTURE_BINDING_2D)
        texture.bind(smooth=True)
        gl.glActiveTexture(gl.GL_TEXTURE0)
        yield
        gl.glActiveTexture(gl.GL_TEXTURE1)
        gl.glBindTexture(gl.GL_TEXTURE_2D, before)
        gl.glActiveTexture(gl.GL_TEXTURE0)

    def draw(self, area: Rect, picture: Rect) -> None:
        """Fill an area from the bound texture, whose whole extent is laid over `picture`."""
        gl.glUniform4f(self._places["area"], *_shares(area, self._view))
        gl.glUniform4f(self._places["source"], *_shares(area, picture))
        gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)

    def delete(self) -> None:
        gl.glDeleteVertexArrays(1, self._no_vertices)
        for program, _ in self._programs.values():
            program.delete()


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
    return (
        (inner.x - x) / width,
        (inner.y - y) / height,
        (inner.right - x) / width,
        (inner.bottom - y) / height,
    )


def _get(name: int) -> int:
    value = gl.GLint()
    gl.glGetIntegerv(name, value)
    return value.value


def _set_blending(on: bool) -> None:
    (gl.glEnable if on else gl.glDisable)(gl.GL_BLEND)
