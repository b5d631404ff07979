"""Textures and textured rectangles: all the GL that the layers need."""

import ctypes
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from fogwalk_format.errors import FogwalkError
from fogwalk_format.geometry import Rect, Size
from fogwalk_format.pictures import Pixels

from . import shaders
from .arrays import Boxes, clipped
from .opengl import gl

QUADS_AT_ONCE = 680  # Software GL splits a longer draw in mid-quad, and then no longer sees rectangles in it.

_TRIANGLES = np.array([(0, 1), (0, 3), (2, 1), (2, 1), (0, 3), (2, 3)])  # A box's edges, for each of its six vertices.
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
        self.id = gl.GLuint()
        self._filter = 0
        gl.glGenTextures(1, self.id)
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
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.id)
        gl.glTexSubImage2D(
            gl.GL_TEXTURE_2D, 0, x, y, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
        )

    def bind(self, *, smooth: bool) -> None:
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.id)
        if (wanted := gl.GL_LINEAR if smooth else gl.GL_NEAREST) != self._filter:
            self._filter = wanted
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, wanted)
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAG_FILTER, wanted)

    def delete(self) -> None:
        gl.glDeleteTextures(1, self.id)


class Offscreen:
    """A picture of the whole window that can be drawn into."""

    def __init__(self) -> None:
        self.texture: Texture | None = None
        self._id = gl.GLuint()

    @contextmanager
    def drawn_into(self) -> Iterator[None]:
        """It starts clear."""
        hosts, viewport = _get(gl.GL_DRAW_FRAMEBUFFER_BINDING), (gl.GLint * 4)()
        gl.glGetIntegerv(gl.GL_VIEWPORT, viewport)
        left, low, width, height = viewport
        try:
            self._bind((max(left + width, 1), max(low + height, 1)))
            clear(alpha=0)
            yield
        finally:
            gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, hosts)

    def delete(self) -> None:
        if self.texture:
            self.texture.delete()
            gl.glDeleteFramebuffers(1, self._id)
            self.texture = None

    def _bind(self, size: Size) -> None:
        if self.texture and self.texture.size == size:
            gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, self._id)
            return
        self.delete()
        hosts_texture = _get(gl.GL_TEXTURE_BINDING_2D)
        self.texture = Texture(size)
        gl.glBindTexture(gl.GL_TEXTURE_2D, hosts_texture)
        gl.glGenFramebuffers(1, self._id)
        gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, self._id)
        gl.glFramebufferTexture(gl.GL_DRAW_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, self.texture.id, 0)


class Vertices:
    """A buffer with a row of floats for each vertex. `widths` shares a row out among the shader's attributes."""

    def __init__(self, *widths: int) -> None:
        self._array, self._buffer = gl.GLuint(), gl.GLuint()
        gl.glGenVertexArrays(1, self._array)
        gl.glGenBuffers(1, self._buffer)
        hosts_array = _get(gl.GL_VERTEX_ARRAY_BINDING)
        self.bind()
        with self._bound_buffer():
            for number, width in enumerate(widths):
                gl.glEnableVertexAttribArray(number)
                gl.glVertexAttribPointer(number, width, gl.GL_FLOAT, False, 4 * sum(widths), 4 * sum(widths[:number]))
        gl.glBindVertexArray(hosts_array)

    def write(self, rows: ArrayLike) -> None:
        floats = np.ascontiguousarray(rows, np.float32)
        with self._bound_buffer():
            gl.glBufferData(gl.GL_ARRAY_BUFFER, floats.nbytes, floats.ctypes.data, gl.GL_STREAM_DRAW)

    def bind(self) -> None:
        gl.glBindVertexArray(self._array)

    def delete(self) -> None:
        gl.glDeleteVertexArrays(1, self._array)
        gl.glDeleteBuffers(1, self._buffer)
        self._array, self._buffer = gl.GLuint(), gl.GLuint()

    @contextmanager
    def _bound_buffer(self) -> Iterator[None]:
        hosts = _get(gl.GL_ARRAY_BUFFER_BINDING)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        yield
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, hosts)


class Program:
    def __init__(self, vertex: str, fragment: str) -> None:
        self.id = gl.glCreateProgram()
        for kind, source in ((gl.GL_VERTEX_SHADER, vertex), (gl.GL_FRAGMENT_SHADER, fragment)):
            shader, text = gl.glCreateShader(kind), ctypes.create_string_buffer(source.encode())
            gl.glShaderSource(shader, 1, ctypes.cast(text, ctypes.POINTER(gl.GLchar)), None)
            gl.glCompileShader(shader)
            gl.glAttachShader(self.id, shader)
            gl.glDeleteShader(shader)  # It lasts as long as the program.
        gl.glLinkProgram(self.id)
        gl.glGetProgramiv(self.id, gl.GL_LINK_STATUS, is_linked := gl.GLint())
        if not is_linked:
            gl.glGetProgramInfoLog(self.id, 1000, None, log := ctypes.create_string_buffer(1000))
            raise FogwalkError(f"the graphics driver refuses a shader of OpenGL 3.3: {log.value.decode('latin-1')}")
        self.places = {name: gl.glGetUniformLocation(self.id, name.encode()) for name in shaders.UNIFORMS}
        gl.glUseProgram(self.id)
        gl.glUniform1i(self.places["sheet"], 1)


class Painter:
    """Draws rectangles given in map pixels. Colours are premultiplied."""

    def __init__(self) -> None:
        self._programs: dict[tuple[str, str], Program] = {}
        self._places: dict[str, int] = {}
        self._view = Rect(0, 0, 1, 1)
        self._corners = Vertices(2)
        self._corners.write([(0, 0), (0, 1), (1, 0), (1, 1)])
        self._parts = Vertices(2)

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
        self._use(shaders.CORNERS, shader)
        _set_blending(blend)
        for name, value in uniforms.items():
            gl.glUniform4f(self._places[name], *value)

    def draw_tiles(self, area: Rect, picture: Rect, sheet: Texture, parts: Boxes | None = None) -> None:
        """As `draw`, for a shader that also reads a sheet."""
        with second_texture(sheet):
            self.draw(area, picture, parts)

    def draw(self, area: Rect, picture: Rect, parts: Boxes | None = None) -> None:
        """Fill an area, or some parts of it, from the bound texture, whose whole extent is laid over `picture`."""
        gl.glUniform4f(self._places["area"], *_shares(area, self._view))
        gl.glUniform4f(self._places["source"], *_shares(area, picture))
        if parts is None:
            self._corners.bind()
            gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)
        elif parts.size and area.area:
            self._parts.write((clipped(parts, area).T[:, _TRIANGLES] - area[:2]) / area[2:])
            _draw_quads(self._parts, 0, parts.shape[1])

    def draw_quads(self, shader: str, vertices: Vertices, first: int, stop: int) -> None:
        """Blend in some of a buffer's quads, which have six vertices each."""
        self._use(shaders.QUADS, shader)
        _set_blending(True)
        _draw_quads(vertices, first, stop)

    def delete(self) -> None:
        self._corners.delete()
        self._parts.delete()
        while self._programs:
            gl.glDeleteProgram(self._programs.popitem()[1].id)

    def _use(self, vertex: str, fragment: str) -> None:
        if (vertex, fragment) not in self._programs:
            self._programs[vertex, fragment] = Program(vertex, shaders.HEADER + fragment)
        program = self._programs[vertex, fragment]
        gl.glUseProgram(program.id)
        self._places = program.places


@contextmanager
def second_texture(texture: Texture | None) -> Iterator[None]:
    """Give shaders a texture as their `sheet`."""
    if texture is None:
        yield
        return
    gl.glActiveTexture(gl.GL_TEXTURE1)
    hosts_texture = _get(gl.GL_TEXTURE_BINDING_2D)
    texture.bind(smooth=True)
    gl.glActiveTexture(gl.GL_TEXTURE0)
    try:
        yield
    finally:
        gl.glActiveTexture(gl.GL_TEXTURE1)
        gl.glBindTexture(gl.GL_TEXTURE_2D, hosts_texture)
        gl.glActiveTexture(gl.GL_TEXTURE0)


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


def clear(alpha: float = 1) -> None:
    hosts_colour = (gl.GLfloat * 4)()
    gl.glGetFloatv(gl.GL_COLOR_CLEAR_VALUE, hosts_colour)
    gl.glClearColor(0, 0, 0, alpha)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT)
    gl.glClearColor(*hosts_colour)


def flush() -> None:
    """Start on what has been asked for, so that it is drawn while Python prepares the next layer."""
    gl.glFlush()


def read_pixels(size: Size) -> Pixels:
    """The frame drawn so far, top row first."""
    pixels = np.empty((size[1], size[0], 4), np.uint8)
    gl.glReadPixels(0, 0, *size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    return pixels[::-1]


def _draw_quads(vertices: Vertices, first: int, stop: int) -> None:
    vertices.bind()
    for start in range(first, stop, QUADS_AT_ONCE):
        gl.glDrawArrays(gl.GL_TRIANGLES, 6 * start, 6 * min(stop - start, QUADS_AT_ONCE))


def _shares(inner: Rect, outer: Rect) -> tuple[float, float, float, float]:
    x, y, width, height = outer
    return ((inner.x - x) / width, (inner.y - y) / height, (inner.right - x) / width, (inner.bottom - y) / height)


def _get(name: int) -> int:
    value = gl.GLint()
    gl.glGetIntegerv(name, value)
    return value.value


def _set_blending(on: bool) -> None:
    (gl.glEnable if on else gl.glDisable)(gl.GL_BLEND)
